"""The Hypothesis strategy behind --fuzz.

Each example costs a whole dry run. So a cell is one choice from a short list, which Hypothesis shrinks in few tries,
and the list is weighted so that most rows get past the DAG's filters and joins.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle, islice
from typing import Any

from hypothesis import strategies as st

from dagtest.datagen.fuzz.inputs import Hints, Inputs, InputTable, Tables
from dagtest.datagen.odd_values import ODD
from dagtest.datagen.ordinary import ROWS, is_key, ordinary_single
from dagtest.datagen.rows import Row
from dagtest.model.tables import Column

_MIN_ROWS, _MAX_ROWS, _MAX_ITEMS = 2, 10, 3
_MAX_CELLS = 2500
"""Hypothesis discards an example of many more choices."""
_HOURS_FROM_START = (0, 0, 0, 0, 0, 0, 1, 12, -1, -24, 24)
_NUMBERS = ("INTEGER", "FLOAT", "NUMERIC", "BIGNUMERIC")
_LEFT_OUT = object()


@dataclass(frozen=True)
class _Ordinary:
    """An ordinary value. If it is a date, it lies near the start of the run, which is chosen later."""

    column: Column
    number: int
    hours: int


def examples(inputs: Inputs) -> st.SearchStrategy[Tables]:
    """Rows for each table. `dated` makes them ready to load."""
    width = sum(len(table.columns) for table in inputs.tables.values())
    most = max(_MIN_ROWS, min(_MAX_ROWS, _MAX_CELLS // max(width, 1)))
    rows = {uri: _rows(table.columns, inputs.hints, most) for uri, table in inputs.tables.items()}
    return st.fixed_dictionaries(rows)


def dated(example: Tables, inputs: Inputs, start: datetime) -> Tables:
    """The example's rows for a run that starts at this moment."""
    return {uri: _unique(_at(rows, start), inputs.tables[uri]) for uri, rows in example.items()}


def _at(value: Any, start: datetime) -> Any:
    if isinstance(value, _Ordinary):
        return ordinary_single(value.column, value.number, start + timedelta(hours=value.hours))
    if isinstance(value, dict):
        return {name: _at(item, start) for name, item in value.items() if item is not _LEFT_OUT}
    return [_at(item, start) for item in value] if isinstance(value, list) else value


def _unique(rows: list[Row], table: InputTable) -> list[Row]:
    if not table.key:
        return rows
    return list({tuple(row[name] for name in table.key): row for row in rows}.values())


def _rows(columns: Sequence[Column], hints: Hints, most: int) -> st.SearchStrategy[list[Row]]:
    """Hypothesis is slow to delete an item of many choices, and quick to zero it. So a zeroed row is no row."""
    is_kept = st.sampled_from([False, *[True] * 7])
    drawn = st.lists(st.tuples(is_kept, _record(columns, hints)), max_size=most)
    return drawn.map(lambda rows: [row for kept, row in rows if kept])


def _record(columns: Sequence[Column], hints: Hints) -> st.SearchStrategy[Row]:
    return st.fixed_dictionaries({column.name: _cell(column, hints) for column in columns})


def _cell(column: Column, hints: Hints) -> st.SearchStrategy[Any]:
    """The simplest choice leaves the column out, so that a shrunk row shows only the cells that matter."""
    is_record = column.type == "RECORD"
    values = [] if is_record else _values(column, hints)
    single = _record(column.fields, hints) if is_record else st.sampled_from(values)
    if column.mode == "REPEATED":
        items = st.lists(single.filter(lambda item: item is not None), max_size=_MAX_ITEMS)
        return items.map(lambda drawn: drawn or _LEFT_OUT)
    if column.mode == "REQUIRED":
        return single
    return st.just(_LEFT_OUT) | single if is_record else st.sampled_from([_LEFT_OUT, *values, None, None])


def _values(column: Column, hints: Hints) -> list[Any]:
    """The plainest come first. A value is listed as often as it should be drawn."""
    ordinary = [_Ordinary(column, index % ROWS, hours) for index, hours in enumerate(_HOURS_FROM_START)]
    odd = ODD.get(column.type, [])
    if hinted := hints.get((column.name.casefold(), column.type)):
        return [ordinary[0], *islice(cycle(hinted), max(len(hinted), 2 * (len(odd) + ROWS))), *ordinary[1:ROWS], *odd]
    # Keys are odd least often, so that joins still meet. Odd numbers break the most.
    repeats = 4 if is_key(column) else 1 if column.type in _NUMBERS else 2
    return [*(value for value in ordinary for _ in range(repeats)), *odd, *(odd if repeats == 1 else ())]
