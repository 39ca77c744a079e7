"""Files with a JSON object on each line."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from dagtest.fakes.bigquery.files import autodetect
from dagtest.fakes.bigquery.files.options import BadRecord, FileOptions, Record
from dagtest.fakes.bigquery.files.text import decode, exported_text
from dagtest.fakes.bigquery.storage import cells, parsing
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.model.tables import Column

CONVERSIONS: set[tuple[str, str]] = set()
COMPRESSIONS = ("GZIP",)

_ESCAPES = str.maketrans({mark: f"\\u{ord(mark):04x}" for mark in "<>&"})


def detect(data: bytes, options: FileOptions) -> list[Column]:
    values = islice(_values(data, options), autodetect.SAMPLE_ROWS)
    return autodetect.json_columns([value for _, value in values if isinstance(value, dict)])


def read(data: bytes, options: FileOptions, columns: Sequence[Column]) -> Iterator[Record]:
    for number, value in _values(data, options):
        if isinstance(value, BadRecord):
            yield number, value
            continue
        try:
            yield number, parsing.from_object(value, columns, options.ignore_unknown_values)
        except ValueError as error:
            yield number, BadRecord(str(error))


def write(table: WarehouseTable, _: FileOptions) -> bytes:
    records = (_without_nulls(cells.as_dict(row, table.columns, _exported), table.columns) for row in table.rows)
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    return "".join(lines).translate(_ESCAPES).encode()


def _values(data: bytes, options: FileOptions) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(decode(data, options).split("\n"), 1):
        if not line.strip():
            continue
        try:
            yield number, parsing.strict_json(line)
        except (ValueError, RecursionError) as error:
            yield number, BadRecord(f"Failed to parse JSON: {error}")


def _exported(value: Any, column: Column) -> Any:
    """Integers are exported as strings, so that no reader loses digits."""
    if column.type in ("BOOLEAN", "JSON") or (column.type == "FLOAT" and math.isfinite(value)):
        return cells.python_value(value, column)
    return exported_text(value, column)


def _without_nulls(value: Any, fields: Sequence[Column]) -> Any:
    if not fields:
        return value
    if isinstance(value, list):
        return [_without_nulls(item, fields) for item in value]
    return {one.name: _without_nulls(value[one.name], one.fields) for one in fields if value[one.name] is not None}
