"""Hypothesis strategies for the rows of a table and the dates of a DAG's runs."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta, timezone
from os import PathLike
from pathlib import Path
from typing import Any

from hypothesis import strategies as st

from dagtest.datagen.calendar import awkward_dates, plain_day, run_days
from dagtest.datagen.odd_values import EXTREME, ODD
from dagtest.datagen.ordinary import ROWS, is_key, ordinary_single
from dagtest.datagen.rows import Row, RowGenerator
from dagtest.model.errors import UsageError
from dagtest.model.suggest import with_suggestion
from dagtest.model.tables import Column
from dagtest.repo.fixtures.schema import read_schema, to_columns

__all__ = ["rows", "run_dates", "tables"]

_NULL_PERCENT = 15
_MOMENT = datetime(2024, 5, 15, 12, tzinfo=timezone.utc)
_MOMENTS = st.datetimes(_MOMENT.replace(tzinfo=None) - timedelta(days=800), _MOMENT.replace(tzinfo=None))
_DECIMALS = st.decimals(-(10**4), 10**4, places=2)
_ANY: dict[str, st.SearchStrategy[Any]] = {
    "STRING": st.text(st.characters(min_codepoint=32, codec="utf-8"), max_size=12),
    "BYTES": st.binary(max_size=12),
    "INTEGER": st.integers(-(10**6), 10**6),
    "FLOAT": st.floats(-1e6, 1e6).map(lambda number: round(number, 6)),
    "NUMERIC": _DECIMALS,
    "BIGNUMERIC": _DECIMALS,
    "DATE": _MOMENTS.map(datetime.date),
    "DATETIME": _MOMENTS,
    "TIMESTAMP": _MOMENTS.map(lambda moment: moment.replace(tzinfo=timezone.utc)),
    "TIME": st.times().map(lambda moment: moment.replace(fold=0)),
}


def rows(
    schema: Any,
    *,
    min_size: int = 0,
    max_size: int = 8,
    unique_by: str | tuple[str, ...] = (),
    columns: Mapping[str, st.SearchStrategy[Any]] | None = None,
    nulls: bool = True,
    extremes: bool = True,
) -> st.SearchStrategy[list[Row]]:
    """Rows with NULLs, duplicates, non-ASCII text and, if `extremes`, the ends of each type's range.

    `schema` is the path of a schema file, `{name: type}`, or a fake's `columns(table)`. `columns` gives some columns a
    strategy of your own, which alone decides on their NULLs.
    """
    fields, keys = _columns(schema), (unique_by,) if isinstance(unique_by, str) else unique_by
    _refuse_unknown([*keys, *(columns or {})], fields)
    one = tables({"": fields}, min_size=min_size, max_size=max_size, columns=columns, nulls=nulls, extremes=extremes)
    found = one.map(lambda drawn: drawn[""])
    if not keys:
        return found
    unique = found.map(lambda drawn: list({repr([row[key] for key in keys]): row for row in drawn}.values()))
    return unique.filter(lambda drawn: len(drawn) >= min_size)


def tables(
    schemas: Mapping[str, Any],
    *,
    min_size: int = 0,
    max_size: int = 8,
    columns: Mapping[str, st.SearchStrategy[Any]] | None = None,
    nulls: bool = True,
    extremes: bool = True,
) -> st.SearchStrategy[dict[str, list[Row]]]:
    """Rows for several tables, by name. Columns of one name, and keys such as `id` and `user_id`, often meet."""
    fields, own = {name: _columns(schema) for name, schema in schemas.items()}, dict(columns or {})
    _refuse_unknown(list(own), [column for each in fields.values() for column in each])

    @st.composite
    def generate(draw: st.DrawFn) -> dict[str, list[Row]]:
        def below(limit: int) -> int:
            return draw(st.sampled_from(range(limit)))

        def scalar(column: Column) -> Any:
            return draw(own[column.name] if column.name in own else _values(column, extremes))

        generator = RowGenerator(below, scalar, _NULL_PERCENT if nulls else 0, own.keys())
        return {name: generator.rows(each, min_size, max_size) for name, each in fields.items()}

    return generate()


def run_dates(dag: Any = None) -> st.SearchStrategy[date]:
    """Dates for `run(date=...)`: leap days, the ends of months and years, changes of the clocks, and ordinary days.

    Given one of `dags`, they keep to its start and end dates and its time zone. A change of the clocks also comes as a
    datetime.
    """
    from zoneinfo import ZoneInfo

    real = getattr(dag, "airflow", dag)
    first, last = run_days(real) if real else (date(2024, 1, 1), date(2028, 12, 31))
    zones = [real.timezone] if real else [ZoneInfo("Europe/Oslo"), ZoneInfo("America/New_York")]
    awkward = [each for zone in zones for each in awkward_dates(first, last, zone)]
    return st.sampled_from([plain_day(first, last), *dict.fromkeys(awkward)]) | st.dates(first, last)


def _values(column: Column, extremes: bool) -> st.SearchStrategy[Any]:
    values = st.sampled_from([ordinary_single(column, number, _MOMENT) for number in range(ROWS)])
    if column.type in ODD:
        ends = EXTREME.get(column.type, []) if extremes else []
        values |= st.sampled_from(ODD[column.type] + ends)
    if column.type in _ANY and not is_key(column):
        values |= _ANY[column.type]
    return values


def _columns(schema: Any) -> list[Column]:
    is_path = isinstance(schema, PathLike) or (isinstance(schema, str) and ":" not in schema)
    return read_schema(Path(schema)) if is_path else to_columns(schema)


def _refuse_unknown(names: list[str], columns: list[Column]) -> None:
    known = [column.name for column in columns]
    for name in names:
        if name not in known:
            raise UsageError(with_suggestion(f"the schema has no column {name!r}", name, known))
