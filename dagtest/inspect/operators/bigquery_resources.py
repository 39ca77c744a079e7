"""The Google provider's operators that create, change, delete and look at BigQuery's tables, datasets and routines."""

from collections.abc import Callable
from typing import Any

from dagtest.inspect.operators.bigquery import columns, source_files, table_uri
from dagtest.inspect.operators.usage import Usage
from dagtest.inspect.values import as_list, dig
from dagtest.model.tables import Mode

_TABLE_PARTS = ("project_id", "dataset_id", "table_id")


def create_table(use: Usage) -> None:
    resource = use.get("table_resource")
    named = {name: dig(resource, "tableReference", name) or use.get(name) for name in _TABLE_PARTS}
    uri = table_uri(use, named)
    if _add_view(use, uri):
        return
    external = dig(resource, "externalDataConfiguration")
    source_files(use, "table_resource", as_list(dig(external, "sourceUris")), metadata_only=True)
    fields = dig(resource, "schema", "fields") or use.get("schema_fields")
    has_keys = bool(dig(external, "hivePartitioningOptions"))
    use.change("table_id", uri, "create", columns=columns(use, "table_resource", fields), more_columns=has_keys)


def update_table(use: Usage) -> None:
    named = {name: use.get(name) or use.get("table_resource", "tableReference", name) for name in _TABLE_PARTS}
    uri = table_uri(use, named)
    _add_view(use, uri)
    use.change("table_id", uri, "modify")


def _add_view(use: Usage, uri: str | None) -> bool:
    """Add the query of a view. Return whether it was added as the statement that makes the view."""
    for key, kind in (("view", "VIEW"), ("materialized_view", "MATERIALIZED VIEW")):
        field = key if use.get(key) else "table_resource"
        view = use.get(key) or use.get("table_resource", key)
        if not isinstance(query := dig(view, "query"), str):
            continue
        legacy = key == "view" and _is_legacy(view, query)
        head = f"CREATE {kind} `{uri.removeprefix('bigquery://')}` AS" if uri and not legacy else ""
        use.sql(field, query, "bigquery", head, project=use.project(), legacy=legacy)
        return bool(head)
    return False


def _is_legacy(view: Any, query: str) -> bool:
    says_standard = query.lstrip().lower().startswith("#standardsql")
    return not says_standard and str(dig(view, "useLegacySql")).lower() != "false"


def delete_table(use: Usage) -> None:
    use.change("deletion_dataset_table", table_uri(use, use.get("deletion_dataset_table")), "drop")


def look_at_table(use: Usage) -> None:
    use.mention("table_id", table_uri(use, {name: use.get(name) for name in _TABLE_PARTS}))


def dataset(mode: Mode) -> Callable[[Usage], None]:
    """For an operator that acts on a whole dataset, or on a routine in it."""

    def describe(use: Usage) -> None:
        resource = use.get("dataset_reference") or use.get("dataset_resource")
        named = {name: dig(resource, "datasetReference", name) or use.get(name) for name in _TABLE_PARTS[:2]}
        uri = table_uri(use, named | {"table_id": use.get("routine_id") or "*"})
        use.touch("dataset_id", uri, mode, metadata_only=mode == "read")

    return describe


def routine(mode: Mode) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        dataset(mode)(use)
        if use.get("definition_body") or use.get("routine_resource", "definitionBody"):
            use.gap("routine_resource", "the body of a routine is checked only in a CREATE statement")

    return describe


OPERATORS: dict[str, Callable[[Usage], None]] = {
    "BigQueryCreateTableOperator": create_table,
    "BigQueryCreateEmptyTableOperator": create_table,
    "BigQueryCreateExternalTableOperator": create_table,
    "BigQueryUpdateTableOperator": update_table,
    "BigQueryUpsertTableOperator": update_table,
    "BigQueryUpdateTableSchemaOperator": update_table,
    "BigQueryDeleteTableOperator": delete_table,
    "BigQueryTableExistenceSensor": look_at_table,
    "BigQueryTablePartitionExistenceSensor": look_at_table,
    "BigQueryStreamingBufferEmptySensor": look_at_table,
    "BigQueryCreateEmptyDatasetOperator": dataset("create"),
    "BigQueryUpdateDatasetOperator": dataset("modify"),
    "BigQueryDeleteDatasetOperator": dataset("drop"),
    "BigQueryGetDatasetOperator": dataset("read"),
    "BigQueryGetDatasetTablesOperator": dataset("read"),
    "BigQueryCreateRoutineOperator": routine("create"),
    "BigQueryUpdateRoutineOperator": routine("modify"),
    "BigQueryDeleteRoutineOperator": dataset("drop"),
    "BigQueryGetRoutineOperator": dataset("read"),
    "BigQueryListRoutinesOperator": dataset("read"),
    "BigQueryRoutineExistenceSensor": dataset("read"),
}
