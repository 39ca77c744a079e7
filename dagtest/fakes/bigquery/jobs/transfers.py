"""Extract and copy jobs, which give their statistics, and the statements LOAD DATA and EXPORT DATA."""

from dataclasses import replace

from dagtest.fakes.bigquery.errors import BigQueryError, invalid_query
from dagtest.fakes.bigquery.fields import choices, refuse_options
from dagtest.fakes.bigquery.files.exports import export, first_file
from dagtest.fakes.bigquery.files.options import CSV, TYPED, FileOptions
from dagtest.fakes.bigquery.jobs.load import load
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.fakes.bigquery.statements import options
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.results import result_table
from dagtest.fakes.bigquery.storage.tables import (
    LAYOUT_KEYS,
    WarehouseTable,
    split_decorator,
    table_name,
    table_reference,
)
from dagtest.fakes.bigquery.storage.writes import write
from dagtest.fakes.google.conventions import Json, flag
from dagtest.model.obstacles import Obstacle
from dagtest.sql.googlesql import SyntaxNode, Unsupported


def extract(session: QuerySession, config: Json) -> Json:
    refuse_options(config, "sourceModel")
    table = _source_table(session, config.get("sourceTable"))
    uris = config.get("destinationUris") or config.get("destinationUri") or ""
    uris = [uris] if isinstance(uris, str) else uris
    file_format, file_options = str(config.get("destinationFormat") or CSV).upper(), FileOptions.of(config)
    for index, uri in enumerate(uris):
        export(session.warehouse.gcs, table.holding(()) if index else table, uri, file_format, file_options)
    return {"destinationUriFileCounts": ["1"] * len(uris), "inputBytes": str(table.size)}


def copy(session: QuerySession, config: Json) -> Json:
    warehouse, references = session.warehouse, config.get("sourceTables") or [config.get("sourceTable")]
    first, *others = (_source_table(session, reference) for reference in references)
    if any((table.columns, table.layout) != (first.columns, first.layout) for table in others):
        for table in (table for table in (first, *others) if table.guessed):
            warehouse.stage.gap(Obstacle("unconfirmed", warehouse.guessed_types(table)))
        raise BigQueryError("All source tables of a copy job must have the same schema and partitioning")
    source = first.holding(row for table in (first, *others) for row in table.rows)
    destination = table_name(config.get("destinationTable"), session.project)
    name, partition = split_decorator(destination)
    layout = {} if partition and session.exists(name) else {key: first.resource.get(key) for key in LAYOUT_KEYS}
    write(warehouse, destination, source, config | layout, "copy")
    is_snapshot = "SNAPSHOT" in choices(config, "operationType")
    copied = warehouse.table(name).having(type="SNAPSHOT" if is_snapshot else None)
    warehouse.contents.tables[name] = replace(copied, inferred=first.inferred or copied.inferred)
    return {"copiedRows": str(len(source.rows)), "copiedLogicalBytes": str(source.size)}


def load_data(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    if statement.load_data_partitions_clause:
        raise Unsupported("LOAD DATA into chosen partitions")
    name = session.name(statement.name.dotted, temporary=bool(statement.is_temp_table))
    fields = options.declared_fields(session, statement.items("table_element_list"))
    if statement.partition_by and not fields:
        raise Unsupported("LOAD DATA with PARTITION BY and no list of columns")
    config = options.file_config(options.option_values(session, statement.from_files.items("options_list")))
    overwrites = statement.insertion_mode == "OVERWRITE"
    config |= options.layout(statement, schemas.to_columns(fields)) | {
        "destinationTable": table_reference(name),
        "schema": {"fields": fields},
        "autodetect": not fields,
        "writeDisposition": "WRITE_TRUNCATE" if overwrites else "WRITE_APPEND",
    }
    old = session.warehouse.find(name)
    if old and not fields and not overwrites and FileOptions.of(config).format not in TYPED:
        config = {"sourceColumnMatch": "NAME"} | config | {"schema": {"fields": old.fields}}
    load(session, config)
    return QueryOutcome("LOAD_DATA")


def export_data(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    config = options.file_config(options.option_values(session, statement.items("options_list")))
    for option, key in ("uri", "uri"), ("format", "sourceFormat"):
        if not config.get(key):
            raise invalid_query(f"Option '{option}' is missing or empty.")
    uri, gcs = config["uri"], session.warehouse.gcs
    if not uri.startswith("gs://"):
        raise Unsupported(f"exporting to {uri}")
    if "*" not in uri:
        raise invalid_query(f"Invalid uri specification. Option 'uri' value must be a wild card URI: {uri}")
    if not flag(config, "overwrite") and first_file(uri) in gcs.keys(first_file(uri)):
        raise invalid_query(f"Invalid value: {uri}. The destination is not empty; set the option overwrite to true")
    table = result_table(session.temporary, session.query(statement.query), anonymous=False)
    file_options = FileOptions.of({"printHeader": False, "useAvroLogicalTypes": True} | config)
    export(gcs, table, uri, file_options.format, file_options)
    return QueryOutcome(
        "EXPORT_DATA", None, {"exportDataStatistics": {"fileCount": "1", "rowCount": str(len(table.rows))}}
    )


def _source_table(session: QuerySession, reference: Json | None) -> WarehouseTable:
    table = session.warehouse.partition(table_name(reference, session.project), may_guess=True)
    table.require("TABLE", "SNAPSHOT")
    session.warehouse.read(table, len(table.rows))
    return table
