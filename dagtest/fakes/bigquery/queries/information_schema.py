"""The INFORMATION_SCHEMA views of a dataset or a project, and a dataset's __TABLES__."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import TableName, Unsupported
from dagtest.sql.googlesql.names import INFORMATION_SCHEMA, REGION_PREFIX
from dagtest.sql.googlesql.types import type_sql
from dagtest.sql.googlesql.values import EPOCH

Records = Iterator[dict[str, object]]
"""Rows by their columns' names. A column that is left out is NULL."""

_TABLE_KEY = "table_catalog table_schema table_name"
_TABLE_TYPES = {"TABLE": "BASE TABLE", "MATERIALIZED_VIEW": "MATERIALIZED VIEW"}
_TYPE_NUMBERS = {"TABLE": 1, "VIEW": 2, "MATERIALIZED_VIEW": 2, "EXTERNAL": 3, "SNAPSHOT": 1}


class _View(NamedTuple):
    heading: str
    """The columns, which are strings unless a type follows the name."""
    records: Callable[[Warehouse, TableName], Records]
    """Those of one dataset."""


def serves(name: TableName) -> bool:
    return name.table.upper().startswith(f"{INFORMATION_SCHEMA}.") or name.table in ("__TABLES__", "__TABLES_SUMMARY__")


def view(warehouse: Warehouse, name: TableName) -> googlesql.CatalogTable:
    if not (found := _VIEWS.get(name.table.upper().rpartition(".")[2])):
        raise Unsupported(f"the view {name.table}")
    words = (word.partition(":") for word in found.heading.split())
    columns = [Column(column, kind or "STRING") for column, _, kind in words]
    records = (record for dataset in _datasets(warehouse, name) for record in found.records(warehouse, dataset))
    return googlesql.CatalogTable(
        columns, rows=[tuple(record.get(column.name) for column in columns) for record in records]
    )


def _datasets(warehouse: Warehouse, name: TableName) -> list[TableName]:
    qualifier, contents = name.dataset.lower(), warehouse.contents
    if qualifier and not qualifier.startswith(REGION_PREFIX):
        warehouse.dataset(name)
        return [name._replace(table="")]
    datasets = sorted(dataset for dataset in contents.datasets if dataset.project == name.project)
    if not datasets:
        raise Unsupported(f"{name.table} of the project {name.project}, of which no dataset is here")
    warehouse.stage.note(f"{name.table} lists only the datasets that the fixtures or this run have")
    return _in_region(datasets, qualifier.removeprefix(REGION_PREFIX), contents.locations) if qualifier else datasets


def _in_region(datasets: list[TableName], region: str, locations: Mapping[TableName, str]) -> list[TableName]:
    if unplaced := [dataset for dataset in datasets if dataset not in locations]:
        raise Unsupported(f"INFORMATION_SCHEMA of a region, as the location of {unplaced[0]} is unknown")
    return [dataset for dataset in datasets if locations[dataset].lower() == region]


def _of_tables(heading: str, records: Callable[[WarehouseTable], Records], key: str = _TABLE_KEY) -> _View:
    """A view whose rows start with the three parts of a table's name."""

    def all_records(warehouse: Warehouse, dataset: TableName) -> Records:
        for name in warehouse.names(dataset):
            for record in records(warehouse.table(name)):
                yield dict(zip(key.split(), name, strict=True)) | record

    return _View(f"{key} {heading}", all_records)


def _yes(truth: object) -> str:
    return "YES" if truth else "NO"


def _time(resource: Json, key: str) -> datetime:
    return EPOCH + timedelta(milliseconds=int(resource[key]))


def _type(field: Json) -> str:
    if field["type"] == "RECORD":
        plain = f"STRUCT<{', '.join(_member(one) for one in field['fields'])}>"
    else:
        sizes = ", ".join(str(field[key]) for key in ("maxLength", "precision", "scale") if field.get(key))
        plain = type_sql(schemas.to_columns([field | {"mode": "NULLABLE"}])[0]) + (f"({sizes})" if sizes else "")
    return f"ARRAY<{plain}>" if field["mode"] == "REPEATED" else plain


def _member(field: Json) -> str:
    return f"{field['name']} {_type(field)}"


def _schemata(warehouse: Warehouse, dataset: TableName) -> Records:
    resource = warehouse.contents.datasets[dataset]
    yield {
        "catalog_name": dataset.project,
        "schema_name": dataset.dataset,
        "creation_time": _time(resource, "creationTime"),
        "last_modified_time": _time(resource, "lastModifiedTime"),
        "location": resource["location"],
    }


def _tables(table: WarehouseTable) -> Records:
    yield {
        "table_type": _TABLE_TYPES.get(table.kind, table.kind),
        "is_insertable_into": _yes(table.kind == "TABLE"),
        "is_typed": "NO",
        "creation_time": _time(table.resource, "creationTime"),
    }


