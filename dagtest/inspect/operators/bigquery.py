"""The Google provider's BigQuery operators."""

from collections.abc import Callable
from typing import Any

from dagtest.inspect.operators.usage import Usage, object_uri
from dagtest.inspect.values import as_list, dig, known
from dagtest.model.errors import UsageError
from dagtest.model.sql import MADE_UP
from dagtest.model.suggest import with_suggestion
from dagtest.model.tables import Column, Mode

_TABLE_PARTS = ("project_id", "dataset_id", "table_id")
_MODES: dict[str, Mode] = {
    "WRITE_TRUNCATE": "replace",
    "WRITE_TRUNCATE_DATA": "replace",
    "WRITE_APPEND": "append",
    "WRITE_EMPTY": "create",
}


def table_uri(use: Usage, table: Any) -> str | None:
    """Name a table that is given as text or as a TableReference."""
    if isinstance(table, dict):
        parts: list[Any] = [dig(table, "projectId") or use.project(), dig(table, "datasetId"), dig(table, "tableId")]
    else:
        parts = [use.project(), *table.replace(":", ".").split(".")][-3:] if known(table) else []
    if parts and parts[0] is None:
        del parts[0]
    return f"bigquery://{'.'.join(parts)}" if len(parts) > 1 and all(map(known, parts)) else None


def columns(fields: Any) -> list[Column] | None:
    from dagtest.repo.fixtures.schema import to_columns

    try:
        return list(to_columns(fields)) if isinstance(fields, list) and fields else None
    except (UsageError, ValueError, TypeError):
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
        for uri in as_list(dig(job, "sourceUris")):
            use.touch("configuration", uri, "read")
        _write(use, "configuration", job, "WRITE_APPEND", columns(dig(job, "schema", "fields")))
    if job := dig(configuration, "copy"):
        _copy(use, "configuration", as_list(dig(job, "sourceTable") or dig(job, "sourceTables")), job)
    if job := dig(configuration, "extract"):
        _extract(use, "configuration", dig(job, "sourceTable"), dig(job, "destinationUris"))


def _query_job(use: Usage, job: Any) -> None:
    mode = _mode(use, "configuration", dig(job, "writeDisposition"))
    use.sql(
        "configuration",
        dig(job, "query"),
        "bigquery",
        project=dig(job, "defaultDataset", "projectId") or use.project(),
        namespace=MADE_UP if dig(job, "connectionProperties") else dig(job, "defaultDataset", "datasetId"),
        # The API's default is legacy SQL.
        legacy=str(dig(job, "useLegacySql")).lower() in ("true", "none"),
        parameters=_parameter_types(as_list(dig(job, "queryParameters"))),
        destination=use.access("configuration", table_uri(use, dig(job, "destinationTable")), mode),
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


def check(use: Usage) -> None:
    if use.get("query_params"):
        return execute_query(use)
    return use.sql("sql", use.get("sql"), "bigquery", project=use.project(), legacy=use.get("use_legacy_sql") is True)


def create_table(use: Usage) -> None:
    resource = use.get("table_resource")
    named = {name: dig(resource, "tableReference", name) or use.get(name) for name in _TABLE_PARTS}
    fields = dig(resource, "schema", "fields") or use.get("schema_fields")
    # Partitioned and external tables have pseudo-columns that a plain list of fields would deny.
    is_plain = not any(
        (dig(resource, "timePartitioning"), use.get("time_partitioning"), dig(resource, "externalDataConfiguration"))
    )
    use.change("table_id", table_uri(use, named), "create", columns(fields) if is_plain else None)


def update_table(use: Usage) -> None:
    named = {name: use.get(name) or use.get("table_resource", "tableReference", name) for name in _TABLE_PARTS}
    use.change("table_id", table_uri(use, named), "modify")


def delete_table(use: Usage) -> None:
    use.change("deletion_dataset_table", table_uri(use, use.get("deletion_dataset_table")), "drop")


def from_gcs(use: Usage) -> None:
    for key in as_list(use.get("source_objects")):
        use.touch("source_objects", object_uri("gs", use.get("bucket"), key), "read")
    field = "destination_project_dataset_table"
    job = {"destinationTable": use.get(field), "writeDisposition": use.get("write_disposition")}
    is_plain = not use.get("time_partitioning") and not use.get("external_table")
    _write(use, field, job, "WRITE_EMPTY", columns(use.get("schema_fields")) if is_plain else None)


def to_gcs(use: Usage) -> None:
    field = "destination_cloud_storage_uris"
    _extract(use, field, use.get("source_project_dataset_table"), use.get(field))


def to_bigquery(use: Usage) -> None:
    field = "destination_project_dataset_table"
    job = {"destinationTable": use.get(field), "writeDisposition": use.get("write_disposition")}
    _copy(use, field, as_list(use.get("source_project_dataset_tables")), job)


def _write(
    use: Usage, field: str, job: Any, default: str, schema: list[Column] | None, like: str | None = None
) -> None:
    mode = _mode(use, field, dig(job, "writeDisposition") or default)
    use.change(field, table_uri(use, dig(job, "destinationTable")), mode, schema, like)


def _mode(use: Usage, field: str, disposition: Any) -> Mode:
    if known(disposition) and disposition.upper() not in (*_MODES, "WRITE_DISPOSITION_UNSPECIFIED"):
        reason = with_suggestion(f"BigQuery has no write disposition {disposition!r}", disposition, _MODES)
        use.refuse(field, reason, near=disposition)
    return _MODES.get(disposition, "create")


def _copy(use: Usage, field: str, tables: list[Any], job: Any) -> None:
    sources = [table_uri(use, table) for table in tables]
    for source in sources:
        use.touch(field, source, "read")
    _write(use, field, job, "WRITE_EMPTY", None, sources[0] if sources else None)


def _extract(use: Usage, field: str, table: Any, uris: Any) -> None:
    use.touch(field, table_uri(use, table), "read")
    for uri in filter(known, as_list(uris)):
        use.touch(field, uri.replace("*", "000000000000"), "replace")


OPERATORS: dict[str, Callable[[Usage], None]] = {
    "BigQueryInsertJobOperator": insert_job,
    "BigQueryExecuteQueryOperator": execute_query,
    "BigQueryCheckOperator": check,
    "BigQueryValueCheckOperator": check,
    "BigQueryCreateTableOperator": create_table,
    "BigQueryCreateEmptyTableOperator": create_table,
    "BigQueryUpdateTableOperator": update_table,
    "BigQueryUpsertTableOperator": update_table,
    "BigQueryUpdateTableSchemaOperator": update_table,
    "BigQueryDeleteTableOperator": delete_table,
    "GCSToBigQueryOperator": from_gcs,
    "BigQueryToGCSOperator": to_gcs,
    "BigQueryToBigQueryOperator": to_bigquery,
}
