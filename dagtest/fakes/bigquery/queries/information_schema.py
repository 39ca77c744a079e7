"""A dataset's INFORMATION_SCHEMA views, and its __TABLES__."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.tables import Table
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import TableName, Unsupported
from dagtest.sql.googlesql.names import INFORMATION_SCHEMA
from dagtest.sql.googlesql.scope import Row
from dagtest.sql.googlesql.types import type_sql
from dagtest.sql.googlesql.values import EPOCH

_NAME = "table_catalog table_schema table_name "
_KINDS = {"TABLE": "BASE TABLE", "MATERIALIZED_VIEW": "MATERIALIZED VIEW"}


def serves(name: TableName) -> bool:
    return name.table.upper().startswith(f"{INFORMATION_SCHEMA}.") or name.table == "__TABLES__"


def view(warehouse: Warehouse, name: TableName) -> googlesql.Table:
    if not name.dataset or name.dataset.lower().startswith("region-"):
        raise Unsupported(f"{name.table} of a whole project or region, of which only a part is here")
    if name.table.upper().rpartition(".")[2] not in _VIEWS:
        raise Unsupported(f"the view {name.table}")
    heading, rows_of = _VIEWS[name.table.upper().rpartition(".")[2]]
    warehouse.dataset(name)
    words = (word.partition(":") for word in heading.split())
    columns = [Column(column, kind or "STRING") for column, _, kind in words]
    tables = map(warehouse.table, warehouse.names(name))
    return googlesql.Table(columns, rows=[(*table.name, *row) for table in tables for row in rows_of(table)])


def _yes(truth: object) -> str:
    return "YES" if truth else "NO"


def _time(table: Table, key: str) -> datetime:
    return EPOCH + timedelta(milliseconds=int(table.resource[key]))


def _type(field: Json) -> str:
    sizes = ", ".join(str(field[key]) for key in ("maxLength", "precision", "scale") if field.get(key))
    plain = type_sql(schemas.to_columns([field])[0], quoted=False)
    return f"{plain}({sizes})" if sizes and field["mode"] != "REPEATED" else plain


def _tables(table: Table) -> Iterator[Row]:
    yield _KINDS.get(table.kind, table.kind), _yes(table.kind == "TABLE"), "NO", _time(table, "creationTime")


def _columns(table: Table) -> Iterator[Row]:
    clustering = [name.lower() for name in table.resource.get("clustering", {}).get("fields", ())]
    if table.pseudo_columns:
        yield table.partition_column, None, "YES", "TIMESTAMP", "NEVER", "YES", "YES", "YES", None, "NULL"
    for position, field in enumerate(table.fields, 1):
        name = field["name"].lower()
        yield (
            *(field["name"], position, _yes(field["mode"] == "NULLABLE"), _type(field), "NEVER", "NO", "NO"),
            _yes(name == (table.partition_column or "").lower()),
            clustering.index(name) + 1 if name in clustering else None,
            field.get("defaultValueExpression", "NULL"),
        )


def _field_paths(fields: Sequence[Json], above: Sequence[str] = ()) -> Iterator[Row]:
    for field in fields:
        path = [*above, field["name"]]
        yield path[0], ".".join(path), _type(field), field.get("description")
        yield from _field_paths(field.get("fields") or (), path)


def _options(table: Table) -> Iterator[Row]:
    resource = table.resource
    for option, key in ("description", "description"), ("friendly_name", "friendlyName"):
        if resource.get(key):
            yield option, "STRING", json.dumps(resource[key], ensure_ascii=False)
    if labels := resource.get("labels"):
        pairs = ", ".join(f"STRUCT({json.dumps(key)}, {json.dumps(value)})" for key, value in labels.items())
        yield "labels", "ARRAY<STRUCT<STRING, STRING>>", f"[{pairs}]"
    if resource.get("expirationTime"):
        moment = _time(table, "expirationTime").isoformat(timespec="milliseconds").replace("+00:00", "Z")
        yield "expiration_timestamp", "TIMESTAMP", f'TIMESTAMP "{moment}"'
    if milliseconds := resource.get("timePartitioning", {}).get("expirationMs"):
        yield "partition_expiration_days", "FLOAT64", str(int(milliseconds) / 86_400_000)
    if table.requires_partition_filter:
        yield "require_partition_filter", "BOOL", "true"


def _partitions(table: Table) -> Iterator[Row]:
    counts = Counter(map(table.partition_id, table.rows))
    if table.kind == "TABLE" and not table.partition_column:
        counts[None] += 0
    for partition, rows in counts.items():
        size = 8 * rows * len(table.fields)
        yield partition, rows, size, size, _time(table, "lastModifiedTime"), "ACTIVE"


def _views(table: Table) -> Iterator[Row]:
    if table.kind == "VIEW":
        yield table.view_query, None, _yes(not table.resource["view"].get("useLegacySql"))


def _summary(table: Table) -> Iterator[Row]:
    times = (int(table.resource[key]) for key in ("creationTime", "lastModifiedTime"))
    yield *times, len(table.rows), table.size, {"TABLE": 1, "VIEW": 2}.get(table.kind, 3)


# By view: its columns, which are strings unless a type follows, and their values after the table's name.
_VIEWS: dict[str, tuple[str, Callable[[Table], Iterator[Row]]]] = {
    "TABLES": (_NAME + "table_type is_insertable_into is_typed creation_time:TIMESTAMP", _tables),
    "COLUMNS": (
        _NAME + "column_name ordinal_position:INTEGER is_nullable data_type is_generated is_hidden is_system_defined "
        "is_partitioning_column clustering_ordinal_position:INTEGER column_default",
        _columns,
    ),
    "COLUMN_FIELD_PATHS": (
        _NAME + "column_name field_path data_type description",
        lambda table: _field_paths(table.fields),
    ),
    "TABLE_OPTIONS": (_NAME + "option_name option_type option_value", _options),
    "PARTITIONS": (
        _NAME + "partition_id total_rows:INTEGER total_logical_bytes:INTEGER total_billable_bytes:INTEGER "
        "last_modified_time:TIMESTAMP storage_tier",
        _partitions,
    ),
    "VIEWS": (_NAME + "view_definition check_option use_standard_sql", _views),
    "__TABLES__": (
        "project_id dataset_id table_id creation_time:INTEGER last_modified_time:INTEGER row_count:INTEGER "
        "size_bytes:INTEGER type:INTEGER",
        _summary,
    ),
}
