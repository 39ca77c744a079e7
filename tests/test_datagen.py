from datetime import date, datetime, timedelta, timezone
from random import Random
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from support.fuzz_faults import SCHEMAS

from dagtest import strategies
from dagtest.datagen.calendar import awkward_dates, run_days
from dagtest.datagen.fuzz.examples import dated, examples
from dagtest.datagen.fuzz.inputs import Inputs, InputTable
from dagtest.datagen.ordinary import ordinary_rows
from dagtest.model.errors import UsageError
from dagtest.repo.fixtures.schema import to_columns
from dagtest.repo.fixtures.tables import coerce_rows

VISITS = SCHEMAS["visits"]
COLUMNS = {name: to_columns(schema) for name, schema in SCHEMAS.items()}
START = datetime(2024, 1, 10, tzinfo=timezone.utc)
OSLO = ZoneInfo("Europe/Oslo")
QUICK = settings(max_examples=30)


def occurs(strategy, condition):
    search = settings(max_examples=1000, phases=[Phase.generate])
    return condition(find(strategy, condition, settings=search, random=Random(0)))


@pytest.mark.parametrize(
    "condition",
    [
        lambda rows: rows == [],
        lambda rows: any(row["page"] is None for row in rows),
        lambda rows: len(rows) > 1 and rows[0] == rows[1],
        lambda rows: any(not (row["page"] or "").isascii() for row in rows),
        lambda rows: any(row["views"] == 2**63 - 1 for row in rows),
        lambda rows: any(len(row["tags"]) > 1 and row["device"] and row["device"]["os"] for row in rows),
    ],
    ids=["empty", "null", "duplicate", "non-ascii", "extreme", "nested"],
)
def test_rows_hold_each_kind_of_trouble(condition):
    assert occurs(strategies.rows(VISITS), condition)


@QUICK
@given(strategies.rows(VISITS, min_size=2, max_size=4, unique_by="id", nulls=False, columns={"page": st.just("p")}))
def test_rows_fit_their_schema_and_options(rows):
    assert coerce_rows(rows, VISITS)[1] == rows
    assert 2 <= len({row["id"] for row in rows}) == len(rows) <= 4
    assert all(row["page"] == "p" and None not in row.values() for row in rows)


def test_keys_meet_across_tables():
    ids = {"id": st.integers(10**6, 10**9)}
    drawn = strategies.tables({"users": {"id": "INT64"}, "orders": {"user_id": "INT64"}}, columns=ids)
    assert occurs(drawn, lambda both: {row["id"] for row in both["users"]} & {row["user_id"] for row in both["orders"]})


def test_a_misspelt_column_is_refused():
    with pytest.raises(UsageError, match="did you mean 'page'"):
        strategies.rows(VISITS, unique_by="pgae")


def test_awkward_dates():
    found = awkward_dates(date(2025, 1, 1), date(2028, 12, 31), OSLO)
    assert found[0] == date(2028, 2, 29)
    assert {date(2025, 12, 31), date(2025, 3, 30), date(2025, 10, 26), date(2025, 4, 30)} <= set(found)
    assert datetime(2025, 3, 30, 1, tzinfo=timezone.utc) in found


@QUICK
@given(st.data())
def test_run_dates_keep_to_the_life_of_the_dag(data):
    dag = SimpleNamespace(start_date=datetime(2021, 3, 1), end_date=datetime(2021, 6, 1), timezone=OSLO)
    assert "2021-03-01" < data.draw(strategies.run_dates(dag)).isoformat() < "2021-06-01"


def test_the_run_days_of_an_old_dag_begin_on_a_fixed_date():
    assert run_days(SimpleNamespace(start_date=datetime(2015, 1, 1), end_date=None))[0] == date(2024, 1, 1)


def test_run_dates_without_a_dag():
    assert occurs(strategies.run_dates(), lambda day: (day.month, day.day) == (2, 29))


def test_ordinary_rows_join_and_lie_in_the_interval():
    visits, pages = (ordinary_rows(START, START + timedelta(days=1), columns) for columns in COLUMNS.values())
    assert [row["id"] for row in visits] == [row["id"] for row in pages] == [1, 2, 3]
    assert all(row["day"] == START.date() and row["views"] and None not in row.values() for row in visits)


INPUTS = Inputs({"visits": InputTable(COLUMNS["visits"]), "pages": InputTable(COLUMNS["pages"], key=("id",))})
FUZZED = examples(INPUTS).map(lambda example: dated(example, INPUTS, START))


@QUICK
@given(FUZZED)
def test_fuzzed_rows_fit_their_schema_and_key(tables):
    assert len(coerce_rows(tables["visits"], VISITS)[1]) == len(tables["visits"])
    assert len({row["id"] for row in tables["pages"]}) == len(tables["pages"])
