"""Reading CSV, JSON and Parquet as load jobs and external tables do."""

import csv
import gzip
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.fields import flag
from dagtest.fakes.bigquery.files import autodetect
from dagtest.fakes.bigquery.storage import cells, parsing, schemas
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.model.errors import InputError
from dagtest.model.tables import Column
from dagtest.repo.fixtures.frames import read_parquet
from dagtest.repo.fixtures.records import MAX_FILE_BYTES
from dagtest.sql.googlesql import Unsupported
from dagtest.sql.googlesql.scope import Row

_UNSUPPORTED_OPTIONS = ("dateFormat", "datetimeFormat", "timeFormat", "timestampFormat", "timeZone", "jsonExtension")


class File(NamedTuple):
    uri: str
    data: bytes


class Parsed(NamedTuple):
    """One file's records, each with its line, and the way to turn one into a row of the columns."""

    columns: Sequence[Column]
    records: Sequence[tuple[int, Any]]
    convert: Callable[[Any], Row]


def parse_file(file: File, config: Json, columns: Sequence[Column]) -> Parsed:
    """Without columns, they are detected."""
    name = str(config.get("sourceFormat") or "CSV").upper()
    if name in ("AVRO", "ORC", "DATASTORE_BACKUP", "GOOGLE_SHEETS", "BIGTABLE", "ICEBERG", "DELTA_LAKE"):
        raise Unsupported(f"reading {name}")
    if name not in _READERS:
        raise BigQueryError(f"Invalid value for sourceFormat: {name} is not a valid value")
    if option := next(filter(config.get, _UNSUPPORTED_OPTIONS), None):
        raise Unsupported(f"the option {option}")
    data = file.data
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise Unsupported(f"{file.uri} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return _READERS[name](data, config, columns)


def delimiter(config: Json) -> str:
    given = config.get("fieldDelimiter") or ","
    mark = "\t" if given in ("\\t", "tab") else given
    if len(mark) != 1:
        raise Unsupported("field delimiters of several characters")
    return mark


def _text(data: bytes, config: Json) -> str:
    encoding = str(config.get("encoding") or "UTF-8").replace("_", "-")
    try:
        return data.decode(encoding, errors="replace").removeprefix("\ufeff")
    except LookupError:
        raise BigQueryError(f"Invalid value for encoding: {encoding} is not a valid value") from None


def _csv(data: bytes, config: Json, columns: Sequence[Column]) -> Parsed:
    text = _text(data, config)
    if flag(config, "autodetect") and not config.get("fieldDelimiter") and len(columns) != 1:
        config = config | {"fieldDelimiter": max(",|\t;", key=text.partition("\n")[0].count)}
    records, skip = list(_csv_records(text, config)), config.get("skipLeadingRows")
    if any(column.fields or column.mode == "REPEATED" for column in columns):
        raise BigQueryError("CSV files cannot be loaded into a schema with nested or repeated fields")
    table = [record for _, record in records if isinstance(record, list)]
    nulls = config.get("nullMarkers") or [config.get("nullMarker") or ""]
    if not columns:
        columns, skip = autodetect.csv_columns(table, None if skip is None else int(skip), nulls)
    elif skip is None and flag(config, "autodetect") and table:
        skip = autodetect.is_header(table[0], columns)
    jagged, extra = flag(config, "allowJaggedRows"), flag(config, "ignoreUnknownValues")

    def convert(record: list[str] | str) -> Row:
        if isinstance(record, str):
            raise ValueError(record)
        if len(record) < len(columns) and not jagged:
            raise ValueError(
                f"CSV table references column position {len(columns) - 1}, "
                f"but line contains only {len(record)} columns."
            )
        if len(record) > len(columns) and not extra:
            raise ValueError(f"Too many values in line. Found {len(record)} column(s) when expecting {len(columns)}.")
        padded = [*record, *[nulls[0]] * (len(columns) - len(record))]
        return tuple(_csv_cell(cell, column, nulls) for cell, column in zip(padded, columns, strict=False))

    return Parsed(columns, records[int(skip or 0) :], convert)


class _QuotedEmpty(str):
    """`""` is an empty string, where an empty cell is NULL."""

    __slots__ = ()


def _csv_records(text: str, config: Json) -> Iterator[tuple[int, list[str] | str]]:
    """A record that cannot be split is the message that says why."""
    mark, quote = delimiter(config), '"' if config.get("quote") is None else config["quote"]
    lines = io.StringIO(text, newline="").readlines()
    options: Any = {"quotechar": quote} if quote else {"quoting": csv.QUOTE_NONE}
    reader, start = csv.reader(lines, delimiter=mark, strict=True, **options), 0
    while start < len(lines):
        record: list[str] | str
        try:
            record = next(reader)
        except csv.Error as error:
            if "field limit" in str(error):
                raise Unsupported(f"a CSV cell is larger than {csv.field_size_limit():,} characters") from None
            record = "Data between close quote character and field separator, or missing close quote character."
        if reader.line_num > start + 1 and not flag(config, "allowQuotedNewlines"):
            record = f"Missing close quote character ({quote})."
        if isinstance(record, list) and quote and "" in record:
            record = _mark_quoted_empties(record, "".join(lines[start : reader.line_num]), quote)
        if record:
            yield start + 1, record
        start = reader.line_num


def _mark_quoted_empties(record: list[str], line: str, quote: str) -> list[str]:
    marked, offset = [], 0
    for cell in record:
        quoted = line.startswith(quote, offset)
        marked.append(_QuotedEmpty() if quoted and not cell else cell)
        offset += len(cell) + 1 + (2 + cell.count(quote) if quoted else 0)
    return marked


def _csv_cell(cell: str, column: Column, nulls: Sequence[str]) -> Any:
    if cell not in nulls or (isinstance(cell, _QuotedEmpty) and column.type in ("STRING", "BYTES")):
        return parsing.from_text(cell, column)
    if column.mode == "REQUIRED":
        raise ValueError(f"Required column value for column {column.name} is missing")
    return None


def _json(data: bytes, config: Json, columns: Sequence[Column]) -> Parsed:
    def decode(line: str) -> Any:
        try:
            return json.loads(line)
        except (ValueError, RecursionError) as error:
            return ValueError(f"Failed to parse JSON: {error}")

    def convert(record: Any) -> Row:
        if isinstance(record, ValueError):
            raise record
        return parsing.from_object(record, columns, flag(config, "ignoreUnknownValues"))

    lines = enumerate(re.split(r"\r?\n", _text(data, config)), 1)
    records = [(number, decode(line)) for number, line in lines if line.strip()]
    columns = columns or autodetect.json_columns([record for _, record in records if isinstance(record, dict)])
    return Parsed(columns, records, convert)


def _parquet(data: bytes, config: Json, columns: Sequence[Column]) -> Parsed:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "data.parquet")).write_bytes(data)
        try:
            own, records = read_parquet(path)
        except InputError as error:
            raise BigQueryError(f"Error while reading data, error message: {error.cause}") from None
    inferring = flag(config, "enableListInference") or flag(config.get("parquetOptions") or {}, "enableListInference")
    if not columns and not inferring and any(column.mode == "REPEATED" for column in own):
        raise Unsupported("Parquet lists without enableListInference")
    found = [_parquet_column(column, columns) for column in own]
    return Parsed(found, list(enumerate(records.rows, 1)), lambda record: _parquet_record(record, found))


