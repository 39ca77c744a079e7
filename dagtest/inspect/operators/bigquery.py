"""The Google provider's operators that run BigQuery jobs."""

from collections.abc import Callable, Iterable
from typing import Any

from dagtest.inspect.operators.usage import Usage, object_uri
from dagtest.inspect.values import as_list, dig, known
from dagtest.model.code import TRY_RUN
from dagtest.model.errors import UsageError
from dagtest.model.names import why_unreadable
from dagtest.model.sql import MADE_UP
from dagtest.model.suggest import with_suggestion
from dagtest.model.tables import Column, Mode

_MODES: dict[str, Mode] = {
    "WRITE_TRUNCATE": "replace",
    "WRITE_TRUNCATE_DATA": "replace",
    "WRITE_APPEND": "append",
    "WRITE_EMPTY": "create",
}


def table_uri(use: Usage, table: Any, in_job_project: bool = True) -> str | None:
    """Name a table that is given as text or as a TableReference.

    Some operators look for `dataset.table` in their connection's project, whichever project pays for the job.
    """
    project = use.project() if in_job_project else use.connection_project()
    if isinstance(table, dict):
        parts: list[Any] = [dig(table, "projectId") or project, dig(table, "datasetId"), dig(table, "tableId")]
    else:
        parts = [project, *table.replace(":", ".").split(".")][-3:] if known(table) else []
    if parts and parts[0] is None:
        del parts[0]
    return f"bigquery://{'.'.join(parts)}" if len(parts) > 1 and all(map(known, parts)) else None


def columns(use: Usage, field: str, fields: Any) -> list[Column] | None:
    """Read a schema that an operator is given."""
    from dagtest.repo.fixtures.schema import to_columns

    try:
        return list(to_columns(fields)) if isinstance(fields, list) and fields else None
    except (UsageError, ValueError, TypeError) as error:
        use.gap(field, f"the table's schema cannot be read: {error}", TRY_RUN)
        return None


def insert_job(use: Usage) -> None:
    configuration = use.get("configuration")
    if isinstance(configuration, str) and not known(configuration):
        use.sql("configuration", configuration, "bigquery")
    job = dig(configuration, "query")
    if known(job):
        use.refuse("configuration", 'the SQL must lie one level down: {"query": {"query": ...}}')
    elif job:
        _query_job(use, job)
    if job := dig(configuration, "load"):
        source_files(use, "configuration", as_list(dig(job, "sourceUris")))
        mode = _mode(use, "configuration", dig(job, "writeDisposition") or "WRITE_APPEND")
        _load(use, "configuration", table_uri(use, dig(job, "destinationTable")), mode, job)
    if job := dig(configuration, "copy"):
        _copy(use, "configuration", as_list(dig(job, "sourceTable") or dig(job, "sourceTables")), job)
    if job := dig(configuration, "extract"):
        table = table_uri(use, dig(job, "sourceTable"))
        _extract(use, "configuration", table, dig(job, "destinationUris"), dig(job, "destinationFormat"))


def source_files(use: Usage, field: str, uris: Iterable[Any], metadata_only: bool = False) -> None:
    """The files of a load or of an external table."""
    for uri in filter(known, uris):
        if reason := why_unreadable(uri):
            use.refuse(field, reason, near=uri.split("/", 3)[-1])
        use.touch(field, uri, "read", metadata_only=metadata_only)


def _load(use: Usage, field: str, table: str | None, mode: Mode, job: Any) -> None:
    fields = dig(job, "schema", "fields")
    is_csv = str(dig(job, "sourceFormat") or "CSV").upper() == "CSV"
    by_name = dig(job, "sourceColumnMatch") == "NAME" or (dig(job, "autodetect") and not fields)
    use.change(
        field,
        table,
        mode,
        keeps_schema=_keeps_schema(job),
        columns=columns(use, field, fields),
        more_columns=bool(dig(job, "hivePartitioningOptions")),
        loaded_from=list(filter(known, as_list(dig(job, "sourceUris")))) if is_csv and not by_name else [],
    )


def _keeps_schema(job: Any) -> bool:
    return dig(job, "writeDisposition") == "WRITE_TRUNCATE_DATA"


def _query_job(use: Usage, job: Any) -> None:
    legacy, destination = dig(job, "useLegacySql"), table_uri(use, dig(job, "destinationTable"))
    mode = _mode(use, "configuration", dig(job, "writeDisposition"))
    use.sql(
        "configuration",
        dig(job, "query"),
        "bigquery",
        project=dig(job, "defaultDataset", "projectId") or use.project(),
        namespace=MADE_UP if dig(job, "connectionProperties") else dig(job, "defaultDataset", "datasetId"),
        legacy=use.scope.settings.bigquery_legacy_sql if legacy is None else str(legacy).lower() == "true",
        parameters=_parameter_types(as_list(dig(job, "queryParameters"))),
        destination=use.access("configuration", destination, mode, keeps_schema=_keeps_schema(job)),
        external_tables=list(dig(job, "tableDefinitions") or ()),
    )


