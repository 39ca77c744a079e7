"""Reading an export of INFORMATION_SCHEMA.COLUMNS."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from dagtest.model.errors import InputError
from dagtest.model.tables import Column
from dagtest.repo.fixtures.csvfile import read_csv
from dagtest.repo.fixtures.documents import read_json
from dagtest.repo.fixtures.records import Records
from dagtest.setup.importing.queries import QUERIES

_NEEDED = ("table_name", "column_name")
_NUMBERS = ("ordinal_position", "character_maximum_length", "numeric_precision", "numeric_scale")
_HEADINGS = [Column(name, "STRING") for name in (*_NEEDED, "table_schema", "data_type", "column_type")]
_TELLING_HEADINGS = {"is_partitioning_column": "bigquery", "column_type": "mysql", "is_updatable": "postgres"}

Row = dict[str, str]
"""By heading, in lower case. NULL is the empty text."""


class ExportedTable(NamedTuple):
    service: str
    parts: tuple[str, ...]
    rows: list[tuple[int | None, Row]]
    """One for each column, in order, with its line."""


def read_export(path: Path, service: str | None) -> list[ExportedTable]:
    records = _records(path)
    if not records.rows:
        raise InputError(path, None, "the export has no rows")
    tables: dict[tuple[str, tuple[str, ...]], list[tuple[int | None, Row]]] = defaultdict(list)
    for index, given in enumerate(records.rows):
        row = {name.lower(): _text(value) for name, value in given.items()}
        # pandas writes whole numbers with a point in a column that has nulls.
        row |= {name: row[name].removesuffix(".0") for name in _NUMBERS if name in row}
        if lacking := next((name for name in _NEEDED if not row.get(name)), None):
            raise records.error(index, f"there is no {lacking}; `dagtest import --query SERVICE` prints what to export")
        own = service or row.get("service", "").lower() or _service_of(row)
        if own not in QUERIES:
            raise records.error(index, f"cannot tell which database this is; give --service ({', '.join(QUERIES)})")
        if not row.get("ordinal_position", "0").isdecimal() and row.get("is_hidden") != "YES":
            raise records.error(index, f"the ordinal_position {row['ordinal_position']!r} is not a number")
        levels = ("table_catalog",) * (own in ("bigquery", "snowflake")) + ("table_schema", "table_name")
        if row.get("is_hidden") != "YES" and not _is_system(row.get("table_schema", ""), own):
            line = records.lines[index] if records.lines else None
            tables[own, tuple(filter(None, map(row.get, levels)))].append((line, row))
    return [
        ExportedTable(own, parts, sorted(rows, key=lambda pair: int(pair[1].get("ordinal_position", 0))))
        for (own, parts), rows in sorted(tables.items())
    ]


def _records(path: Path) -> Records:
    if path.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
        return read_csv(path, _HEADINGS)
    records = read_json(path)
    values = list(records.rows[0].values()) if len(records.rows) == 1 else []
    # DBeaver puts the rows under the text of the query.
    if len(values) == 1 and isinstance(values[0], list) and all(isinstance(row, dict) for row in values[0]):
        return Records(str(path), values[0])
    return records


def _text(value: object) -> str:
    text = "" if value is None else str(value).strip()
    return "" if text in ("NULL", "\\N") else text


def _service_of(row: Row) -> str | None:
    return next((service for heading, service in _TELLING_HEADINGS.items() if heading in row), None)


def _is_system(schema: str, service: str) -> bool:
    own = ("mysql", "performance_schema", "sys") if service == "mysql" else ("pg_catalog", "pg_internal")
    return schema.lower() in ("information_schema", *own)