def _columns(table: WarehouseTable) -> Records:
    clustering = table.resource.get("clustering", {}).get("fields", ())
    clustering_positions = {name.lower(): position for position, name in enumerate(clustering, 1)}
    hidden = [(None, field) for field in schemas.to_fields(table.pseudo_columns[:1])]
    for position, field in [*hidden, *enumerate(table.fields, 1)]:
        yield {
            "column_name": field["name"],
            "ordinal_position": position,
            "is_nullable": _yes(field["mode"] == "NULLABLE"),
            "data_type": _type(field),
            "is_generated": "NEVER",
            "is_hidden": _yes(position is None),
            "is_system_defined": _yes(position is None),
            "is_partitioning_column": _yes(field["name"].lower() == (table.partition_column or "").lower()),
            "clustering_ordinal_position": clustering_positions.get(field["name"].lower()),
            "column_default": field.get("defaultValueExpression", "NULL"),
            "rounding_mode": field.get("roundingMode"),
        }


def _field_paths(fields: Sequence[Json], above: Sequence[str] = ()) -> Records:
    for field in fields:
        path = [*above, field["name"]]
        yield {
            "column_name": path[0],
            "field_path": ".".join(path),
            "data_type": _type(field),
            "description": field.get("description"),
            "rounding_mode": field.get("roundingMode"),
        }
        yield from _field_paths(field.get("fields") or (), path)


def _option_values(table: WarehouseTable) -> Iterator[tuple[str, str, str]]:
    resource = table.resource
    for option, key in ("description", "description"), ("friendly_name", "friendlyName"):
        if resource.get(key):
            yield option, "STRING", json.dumps(resource[key], ensure_ascii=False)
    if labels := resource.get("labels"):
        pairs = ", ".join(f"STRUCT({json.dumps(key)}, {json.dumps(value)})" for key, value in labels.items())
        yield "labels", "ARRAY<STRUCT<STRING, STRING>>", f"[{pairs}]"
    if resource.get("expirationTime"):
        moment = _time(resource, "expirationTime").isoformat(timespec="milliseconds").replace("+00:00", "Z")
        yield "expiration_timestamp", "TIMESTAMP", f'TIMESTAMP "{moment}"'
    if milliseconds := resource.get("timePartitioning", {}).get("expirationMs"):
        days = timedelta(milliseconds=int(milliseconds)) / timedelta(days=1)
        yield "partition_expiration_days", "FLOAT64", str(days)
    if table.requires_partition_filter:
        yield "require_partition_filter", "BOOL", "true"


def _options(table: WarehouseTable) -> Records:
    for name, kind, value in _option_values(table):
        yield {"option_name": name, "option_type": kind, "option_value": value}


def _partitions(table: WarehouseTable) -> Records:
    counts = Counter(map(table.partition_id, table.rows))
    if table.kind == "TABLE" and not table.partition_column:
        counts[None] = len(table.rows)
    for partition, rows in counts.items():
        size = rows and table.size * rows // len(table.rows)
        yield {
            "partition_id": partition,
            "total_rows": rows,
            "total_logical_bytes": size,
            "total_billable_bytes": size,
            "last_modified_time": _time(table.resource, "lastModifiedTime"),
            "storage_tier": "ACTIVE",
        }


def _views(table: WarehouseTable) -> Records:
    if table.kind == "VIEW":
        is_standard = not table.resource["view"].get("useLegacySql")
        yield {"view_definition": table.view_query, "use_standard_sql": _yes(is_standard)}


def _summary(table: WarehouseTable) -> Records:
    yield {
        "creation_time": int(table.resource["creationTime"]),
        "last_modified_time": int(table.resource["lastModifiedTime"]),
        "row_count": len(table.rows),
        "size_bytes": table.size,
        "type": _TYPE_NUMBERS.get(table.kind),
    }


_VIEWS = {
    "SCHEMATA": _View(
        "catalog_name schema_name schema_owner creation_time:TIMESTAMP last_modified_time:TIMESTAMP location", _schemata
    ),
    "TABLES": _of_tables("table_type is_insertable_into is_typed creation_time:TIMESTAMP", _tables),
    "COLUMNS": _of_tables(
        "column_name ordinal_position:INTEGER is_nullable data_type is_generated generation_expression is_stored "
        "is_hidden is_updatable is_system_defined is_partitioning_column clustering_ordinal_position:INTEGER "
        "column_default rounding_mode",
        _columns,
    ),
    "COLUMN_FIELD_PATHS": _of_tables(
        "column_name field_path data_type description rounding_mode", lambda table: _field_paths(table.fields)
    ),
    "TABLE_OPTIONS": _of_tables("option_name option_type option_value", _options),
    "PARTITIONS": _of_tables(
        "partition_id total_rows:INTEGER total_logical_bytes:INTEGER total_billable_bytes:INTEGER "
        "last_modified_time:TIMESTAMP storage_tier",
        _partitions,
    ),
    "VIEWS": _of_tables("view_definition check_option use_standard_sql", _views),
    "__TABLES__": _of_tables(
        "creation_time:INTEGER last_modified_time:INTEGER row_count:INTEGER size_bytes:INTEGER type:INTEGER",
        _summary,
        key="project_id dataset_id table_id",
    ),
}
