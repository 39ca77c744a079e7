"""CSV files."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files import autodetect
from dagtest.fakes.bigquery.files.options import BadRecord, FileOptions, Record
from dagtest.fakes.bigquery.files.text import decode, exported_text
from dagtest.fakes.bigquery.storage import cells, parsing
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.model.tables import Column
from dagtest.sql.googlesql import Unsupported
from dagtest.sql.googlesql.scope import Row

CONVERSIONS: set[tuple[str, str]] = set()
COMPRESSIONS = ("GZIP",)

_DETECTED_DELIMITERS = ",|\t;"


class _QuotedEmpty(str):
    """`""` is an empty string, where an empty cell is NULL."""

    __slots__ = ()


def detect(data: bytes, options: FileOptions) -> list[Column]:
    text, skip = decode(data, options), options.skip_leading_rows
    lines = islice(_split(text, _with_delimiter(text, options)), autodetect.SAMPLE_ROWS + (skip or 1))
    records = [record for _, record in lines if isinstance(record, list) and record]
    columns = autodetect.csv_columns(records, skip, options.nulls)
    return [replace(column, name=options.column_name(column.name)) for column in columns]


def read(data: bytes, options: FileOptions, columns: Sequence[Column]) -> Iterator[Record]:
    if any(column.fields or column.mode == "REPEATED" for column in columns):
        raise BigQueryError("CSV files cannot be loaded into a schema with nested or repeated fields")
    text = decode(data, options)
    options = options if len(columns) == 1 else _with_delimiter(text, options)
    # An empty line is a NULL in a table of one column, and is otherwise passed over.
    lines = [(number, record or [""]) for number, record in _split(text, options) if record or len(columns) == 1]
    skip = _header_rows([record for _, record in lines[:1]], options, columns)
    in_file = _in_order_of(lines[skip - 1][1] if 0 < skip <= len(lines) else [], options, columns)
    places = [in_file.index(column) for column in columns] if in_file != columns else None
    for number, record in lines[skip:]:
        if isinstance(record, BadRecord):
            yield number, record
            continue
        try:
            row = _row(record, options, in_file)
        except ValueError as error:
            yield number, BadRecord(str(error))
        else:
            yield number, tuple(row[place] for place in places) if places else row


def write(table: WarehouseTable, options: FileOptions) -> bytes:
    if nested := next((column for column in table.columns if column.fields or column.mode == "REPEATED"), None):
        raise BigQueryError(f"Operation cannot be performed on a nested schema. Field: {nested.name}")
    records = [list(cells.as_dict(row, table.columns, exported_text).values()) for row in table.rows]
    if options.print_header:
        records.insert(0, [column.name for column in table.columns])
    mark = options.delimiter
    return "".join(mark.join(_quoted(cell, mark) for cell in record) + "\n" for record in records).encode()


def _quoted(cell: str | None, delimiter: str) -> str:
    """The `csv` module of Python 3.10 cannot tell an empty string from a NULL."""
    if cell is None:
        return ""
    is_plain = cell and not any(mark in cell for mark in (delimiter, '"', "\n", "\r"))
    return cell if is_plain else '"{}"'.format(cell.replace('"', '""'))


def _with_delimiter(text: str, options: FileOptions) -> FileOptions:
    if options.field_delimiter or not options.autodetect:
        return options
    return replace(options, field_delimiter=max(_DETECTED_DELIMITERS, key=text.partition("\n")[0].count))


def _header_rows(first: Sequence[list[str] | BadRecord], options: FileOptions, columns: Sequence[Column]) -> int:
    if options.skip_leading_rows is not None or not options.autodetect:
        return options.skip_leading_rows or 0
    return sum(isinstance(record, list) and autodetect.is_header(record, columns) for record in first)


def _in_order_of(header: list[str] | BadRecord, options: FileOptions, columns: Sequence[Column]) -> Sequence[Column]:
    """The columns as the file has them."""
    if options.source_column_match != "NAME":
        return columns
    by_name = {column.name.lower(): column for column in columns}
    names = [options.column_name(heading.strip()).lower() for heading in header] if isinstance(header, list) else []
    if sorted(names) == sorted(by_name):
        return [by_name[name] for name in names]
    if names and not options.autodetect:
        raise Unsupported("matching by name a header that has other columns than the schema")
    return columns


def _split(text: str, options: FileOptions) -> Iterator[tuple[int, list[str] | BadRecord]]:
    """Each record's first line and its cells."""
    quote = options.quote[:1]
    quoting: dict[str, Any] = {"quotechar": quote} if quote else {"quoting": csv.QUOTE_NONE}
    multiline = options.autodetect if options.allow_quoted_newlines is None else options.allow_quoted_newlines
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=options.delimiter, strict=True, **quoting)
    while (start := reader.line_num) < len(lines):
        record, source = _next_record(reader), "".join(lines[start : reader.line_num])
        if reader.line_num > start + 1 and not multiline:
            record = BadRecord(f"Missing close quote character ({quote}).")
        elif "\0" in source and not options.preserve_ascii_control_characters:
            record = BadRecord("Bad character (ASCII 0) encountered.")
        elif isinstance(record, list) and quote and "" in record:
            record = _mark_quoted_empties(record, source, quote)
        yield start + 1, record


def _next_record(reader: Iterator[list[str]]) -> list[str] | BadRecord:
    try:
        return next(reader)
    except csv.Error as error:
        if "field limit" in str(error):
            raise Unsupported(f"a CSV cell is larger than {csv.field_size_limit():,} characters") from None
        return BadRecord("Data between close quote character and field separator, or missing close quote character.")


def _mark_quoted_empties(record: list[str], line: str, quote: str) -> list[str]:
    marked, offset = [], 0
    for cell in record:
        quoted = line.startswith(quote, offset)
        marked.append(_QuotedEmpty() if quoted and not cell else cell)
        offset += len(cell) + 1 + (2 + cell.count(quote) if quoted else 0)
    return marked


def _row(record: list[str], options: FileOptions, columns: Sequence[Column]) -> Row:
    if len(record) < len(columns) and not options.allow_jagged_rows:
        raise ValueError(
            f"CSV table references column position {len(columns) - 1}, but line contains only {len(record)} columns."
        )
    if len(record) > len(columns) and not options.ignore_unknown_values:
        raise ValueError(f"Too many values in line. Found {len(record)} column(s) when expecting {len(columns)}.")
    nulls = options.nulls
    padded = record + [nulls[0]] * (len(columns) - len(record))
    return tuple(_cell(cell, column, nulls) for cell, column in zip(padded, columns, strict=False))


def _cell(cell: str, column: Column, nulls: Sequence[str]) -> Any:
    if cell not in nulls or (isinstance(cell, _QuotedEmpty) and column.type in ("STRING", "BYTES")):
        return parsing.from_text(cell, column)
    if column.mode == "REQUIRED":
        raise ValueError(f"Required column value for column {column.name} is missing")
    return None
