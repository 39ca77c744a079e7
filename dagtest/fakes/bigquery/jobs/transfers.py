"""Load, extract and copy jobs, and the statements LOAD DATA and EXPORT DATA. Each job gives its statistics."""

from dataclasses import replace

from dagtest.fakes.bigquery.errors import BigQueryError, invalid_query
from dagtest.fakes.bigquery.fields import flag
from dagtest.fakes.bigquery.files.exports import FORMATS, export, first_file
from dagtest.fakes.bigquery.files.external import fetch, needs_schema, read_files
from dagtest.fakes.bigquery.files.readers import File
from dagtest.fakes.bigquery.queries.session import Outcome, Session
from dagtest.fakes.bigquery.statements import options
from dagtest.fakes.bigquery.statements.changes import completed
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.results import result_table
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.tables import LAYOUT_KEYS, Table, split_decorator, table_name, table_reference
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.bigquery.storage.writes import write
from dagtest.sql.googlesql import Node, TableName, Unsupported


def load(session: Session, config: Json, upload: bytes | None = None) -> Json:
    warehouse, destination = session.warehouse, table_name(config.get("destinationTable"), session.project)
    name = split_decorator(destination)[0]
    old, fields = warehouse.find(name), schemas.accept_fields(config.get("schema"))
    replaces_schema = config.get("writeDisposition") == "WRITE_TRUNCATE" and name == destination
    may_change_schema = replaces_schema or config.get("schemaUpdateOptions")
    if old and not fields and (needs_schema(config) or not may_change_schema):
        fields = old.fields
    if not fields and needs_schema(config):
        warehouse.missing("Table", name)
        raise BigQueryError("No schema specified on job or table.")
    if upload is None and not config.get("sourceUris"):
        raise BigQueryError("Load configuration must specify at least one source URI")
    files = fetch(warehouse, config["sourceUris"]) if upload is None else [File("the upload", upload)]
    read = read_files(files, config, schemas.to_columns(fields))
    if not read.columns:
        raise BigQueryError("Schema has no fields")
    if list(read.columns) != list(schemas.to_columns(fields)):
        fields = schemas.accept_fields({"fields": schemas.to_fields(read.columns)})
    new = Table(name, {"schema": {"fields": fields}}, [row[:-1] for row in read.rows])
    if old and not replaces_schema:
        new = _with_defaults(session, old, new)
    write(warehouse, destination, new, config, "load")
    if described := config.get("destinationTableProperties"):
        warehouse.contents.tables[name] = warehouse.table(name).having(**described)
    size = sum(len(file.data) for file in files)
    counts = {"inputFiles": len(files), "inputFileBytes": size, "outputRows": len(new.rows), "outputBytes": new.size}
    return {key: str(count) for key, count in (counts | {"badRecords": read.bad_records}).items()}


def _with_defaults(session: Session, old: Table, new: Table) -> Table:
    absent = [
        one for one in old.fields if one.get("defaultValueExpression") and not schemas.find(new.fields, one["name"])
    ]
    wider = new.having(schema={"fields": new.fields + absent})
    return wider.holding(completed(session, wider, new.columns, new.rows))


def _source_table(warehouse: Warehouse, decorated: TableName) -> Table:
    table = warehouse.partition(decorated).require("TABLE", "SNAPSHOT")
    warehouse.read(table, len(table.rows))
    return table


def extract(session: Session, config: Json) -> Json:
    if "sourceModel" in config:
        raise Unsupported("exporting a model")
    table = _source_table(session.warehouse, table_name(config.get("sourceTable"), session.project))
    uris = config.get("destinationUris") or [config.get("destinationUri") or ""]
    uris, file_format = [uris] if isinstance(uris, str) else uris, config.get("destinationFormat") or "CSV"
    for index, uri in enumerate(uris):
        export(session.warehouse, table.holding(()) if index else table, uri, file_format, config)
    return {"destinationUriFileCounts": ["1"] * len(uris), "inputBytes": str(table.size)}


def copy(session: Session, config: Json) -> Json:
    warehouse, references = session.warehouse, config.get("sourceTables") or [config.get("sourceTable")]
    first, *others = (_source_table(warehouse, table_name(reference, session.project)) for reference in references)
    if any((table.columns, table.layout) != (first.columns, first.layout) for table in others):
        raise BigQueryError("All source tables of a copy job must have the same schema and partitioning")
    source = first.holding(row for table in (first, *others) for row in table.rows)
    destination = table_name(config.get("destinationTable"), session.project)
    name, partition = split_decorator(destination)
    layout = {} if partition and session.exists(name) else {key: first.resource.get(key) for key in LAYOUT_KEYS}
    write(warehouse, destination, source, config | layout, "copy")
    copied = warehouse.table(name).having(type="SNAPSHOT" if config.get("operationType") == "SNAPSHOT" else None)
    warehouse.contents.tables[name] = replace(copied, inferred=first.inferred or copied.inferred)
    return {"copiedRows": str(len(source.rows)), "copiedLogicalBytes": str(source.size)}


def load_data(session: Session, statement: Node) -> Outcome:
    if statement.load_data_partitions_clause:
        raise Unsupported("LOAD DATA into chosen partitions")
    name = session.name(statement.name.dotted, temporary=bool(statement.is_temp_table))
    fields = options.declared_fields(session, statement.items("table_element_list"))
    if statement.partition_by and not fields:
        raise Unsupported("LOAD DATA with PARTITION BY and no list of columns")
    config = options.file_config(options.option_values(session, statement.from_files.items("options_list")))
    config |= options.layout(statement, schemas.to_columns(fields)) | {
        "destinationTable": table_reference(name),
        "schema": {"fields": fields},
        "autodetect": not fields,
        "writeDisposition": "WRITE_TRUNCATE" if statement.insertion_mode == "OVERWRITE" else "WRITE_APPEND",
    }
    load(session, config)
    return Outcome("LOAD_DATA")


def export_data(session: Session, statement: Node) -> Outcome:
    config = options.file_config(options.option_values(session, statement.items("options_list")))
    for option, key in ("uri", "uri"), ("format", "sourceFormat"):
        if not config.get(key):
            raise invalid_query(f"Option '{option}' is missing or empty.")
    uri, file_format, warehouse = config["uri"], config["sourceFormat"].upper(), session.warehouse
    if not uri.startswith("gs://"):
        raise Unsupported(f"exporting to {uri}")
    if file_format not in FORMATS:
        raise invalid_query(f"'{file_format}' is not a valid value; failed to set 'format' in EXPORT DATA OPTIONS")
    if not flag(config, "overwrite") and first_file(uri) in warehouse.gcs.keys(first_file(uri)):
        raise invalid_query(f"Invalid value: {uri}. The destination is not empty; set the option overwrite to true")
    table = result_table(session.temporary, session.query(statement.query), anonymous=False)
    export(warehouse, table, uri, file_format, {"printHeader": False} | config)
    return Outcome("EXPORT_DATA", None, {"exportDataStatistics": {"fileCount": "1", "rowCount": str(len(table.rows))}})
