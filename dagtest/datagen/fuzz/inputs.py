"""The tables that a DAG reads, and what is known about the rows that each may hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dagtest.datagen.ordinary import ROWS, is_key
from dagtest.datagen.rows import Row
from dagtest.fakes import Fakes
from dagtest.model.errors import UsageError
from dagtest.model.runs import DagRun
from dagtest.model.tables import Column

Tables = dict[str, list[Row]]
"""Rows by the table's URI."""
Hints = dict[tuple[str, str], list[Any]]
"""By a column's name and type: values that the SQL compares it with, or that the fixtures hold."""

_LITERAL = r"""'[^'\\\n]*'|"[^"\\\n]*"|-?\d{1,9}\b"""
_COMPARISON = re.compile(
    rf"(\w+)[`\"]?\s*(?:[<>!]?=|<>|[<>]|\bLIKE\b|\bIN\s*\()\s*((?:(?:{_LITERAL})\s*,?\s*){{1,20}})", re.IGNORECASE
)


class InputTable(Struct):
    columns: list[Column]
    key: tuple[str, ...] = ()
    """No two rows share these values. BigQuery and Redshift do not enforce a key, so loading would not tell."""
    is_inferred: bool = False


class Inputs(Struct):
    tables: dict[str, InputTable] = {}
    hints: Hints = {}


def find_inputs(runs: Sequence[DagRun], generated: Iterable[str], fakes: Fakes) -> Inputs:
    """The supplied tables that these runs read, merged into or had generated. The fakes must be freshly reset."""
    tasks = [task for run in runs for _, task in run.named_tasks()]
    used = (touch.uri for task in tasks for touch in task.touches if touch.mode in ("read", "modify"))
    tables: dict[str, InputTable] = {}
    hints: Hints = defaultdict(list)
    for uri in sorted({*used, *generated}):
        try:
            columns, rows = fakes.table(uri)
        except UsageError:
            continue  # It is an object, or a table that the run itself makes.
        tables[uri] = _describe(fakes, uri, columns, rows)
        for column in columns:
            if column.type == "STRING" and column.mode != "REPEATED":
                held = dict.fromkeys(row[column.name] for row in rows if row[column.name] is not None)
                hints[column.name.casefold(), "STRING"] += list(held)[:ROWS]
    for name, literal in dict.fromkeys(_comparisons("\n".join(sql for task in tasks for sql in task.sql))):
        for column_type, values in _readings(literal).items():
            hints[name, column_type] += values
    return Inputs(tables, dict(hints))


def load_tables(fakes: Fakes, inputs: Inputs, tables: Tables) -> Tables:
    """Load the rows that the tables' constraints allow, as production could hold no others. Return those."""
    return {uri: _load_allowed(fakes, uri, inputs.tables[uri], rows) for uri, rows in tables.items()}


def _load_allowed(fakes: Fakes, uri: str, table: InputTable, rows: list[Row]) -> list[Row]:
    database, name = fakes.database_of(uri)

    def loads(candidate: list[Row]) -> bool:
        try:
            database.load(name, candidate, schema=table.columns if table.is_inferred else None)
        except UsageError:
            return False
        return True

    if loads(rows):
        return rows
    kept: list[Row] = []
    for row in rows:
        shortened = {column: value[:1] if isinstance(value, str) else value for column, value in row.items()}
        if allowed := next((each for each in (row, shortened) if loads([*kept, each])), None):
            kept.append(allowed)
    loads(kept)
    return kept


def _describe(fakes: Fakes, uri: str, columns: list[Column], rows: list[Row]) -> InputTable:
    database, name = fakes.database_of(uri)
    is_inferred = hasattr(database, "is_guessed") and database.is_guessed(name)
    key = database.primary_key(name) if hasattr(database, "primary_key") else ()
    if is_inferred and not key:
        key = _apparent_key(columns, rows)
    folded = [part.casefold() for part in key]
    columns = [replace(each, mode="REQUIRED") if each.name.casefold() in folded else each for each in columns]
    return InputTable(columns, tuple(each.name for each in columns if each.name.casefold() in folded), is_inferred)


def _apparent_key(columns: list[Column], rows: list[Row]) -> tuple[str, ...]:
    """The first column that is named like a key, and is unique and never NULL in the fixture."""
    for column in columns:
        is_candidate = is_key(column) and column.mode != "REPEATED"
        if is_candidate and len({row[column.name] for row in rows} - {None}) == len(rows):
            return (column.name,)
    return ()


def _comparisons(sql: str) -> Iterator[tuple[str, str]]:
    """Rows that no filter lets through would test nothing. This needs no parser, as a wrong guess does no harm."""
    for name, literals in _COMPARISON.findall(sql):
        yield from ((name.casefold(), literal) for literal in re.findall(_LITERAL, literals))


def _readings(literal: str) -> dict[str, list[Any]]:
    if literal[0] in "'\"":
        return {"STRING": [literal[1:-1].replace("%", "")]}
    around = [int(literal) + step for step in (0, 1, -1)]
    return {"INTEGER": around, "FLOAT": list(map(float, around)), "NUMERIC": around}
