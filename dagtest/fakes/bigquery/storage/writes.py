"""How a job's rows reach its destination table: dispositions, schema updates and partition decorators."""

from dataclasses import replace
from typing import Literal

from dagtest.fakes.bigquery.errors import BigQueryError, already_exists, label
from dagtest.fakes.bigquery.fields import choices
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.constraints import conform
from dagtest.fakes.bigquery.storage.tables import ID_LENGTHS, LAYOUT_KEYS, WarehouseTable, split_decorator
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.google.conventions import Json
from dagtest.model.obstacles import Obstacle
from dagtest.model.tables import Mode
from dagtest.sql.googlesql import TableName
from dagtest.sql.googlesql.scope import Row

JobKind = Literal["query", "load", "copy"]


def write(warehouse: Warehouse, destination: TableName, new: WarehouseTable, config: Json, job: JobKind) -> None:
    """Write the rows of `new`."""
    name, partition = split_decorator(destination)
    disposition = write_disposition(config, job)
    if config.get("schemaUpdateOptions") and not (disposition in ("WRITE_APPEND", "WRITE_TRUNCATE_DATA") or partition):
        raise BigQueryError(
            "Schema update options should only be specified with WRITE_APPEND disposition, "
            "or with WRITE_TRUNCATE disposition on a table partition."
        )
    if "CREATE_NEVER" in choices(config, "createDisposition"):
        warehouse.table(name, may_guess=True)
    old = warehouse.destination(name, appends=disposition == "WRITE_APPEND")
    layout = {key: config[key] for key in LAYOUT_KEYS if config.get(key)}
    if old is None:
        table = replace(_created(name, new, layout, partition), assumed=new.assumed)
    elif disposition == "WRITE_TRUNCATE" and partition is None:
        table = replace(_writable(warehouse, old, layout), rows=(), guessed=False).having(schema={"fields": new.fields})
    elif disposition == "WRITE_EMPTY" and partition is None and old.rows:
        raise already_exists("Table", name)
    else:
        fields = evolved(warehouse, old, new.fields, _rules(old, config, job))
        table = _writable(warehouse, old, layout).with_fields(fields)
    table.check_definition()

    rows = fitted(warehouse, table, new, partition)
    if disposition == "WRITE_APPEND":
        warehouse.store(table.holding([*table.rows, *rows]), "append", added=len(rows))
        return
    kept = [row for row in table.rows if partition is not None and table.partition_id(row) != partition]
    if disposition == "WRITE_EMPTY" and len(kept) < len(table.rows):
        raise already_exists("Table", name)
    mode: Mode = "create" if disposition == "WRITE_EMPTY" else "replace"
    warehouse.overwrite(table.holding([*kept, *rows]), old.rows if old else (), "modify" if partition else mode)


def write_disposition(config: Json, job: JobKind) -> str:
    return next(iter(choices(config, "writeDisposition")), "WRITE_APPEND" if job == "load" else "WRITE_EMPTY")


def evolved(warehouse: Warehouse, old: WarehouseTable, fields: list[Json], rules: schemas.Evolution) -> list[Json]:
    """The table's schema once it has taken these fields. A type that was only guessed is not held against a task."""
    try:
        return rules.merge(old.fields, fields)
    except schemas.ChangedTypeError as error:
        if old.guessed:
            warehouse.stage.gap(Obstacle("unconfirmed", f"{error.message}, but {warehouse.guessed_types(old)}"))
        raise


def fitted(warehouse: Warehouse, table: WarehouseTable, new: WarehouseTable, partition: str | None) -> list[Row]:
    """The rows of `new` as `table` stores them, all in the given partition if there is one."""
    if partition is not None:
        table.check_decorator(partition)
    # A copied row keeps its time of ingestion.
    kept = table.pseudo_columns if new.pseudo_columns == table.pseudo_columns and partition is None else ()
    ingested = table.partition_start(partition) if partition and table.pseudo_columns else warehouse.now()
    reshape = schemas.reshaper(new.columns + new.pseudo_columns, table.columns + kept)
    pseudo = () if kept else table.pseudo_cells(ingested)
    rows = [reshape(row) + pseudo for row in new.rows]
    if partition is not None and any(table.partition_id(row) != partition for row in rows):
        raise BigQueryError(f"Some rows belong to different partitions rather than destination partition {partition}")
    return conform(rows, table.fields)


def _rules(old: WarehouseTable, config: Json, job: JobKind) -> schemas.Evolution:
    updates = choices(config, "schemaUpdateOptions")
    return schemas.Evolution(
        "Invalid schema update." if job == "query" else schemas.mismatch_with(label(old.name)),
        may_add="ALLOW_FIELD_ADDITION" in updates or not old.fields,
        may_relax="ALLOW_FIELD_RELAXATION" in updates,
        checks_values=job == "query",
    )


def _created(name: TableName, new: WarehouseTable, layout: Json, partition: str | None) -> WarehouseTable:
    table = WarehouseTable(name, {"schema": {"fields": new.fields}} | layout)
    if partition is None or table.partition_column:
        return table
    # The table probably exists in production, where it may be partitioned by a column instead.
    unit = next((unit for unit, length in ID_LENGTHS.items() if length == len(partition)), "DAY")
    return replace(table.having(timePartitioning={"type": unit}), inferred=True)


def _writable(warehouse: Warehouse, old: WarehouseTable, layout: Json) -> WarehouseTable:
    """A job that states a layout must state the table's own, if that is known."""
    stated = old.require("TABLE").having(**layout)
    if old.inferred:
        if stated.pseudo_columns != old.pseudo_columns:
            stated = stated.holding(row[: len(old.columns)] + stated.pseudo_cells(warehouse.now()) for row in old.rows)
        return stated
    if old.layout != stated.layout:
        raise BigQueryError(
            "Incompatible table partitioning specification. "
            f"Expects partitioning specification {old.layout}, but input partitioning specification is {stated.layout}"
        )
    return old
