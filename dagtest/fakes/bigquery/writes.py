"""How a job's rows reach its destination table: dispositions, schema updates and partition decorators."""

from collections.abc import Sequence
from dataclasses import replace

from dagtest.fakes.bigquery import schemas
from dagtest.fakes.bigquery.constraints import conform
from dagtest.fakes.bigquery.errors import BigQueryError, already_exists, label
from dagtest.fakes.bigquery.schemas import Json
from dagtest.fakes.bigquery.tables import LAYOUT_KEYS, Table, split_decorator
from dagtest.fakes.bigquery.warehouse import Warehouse
from dagtest.model.tables import Mode
from dagtest.sql.googlesql import TableName
from dagtest.sql.googlesql.scope import Row

_WRITE_DISPOSITIONS = ("WRITE_APPEND", "WRITE_EMPTY", "WRITE_TRUNCATE", "WRITE_TRUNCATE_DATA")
_CREATE_DISPOSITIONS = ("CREATE_IF_NEEDED", "CREATE_NEVER")


def write(warehouse: Warehouse, destination: TableName, new: Table, config: Json, by_query: bool = False) -> None:
    """Write the rows of `new`. A query's NULLABLE column may fill a REQUIRED one if it holds no NULL."""
    name, partition = split_decorator(destination)
    disposition = _choice(config, "writeDisposition", _WRITE_DISPOSITIONS)
    may_create = _choice(config, "createDisposition", _CREATE_DISPOSITIONS) == "CREATE_IF_NEEDED"
    updates = config.get("schemaUpdateOptions") or []
    if updates and not (disposition in ("WRITE_APPEND", "WRITE_TRUNCATE_DATA") or partition):
        raise BigQueryError(
            "Schema update options should only be specified with WRITE_APPEND disposition, "
            "or with WRITE_TRUNCATE disposition on a table partition."
        )
    old = warehouse.find(name) if may_create else warehouse.table(name)
    layout = {key: config[key] for key in LAYOUT_KEYS if config.get(key)}
    if old is None:
        table = _created(warehouse, name, new, layout, partition)
    elif disposition == "WRITE_TRUNCATE" and partition is None:
        table = _writable(old, layout).holding(()).having(schema={"fields": new.fields})
    else:
        rules = schemas.Evolution(
            "Invalid schema update." if by_query else schemas.mismatch_with(label(name)),
            may_add="ALLOW_FIELD_ADDITION" in updates or not old.fields,
            may_relax="ALLOW_FIELD_RELAXATION" in updates,
            checks_values=by_query,
        )
        table = _writable(old, layout).with_fields(rules.merge(old.fields, new.fields))
    table.check_definition()
    rows = fitted(warehouse, table, new, partition)
    kept = [row for row in table.rows if partition is not None and table.partition_id(row) != partition]
    if disposition == "WRITE_EMPTY" and len(kept) < len(table.rows):
        raise already_exists("Table", name)
    if disposition == "WRITE_APPEND":
        warehouse.store(table.holding([*table.rows, *rows]), "append", added=len(rows))
    else:
        mode: Mode = "modify" if partition else "create" if disposition == "WRITE_EMPTY" else "replace"
        warehouse.overwrite(table.holding([*kept, *rows]), old.rows if old else (), mode)


def fitted(warehouse: Warehouse, table: Table, new: Table, partition: str | None) -> list[Row]:
    """The rows of `new` as `table` stores them, all in the given partition if there is one."""
    if partition is not None:
        table.check_decorator(partition)
    ingested = table.partition_start(partition) if partition and table.pseudo_columns else warehouse.now()
    if new.pseudo_columns == table.pseudo_columns and partition is None:
        rows = list(
            map(schemas.reshaper(new.columns + new.pseudo_columns, table.columns + table.pseudo_columns), new.rows)
        )
    else:
        reshape, pseudo = (
            schemas.reshaper(new.columns + new.pseudo_columns, table.columns),
            table.pseudo_cells(ingested),
        )
        rows = [reshape(row) + pseudo for row in new.rows]
    if partition is not None and any(table.partition_id(row) != partition for row in rows):
        raise BigQueryError(f"Some rows belong to different partitions rather than destination partition {partition}")
    return conform(rows, table.fields)


def _choice(config: Json, key: str, choices: Sequence[str]) -> str:
    choice = str(config.get(key) or choices[0]).upper()
    if choice not in choices:
        raise BigQueryError(f"Invalid value for {key}: {config[key]} is not a valid value")
    return choice


def _created(warehouse: Warehouse, name: TableName, new: Table, layout: Json, partition: str | None) -> Table:
    table = Table(name, {"schema": {"fields": new.fields}} | layout)
    if partition is None or table.partition_column:
        return table
    if warehouse.stage.activity is not None:
        # Only the table in production can say what the decorator means.
        raise warehouse.missing("Table", name)
    return table.having(timePartitioning={"type": "DAY"})


def _writable(old: Table, layout: Json) -> Table:
    """A job that states a layout must state the table's own."""
    old.require("TABLE")
    stated = old.having(**layout)
    if old.inferred and layout and not stated.pseudo_columns:
        return replace(stated, inferred=False)
    if old.inferred and layout:
        raise old.unknown_partitioning()
    if old.layout != stated.layout:
        raise BigQueryError(
            "Incompatible table partitioning specification. "
            f"Expects partitioning specification {old.layout}, but input partitioning specification is {stated.layout}"
        )
    return old
