"""BigQuery's guess at a file's schema, from its first rows."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from typing import Any

from dagtest.fakes.bigquery.storage import parsing
from dagtest.model.tables import Column
from dagtest.sql.googlesql.types import type_sql

SAMPLE_ROWS = 500

_SHAPES = {
    "BOOLEAN": "(?i)true|false|t|f|yes|no|y|n",
    "INTEGER": r"[-+]?\d+",
    "FLOAT": r"[-+]?[\d.]+([eE][-+]?\d+)?",
    "DATE": r"\d{4}-.*",
    "TIME": r"\d+:.*",
    "TIMESTAMP": r"\d{4}[-/].*:.*",
}
_SUPERTYPES = {frozenset({"INTEGER", "FLOAT"}): "FLOAT", frozenset({"DATE", "TIMESTAMP"}): "TIMESTAMP"}


def csv_columns(records: Sequence[list[str]], skip: int | None, nulls: Collection[str]) -> tuple[list[Column], int]:
    """The columns, and how many rows are not data."""
    header_at = max((1 if skip is None else skip) - 1, 0)
    header, body = (records[header_at : header_at + 1] or [[]])[0], records[header_at + 1 :][:SAMPLE_ROWS]
    types = _column_types(body, nulls)
    if skip or (skip is None and is_header(header, [Column("", kind) for kind in types])):
        names = [re.sub(r"\W", "_", re.sub(r"^(?=\d)", "_", cell), flags=re.ASCII) for cell in header]
        skip, types = skip or 1, types or ["STRING"] * len(names)
    else:
        names, skip, types = [], 0, _column_types(records[:SAMPLE_ROWS], nulls)
    columns = []
    for index, (name, kind) in enumerate(zip_longest(names, types)):
        prefix = type_sql(Column("", kind or "STRING")).lower().replace("float64", "double")
        columns.append(Column(name or f"{prefix}_field_{index}", kind or "STRING"))
    return columns, skip


def is_header(record: Sequence[str], columns: Sequence[Column]) -> bool:
    """A header is only recognised by holding text where the rows below do not, so a file of strings has none."""
    return all(_type_of(cell) in ("STRING", "BOOLEAN") for cell in record) and any(
        cell and column.type not in ("STRING", _type_of(cell)) for cell, column in zip(record, columns, strict=False)
    )


def _column_types(records: Sequence[list[str]], nulls: Collection[str]) -> list[str]:
    columns = zip_longest(*records, fillvalue="")
    return [_common(_type_of(cell) for cell in cells if cell and cell not in nulls) for cells in columns]


def json_columns(records: Sequence[dict[str, Any]]) -> list[Column]:
    values: dict[str, list[Any]] = {}
    for record in records[:SAMPLE_ROWS]:
        for name, value in record.items():
            values.setdefault(name, []).append(value)
    return [_json_column(name, found) for name, found in values.items()]


def _json_column(name: str, values: list[Any]) -> Column:
    mode: Any = "REPEATED" if any(isinstance(value, list) for value in values) else "NULLABLE"
    items = [item for value in values for item in (value if isinstance(value, list) else [value]) if item is not None]
    if fields := json_columns([item for item in items if isinstance(item, dict)]):
        return Column(name, "RECORD", mode, tuple(fields))
    return Column(name, _common(_type_of(str(item)) for item in items), mode)


def _type_of(text: str) -> str:
    for kind, shape in _SHAPES.items():
        if re.fullmatch(shape, text.strip()):
            try:
                parsing.from_text(text, Column("", kind))
            except ValueError:
                continue
            return kind
    return "STRING"


def _common(types: Iterable[str]) -> str:
    found = frozenset(types)
    return next(iter(found)) if len(found) == 1 else _SUPERTYPES.get(found, "STRING")


def text_type(texts: Iterable[str]) -> str:
    return _common(map(_type_of, texts))
