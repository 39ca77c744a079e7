"""Which tables may be generated, and one example of their rows."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from random import Random
from typing import Any

from msgspec import Struct

from dagtest.datagen.odd_values import ODD
from dagtest.datagen.ordinary import ROWS, is_key, ordinary_single
from dagtest.datagen.rows import Generator, Row
from dagtest.fakes import Fakes
from dagtest.model.errors import UsageError
from dagtest.model.runs import DagRun
from dagtest.model.tables import Column
from dagtest.repo.fixtures.records import MAX_FILE_BYTES
from dagtest.repo.fixtures.tables import DATABASES, ddl_files, find_tables
from dagtest.repo.text import read_text

Tables = dict[str, list[Row]]
"""Rows by the table's URI."""

_MAX_ROWS = 10
_NUMBERS = ("INTEGER", "FLOAT", "NUMERIC", "BIGNUMERIC")
_HOURS_FROM_START = (0, 0, 0, 0, 1, 12, -1, -24, 24)
_ODD_SHARES, _ODD_SHARE_OF_NUMBERS, _HINTED_SHARE = (0, 0.2, 0.6), 0.5, 0.75
_NULL_PERCENTS = (0, 0, 10, 30)
_LEAST_ROWS = (0, 3, 6, 6)
_LITERAL = r"""'[^'\\\n]*'|"[^"\\\n]*"|-?\d{1,9}\b"""
_COMPARISON = re.compile(
    rf"(\w+)[`\"]?\s*(?:[<>!]?=|<>|[<>]|\bLIKE\b|\bIN\s*\()\s*((?:(?:{_LITERAL})\s*,?\s*){{1,20}})", re.IGNORECASE
)


class Inputs(Struct):
    schemas: dict[str, list[Column]] = {}
    undeclared: list[str] = []
    """The tables whose schema is only inferred, so that nothing says what they may hold."""
    hints: dict[tuple[str, str], list[Any]] = {}
    """By a column's name and type: values that the SQL compares it with, or that the fixtures hold."""

    def generate(self, seed: str, moment: datetime) -> Tables:
        """Dates gather around the moment. The same seed gives the same rows around any other."""
        random = Random(seed)
        # Each example is odd in only some types, or an odd row would seldom get past the filters on the others.
        odd_shares = {name: random.choice(_ODD_SHARES) for name in ODD} | dict.fromkeys(_NUMBERS, _ODD_SHARE_OF_NUMBERS)
        null_percent = random.choice(_NULL_PERCENTS)

        def scalar(column: Column) -> Any:
            hints = self.hints.get((column.name.casefold(), column.type))
            if hints and random.random() < _HINTED_SHARE:
                return random.choice(hints)
            # Keys are odd less often, so that joins still meet.
            if random.random() < odd_shares.get(column.type, 0) / (3 if is_key(column) else 1):
                return random.choice(ODD[column.type])
            shift = timedelta(hours=random.choice(_HOURS_FROM_START))
            return ordinary_single(column, random.randrange(ROWS), moment + shift)

        generator = Generator(random.randrange, scalar, null_percent)
        least = random.choice(_LEAST_ROWS)
        return {uri: generator.rows(columns, least, _MAX_ROWS) for uri, columns in self.schemas.items()}


def find_inputs(runs: Sequence[DagRun], generated: Sequence[str], fakes: Fakes) -> Inputs:
    """The tables of fixtures/ that these runs read, merged into or had generated. The fakes must be freshly reset."""
    tasks = [task for run in runs for _, task in run.named_tasks()]
    used = (touch.uri for task in tasks for touch in task.touches if touch.mode in ("read", "modify"))
    inputs = Inputs()
    for uri in sorted({*used, *generated}):
        service, _, name = uri.partition("://")
        if service not in DATABASES or name not in getattr(fakes, service).tables():
            continue
        if not _is_declared(fakes, service, name):
            inputs.undeclared.append(uri)
            continue
        inputs.schemas[uri], rows = fakes.table(uri)
        for column in inputs.schemas[uri]:
            if column.type == "STRING" and column.mode != "REPEATED":
                held = dict.fromkeys(row[column.name] for row in rows if row[column.name] is not None)
                inputs.hints.setdefault((column.name.casefold(), "STRING"), []).extend(list(held)[:ROWS])
    for name, literal in dict.fromkeys(_comparisons("\n".join(sql for task in tasks for sql in task.sql))):
        for column_type, values in _readings(literal).items():
            inputs.hints.setdefault((name, column_type), []).extend(values)
    return inputs


def load_tables(fakes: Fakes, tables: Tables) -> bool:
    """Tell whether the tables' constraints allow these rows."""
    try:
        for uri, rows in tables.items():
            getattr(fakes, uri.partition("://")[0]).load(uri, rows)
    except UsageError:
        return False
    return True


def allowed_rows(fakes: Fakes, tables: Tables) -> Tables:
    """Leave out the rows that a key, a length or a check refuses, as production could not hold them either."""
    return {uri: _allowed(fakes, uri, rows) for uri, rows in tables.items()}


def _allowed(fakes: Fakes, uri: str, rows: list[Row]) -> list[Row]:
    if load_tables(fakes, {uri: rows}):
        return rows
    kept: list[Row] = []
    for row in rows:
        shortened = {name: value[:1] if isinstance(value, str) else value for name, value in row.items()}
        for candidate in (row, shortened):
            if load_tables(fakes, {uri: [*kept, candidate]}):
                kept.append(candidate)
                break
    return kept


def _is_declared(fakes: Fakes, service: Any, name: str) -> bool:
    fixtures = {key.casefold(): table for key, table in find_tables(fakes.fixtures, service).items()}
    if (fixture := fixtures.get(name.casefold())) and fixture.schema_path:
        return True
    table = re.escape(name.rpartition(".")[2])
    definition = re.compile(rf"\bTABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?[\w`\".-]*?\b{table}\b", re.IGNORECASE)
    return any(definition.search(read_text(path, MAX_FILE_BYTES)) for _, path in ddl_files(fakes.fixtures, service))


def _comparisons(sql: str) -> Iterator[tuple[str, str]]:
    """Rows that no filter lets through would test nothing. This needs no parser, as a wrong guess does no harm."""
    for name, literals in _COMPARISON.findall(sql):
        yield from ((name.casefold(), literal) for literal in re.findall(_LITERAL, literals))


def _readings(literal: str) -> dict[str, list[Any]]:
    if literal[0] in "'\"":
        return {"STRING": [literal[1:-1].replace("%", "")]}
    around = [int(literal) + step for step in (0, 1, -1)]
    return {"INTEGER": around, "FLOAT": list(map(float, around)), "NUMERIC": around}
