"""Load jobs."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.fields import check_labels
from dagtest.fakes.bigquery.files import autodetect
from dagtest.fakes.bigquery.files.formats import format_named
from dagtest.fakes.bigquery.files.options import TYPED, File, FileOptions
from dagtest.fakes.bigquery.files.reading import Read, detect_columns, fetch, read_files, unpacked
from dagtest.fakes.bigquery.queries.session import QuerySession
from dagtest.fakes.bigquery.statements.changes import completed
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.tables import WarehouseTable, split_decorator, table_name
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.bigquery.storage.writes import write, write_disposition
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import Column
from dagtest.sql.googlesql import Unsupported


class LoadedRows(NamedTuple):
    statistics: Json
    problems: list[str]
    """The bad records that the job allowed."""


def load(session: QuerySession, config: Json, upload: bytes | None = None) -> LoadedRows:
    warehouse, options = session.warehouse, FileOptions.of(config)
    destination = table_name(config.get("destinationTable"), session.project)
    if destination.dataset == "_SESSION":
        raise Unsupported("loading a session's temporary table")
    name, partition = split_decorator(destination)
    disposition = write_disposition(config, "load")
    old = warehouse.destination(name, appends=disposition == "WRITE_APPEND")
    properties = config.get("destinationTableProperties") or {}
    check_labels(properties.get("labels"))
    if options.hive_partitioning_options and options.hive_partitioning_options.require_partition_filter:
        raise BigQueryError("requirePartitionFilter can only be set in the Hive options of an external table.")

    fields = schemas.accept_fields(config.get("schema"))
    if not fields and options.needs_schema:
        if not ((old := old or warehouse.destination(name, appends=True)) and old.fields):
            warehouse.missing("Table", name)
            raise BigQueryError("No schema specified on job or table.")
        fields = old.fields
    files = _files(warehouse, options, upload, has_schema=bool(fields))
    kept = None if disposition == "WRITE_TRUNCATE" and partition is None else old
    if not fields:
        fields = _detected_fields(warehouse, files, options, kept, is_append=disposition == "WRITE_APPEND")
        options = replace(options, source_column_match=options.source_column_match or "NAME")

    read = _read(warehouse, files, options, fields, old)
    fields = [schemas.find(fields, column.name) or schemas.to_field(column) for column in read.columns]
    new = WarehouseTable(name, {"schema": {"fields": fields}}, [row[:-1] for row in read.rows])
    write(warehouse, destination, _with_defaults(session, kept, new) if kept else new, config, "load")
    if not old:
        warehouse.contents.tables[name] = warehouse.table(name).having(**properties)
    counts = {
        "inputFiles": len(files),
        "inputFileBytes": sum(len(file.data) for file in files),
        "outputRows": len(new.rows),
        "outputBytes": new.size,
        "badRecords": len(read.problems),
    }
    return LoadedRows({key: str(count) for key, count in counts.items()}, read.problems)


def _files(warehouse: Warehouse, options: FileOptions, upload: bytes | None, has_schema: bool) -> list[File]:
    if upload is not None:
        return [unpacked("the upload", upload)]
    if not options.source_uris:
        raise BigQueryError("Load configuration must specify at least one source URI")
    return fetch(warehouse.gcs, options, has_schema)


def _read(
    warehouse: Warehouse, files: list[File], options: FileOptions, fields: list[Json], old: WarehouseTable | None
) -> Read:
    try:
        return read_files(files, options, schemas.to_columns(fields))
    except BigQueryError:
        if old and old.guessed and fields == old.fields:
            warehouse.stage.note(warehouse.guessed_types(old))
        raise


def _detected_fields(
    warehouse: Warehouse, files: list[File], options: FileOptions, table: WarehouseTable | None, is_append: bool
) -> list[Json]:
    """The files' own schema, which must then fit that of a table that keeps its own."""
    columns = detect_columns(files, options)
    if table and table.fields:
        if autodetect.is_nameless(columns):
            return table.fields
        if options.format in TYPED and options.ignore_unknown_values:
            columns = [column for column in columns if schemas.find(table.fields, column.name)]
        columns = _Fitter(warehouse, options, is_strict=is_append and not table.guessed).fit(columns, table.columns)
    if not columns:
        raise BigQueryError("Schema has no fields")
    return schemas.accept_fields({"fields": schemas.to_fields(columns)})


class _Fitter(NamedTuple):
    """Gives detected columns a table's types, except where BigQuery would refuse them whatever the files held."""

    warehouse: Warehouse
    options: FileOptions
    is_strict: bool

    def fit(self, detected: Sequence[Column], own: Sequence[Column]) -> list[Column]:
        by_name = {column.name.lower(): column for column in own}
        return [self._fit(column, by_name.get(column.name.lower(), column)) for column in detected]

    def _fit(self, detected: Column, own: Column) -> Column:
        if not self.is_strict and "REPEATED" not in (detected.mode, own.mode):
            detected = replace(detected, mode=own.mode)
        if detected.fields and own.fields:
            return replace(detected, fields=tuple(self.fit(detected.fields, own.fields)))
        if detected.type == own.type or not self._takes(detected, own):
            return detected
        return replace(detected, type=own.type, fields=own.fields)

    def _takes(self, detected: Column, own: Column) -> bool:
        if not self.is_strict or (detected.type, own.type) in format_named(self.options.format).CONVERSIONS:
            return True
        # A task's real files may hold what a few rows of test data lack, such as a fraction or a value at all.
        if self.warehouse.stage.activity is None or own.type not in (*autodetect.DETECTABLE, "RECORD"):
            return False
        self.warehouse.stage.note(
            f"BigQuery would refuse these very files, as it detects {detected.name} as {detected.type} "
            f"and the table has {own.type}; give the job a schema"
        )
        return True


def _with_defaults(session: QuerySession, old: WarehouseTable, new: WarehouseTable) -> WarehouseTable:
    absent = [
        one for one in old.fields if one.get("defaultValueExpression") and not schemas.find(new.fields, one["name"])
    ]
    wider = new.having(schema={"fields": new.fields + absent})
    return wider.holding(completed(session, wider, new.columns, new.rows))