def _parameter_types(declared: list[Any]) -> dict[str, str | None] | list[str | None]:
    """By name, or else by position. None is a type that cannot be told."""
    names = [dig(parameter, "name") for parameter in declared]
    written = (dig(parameter, "parameterType", "type") for parameter in declared)
    types = [kind if known(kind) and kind not in ("ARRAY", "STRUCT") else None for kind in written]
    return dict(zip(names, types, strict=True)) if all(names) else types


def execute_query(use: Usage) -> None:
    job = {
        "query": use.get("sql"),
        "useLegacySql": use.get("use_legacy_sql"),
        "queryParameters": use.get("query_params"),
    }
    destination = {"destinationTable": use.get("destination_dataset_table")}
    _query_job(use, job | destination | {"writeDisposition": use.get("write_disposition")})


def check(*fields: str) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        if use.get("query_params"):
            execute_query(use)
            return
        for field in fields:
            use.sql(field, use.get(field), "bigquery", project=use.project(), legacy=use.get("use_legacy_sql") is True)

    return describe


def from_gcs(use: Usage) -> None:
    uris = [object_uri("gs", use.get("bucket"), key) for key in as_list(use.get("source_objects"))]
    source_files(use, "source_objects", uris, metadata_only=bool(use.get("external_table")))
    field = "destination_project_dataset_table"
    job = {name: use.get(name) for name in ("write_disposition", "source_format", "autodetect")}
    job |= {"sourceUris": uris, "schema": {"fields": use.get("schema_fields")}}
    for more in (use.get("src_fmt_configs"), use.get("extra_config")):
        job |= more if isinstance(more, dict) else {}
    mode = _mode(use, field, dig(job, "writeDisposition"))
    if use.get("external_table"):
        mode = "create"
    elif use.get("force_delete"):
        mode, job["writeDisposition"] = "replace", "WRITE_TRUNCATE"
    _load(use, field, table_uri(use, use.get(field), in_job_project=False), mode, job)


def to_gcs(use: Usage) -> None:
    field = "destination_cloud_storage_uris"
    table = table_uri(use, use.get("source_project_dataset_table"), in_job_project=False)
    _extract(use, field, table, use.get(field), use.get("export_format"))


def to_database(conn_field: str, hook_type: str) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        table = {"datasetId": use.get("dataset_id"), "tableId": use.get("table_id")}
        use.touch("dataset_table", table_uri(use, use.get("source_project_dataset_table") or table), "read")
        mode: Mode = "modify" if use.get("replace") else "append"
        use.database_table("target_table_name", use.get(conn_field), hook_type, mode)

    return describe


def get_data(use: Usage) -> None:
    table = {name: use.get(name) for name in ("dataset_id", "table_id")} | {"project_id": use.get("table_project_id")}
    use.touch("table_id", table_uri(use, table), "read")


def to_bigquery(use: Usage) -> None:
    field = "destination_project_dataset_table"
    job = {"destinationTable": use.get(field), "writeDisposition": use.get("write_disposition")}
    _copy(use, field, as_list(use.get("source_project_dataset_tables")), job)


def _mode(use: Usage, field: str, disposition: Any) -> Mode:
    if known(disposition) and disposition.upper() not in (*_MODES, "WRITE_DISPOSITION_UNSPECIFIED"):
        reason = with_suggestion(f"BigQuery has no write disposition {disposition!r}", disposition, _MODES)
        use.refuse(field, reason, near=disposition)
    return _MODES.get(disposition, "create")


def _copy(use: Usage, field: str, tables: list[Any], job: Any) -> None:
    sources = [table_uri(use, table) for table in tables]
    for source in sources:
        use.touch(field, source, "read")
    mode = _mode(use, field, dig(job, "writeDisposition"))
    use.change(field, table_uri(use, dig(job, "destinationTable")), mode, like=sources[0] if sources else None)


def _extract(use: Usage, field: str, table: str | None, uris: Any, file_format: Any) -> None:
    use.touch(field, table, "read")
    like = table if str(file_format or "CSV").upper() == "CSV" else None
    for uri in filter(known, as_list(uris)):
        use.change(field, uri.replace("*", "000000000000"), "replace", like=like)


OPERATORS: dict[str, Callable[[Usage], None]] = {
    "BigQueryInsertJobOperator": insert_job,
    "BigQueryExecuteQueryOperator": execute_query,
    "BigQueryCheckOperator": check("sql"),
    "BigQueryValueCheckOperator": check("sql"),
    "BigQueryIntervalCheckOperator": check("sql1", "sql2"),
    "BigQueryColumnCheckOperator": check("sql"),
    "BigQueryTableCheckOperator": check("sql"),
    "BigQueryGetDataOperator": get_data,
    "BigQueryToMySqlOperator": to_database("mysql_conn_id", "mysql"),
    "BigQueryToPostgresOperator": to_database("postgres_conn_id", "postgres"),
    "BigQueryToMsSqlOperator": to_database("mssql_conn_id", "mssql"),
    "GCSToBigQueryOperator": from_gcs,
    "BigQueryToGCSOperator": to_gcs,
    "BigQueryToBigQueryOperator": to_bigquery,
}
