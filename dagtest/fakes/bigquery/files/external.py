"""Rows from files in GCS, for load jobs and external tables."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.fields import flag
from dagtest.fakes.bigquery.files import autodetect
from dagtest.fakes.bigquery.files.readers import File, parse_file
from dagtest.fakes.bigquery.storage import parsing, schemas
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.tables import Table
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.objects import NotFoundError
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import FILE_NAME, TableName, Unsupported
from dagtest.sql.googlesql.scope import Row

_HIVE_KEY = re.compile(r"([^/=]+)=([^/]*)/")
_HIVE_TYPE = re.compile(r"\{(\w+):(\w+)\}")


class Read(NamedTuple):
    columns: Sequence[Column]
    rows: list[Row]
    """Each ends with its file's URI."""
    bad_records: int


def fetch(warehouse: Warehouse, uris: Sequence[str] | str) -> list[File]:
    files = []
    for uri in [uris] if isinstance(uris, str) else uris:
        if not uri.startswith("gs://"):
            if uri.startswith(("https://", "s3://", "azure://")):
                raise Unsupported(f"reading {uri}")
            raise BigQueryError(f"Source URI must be a Google Cloud Storage location: {uri}")
        prefix, star, suffix = uri.partition("*")
        if "*" in suffix:
            raise BigQueryError(f"Using multiple asterisks in Google Cloud Storage source URI is not supported: {uri}")
        matches = [key for key in warehouse.gcs.keys(prefix) if key.endswith(suffix) and key[-1] != "/"] if star else []
        try:
            files += [File(match, warehouse.gcs.get(match)) for match in matches or [uri]]
        except NotFoundError:
            raise BigQueryError(f"Not found: URI {uri}", "notFound") from None
    return files


def read_files(files: Sequence[File], config: Json, columns: Sequence[Column]) -> Read:
    keys = _hive_columns(files, config, columns)
    columns = [column for column in columns if schemas.position(keys, column.name) is None]
    rows, problems = [], []
    found: Sequence[Column] = ()
    for file in files:
        parsed = parse_file(file, config, columns)
        found = found or parsed.columns
        if parsed.records and list(parsed.columns) != list(found):
            raise Unsupported(f"{file.uri} has another schema than the files before it")
        columns, tail = columns or found, (*_hive_cells(file, keys), file.uri)
        for line, record in parsed.records:
            try:
                rows.append(parsed.convert(record) + tail)
            except ValueError as error:
                problems.append(f"Error while reading data, error message: {error}; line {line} of {file.uri}")
    if len(problems) > int(config.get("maxBadRecords") or 0):
        counts = f"Rows: {len(rows) + len(problems)}; errors: {len(problems)}"
        raise BigQueryError(f"{problems[0]}. Too many errors, giving up. {counts}.", details=tuple(problems[:5]))
    return Read([*found, *keys], rows, len(problems))


def _hive_columns(files: Sequence[File], config: Json, columns: Sequence[Column]) -> Sequence[Column]:
    """The keys in paths such as `day=2024-01-31/`."""
    if not (hive := config.get("hivePartitioningOptions")) or not files:
        return []
    declared = [*schemas.to_columns(hive.get("declared") or ()), *columns]
    typed = [{"name": name, "type": kind} for name, kind in _HIVE_TYPE.findall(hive.get("sourceUriPrefix") or "")]
    declared += schemas.to_columns(schemas.accept_fields({"fields": typed}))
    start = len((hive.get("sourceUriPrefix") or "").partition("{")[0])
    paths = [dict(_HIVE_KEY.findall(file.uri[start:])) for file in files]
    keys = []
    for name in paths[0]:
        kind = "STRING" if hive.get("mode") == "STRINGS" else autodetect.text_type(path.get(name, "") for path in paths)
        guessed = Column(name, kind if kind in ("INTEGER", "DATE", "TIMESTAMP") else "STRING")
        index = schemas.position(declared, name)
        keys.append(guessed if index is None else declared[index])
    return keys


def _hive_cells(file: File, keys: Sequence[Column]) -> Row:
    values = {name: unquote(value) for name, value in _HIVE_KEY.findall(file.uri)}
    try:
        return parsing.from_object(values, keys, ignore_unknown=True)
    except ValueError as error:
        raise BigQueryError(f"Error while reading {file.uri}: {error}") from None


def needs_schema(config: Json) -> bool:
    is_text = str(config.get("sourceFormat") or "CSV").upper() in ("CSV", "NEWLINE_DELIMITED_JSON")
    return is_text and not flag(config, "autodetect")


def external_table(warehouse: Warehouse, name: TableName, config: Json, fields: list[Json]) -> Table:
    if not config.get("sourceUris"):
        raise BigQueryError("An external table needs at least one source URI")
    if not fields and needs_schema(config):
        raise BigQueryError("An external table of CSV or JSON files needs a schema, or autodetect")
    table = Table(name, {"type": "EXTERNAL", "externalDataConfiguration": config, "schema": {"fields": fields}})
    if fields and not config.get("hivePartitioningOptions"):
        return table
    return table.having(schema={"fields": schemas.to_fields(_read(warehouse, table).columns)})


def read_external(warehouse: Warehouse, table: Table, with_rows: bool) -> googlesql.Table:
    if not with_rows:
        return googlesql.Table(table.columns, [FILE_NAME])
    read = _read(warehouse, table)
    for column in read.columns:
        if (field := schemas.find(table.fields, column.name)) and field["type"] != column.type:
            raise BigQueryError(f"Column '{column.name}' has type {column.type}, which does not match {field['type']}")
    reshape = schemas.reshaper([*read.columns, FILE_NAME], [*table.columns, FILE_NAME])
    return googlesql.Table(table.columns, [FILE_NAME], list(map(reshape, read.rows)))


def _read(warehouse: Warehouse, table: Table) -> Read:
    config = table.resource["externalDataConfiguration"]
    config = config | (config.get("csvOptions") or {}) | (config.get("jsonOptions") or {})
    return read_files(fetch(warehouse, config["sourceUris"]), config, table.columns)