def _parquet_column(column: Column, wanted: Sequence[Column]) -> Column:
    """Parquet states its own types. A schema only chooses among those that BigQuery can convert them to."""
    index = schemas.position(wanted, column.name)
    given = Column("", "") if index is None else wanted[index]
    kind = "TIMESTAMP" if column.type == "DATETIME" else column.type
    kind = given.type if given.type in _PARQUET_CONVERSIONS.get(kind, ()) else kind
    mode = given.mode if "REPEATED" not in (given.mode, column.mode) else column.mode
    return Column(column.name, kind, mode, tuple(_parquet_column(field, given.fields) for field in column.fields))


def _parquet_record(record: dict[str, Any], columns: Sequence[Column]) -> Row:
    return tuple(_parquet_value(record[column.name], column) for column in columns)


def _parquet_value(value: Any, column: Column) -> Any:
    if isinstance(value, list) and column.mode == "REPEATED":
        return [_parquet_value(item, column) for item in value]
    if isinstance(value, dict):
        return _parquet_record(value, column.fields)
    if isinstance(value, datetime):
        plain = datetime.combine(value.date(), value.timetz())
        moment = plain.astimezone(timezone.utc) if plain.tzinfo else plain
        return moment.replace(tzinfo=timezone.utc if column.type == "TIMESTAMP" else None)
    if isinstance(value, str | int | float | Decimal) and not isinstance(value, bool):
        return parsing.from_text(str(value), column)
    return cells.json_text(value) if column.type == "JSON" and value is not None else value


_PARQUET_CONVERSIONS = {
    "TIMESTAMP": ("DATETIME",),
    "STRING": ("JSON", "GEOGRAPHY"),
    "INTEGER": ("NUMERIC", "BIGNUMERIC"),
    "NUMERIC": ("BIGNUMERIC", "STRING"),
    "BIGNUMERIC": ("NUMERIC", "STRING"),
}
_READERS = {"CSV": _csv, "NEWLINE_DELIMITED_JSON": _json, "PARQUET": _parquet}
