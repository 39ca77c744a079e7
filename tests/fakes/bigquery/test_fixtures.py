"""Fixture files, and what a task is told about data that nobody supplied."""

from contextlib import ExitStack, closing
from datetime import date, datetime, timezone

import pytest
from support.repos import write

from dagtest.fakes import Fakes
from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.model.errors import InputError, UsageError

SCHEMA = '[{"name": "id", "type": "INT64"}]'


@pytest.fixture
def supplied(tmp_path):
    def start(files):
        write(tmp_path / "bigquery/p/d", files)
        return stack.enter_context(closing(Fakes(tmp_path)))

    with ExitStack() as stack:
        yield start


def test_reset_goes_back_to_the_files(supplied):
    bigquery = supplied({"t.csv": "id\n1\n"}).bigquery
    bigquery.query("INSERT d.t VALUES (2); CREATE TABLE d.u AS FROM d.t")
    bigquery.reset()
    assert (bigquery.tables(), bigquery.rows("d.t")) == (["p.d.t"], [{"id": 1}])


def test_sql_files_define_tables_views_and_routines_in_any_order(supplied):
    files = {
        "a_view.sql": "CREATE VIEW a_view AS SELECT d.twice(id) AS n FROM d.t",
        "t.sql": "CREATE TABLE t (id FLOAT64)",
        "t.csv": "id\n1\n",
        "twice.sql": "CREATE FUNCTION d.twice(x FLOAT64) AS (x * 2)",
    }
    assert repr(supplied(files).bigquery.rows("d.a_view")) == "[{'n': 2.0}]"


def test_a_broken_sql_file_is_named(supplied):
    with pytest.raises(InputError, match=r"v\.sql:2: Unrecognized name: x"):
        supplied({"v.sql": "CREATE VIEW v AS\nSELECT x"}).bigquery.tables()


@pytest.mark.parametrize("ddl", [{}, {"t.sql": "CREATE TABLE t (id INT64) PARTITION BY _PARTITIONDATE"}])
def test_a_partition_column_says_when_rows_were_ingested(supplied, ddl):
    bigquery = supplied({"t.csv": "id,_PARTITIONDATE\n1,2024-01-01\n2,2024-01-02\n"} | ddl).bigquery
    assert bigquery.query("SELECT * FROM d.t WHERE _PARTITIONTIME = '2024-01-02'") == [{"id": 2}]


def test_load_keeps_a_declared_schema_and_replaces_a_guessed_one(supplied):
    bigquery = supplied({"declared.schema.json": SCHEMA, "guessed.csv": "id\n1\n"}).bigquery
    bigquery.load("d.guessed", [{"name": "a"}])
    assert bigquery.rows("d.guessed") == [{"name": "a"}]
    with pytest.raises(InputError, match="name"):
        bigquery.load("d.declared", [{"name": "a"}])
    with pytest.raises(UsageError, match=r"did you mean 'p\.d\.guessed'"):
        bigquery.rows("d.gessed")


@pytest.mark.parametrize("schema", [{"t.schema.json": SCHEMA}, {"t.sql": "CREATE TABLE t (id INT64)"}])
def test_generated_rows_are_noted(supplied, schema):
    fakes = supplied(schema | {"v.sql": "CREATE VIEW v AS FROM d.t"})
    fakes.stage.generate_rows = lambda uri, columns: [{columns[0].name: len(uri)}]
    with fakes.task() as activity:
        assert fakes.bigquery.query("FROM d.t") == [{"id": len("bigquery://p.d.t")}]
    assert "generated" in activity.notes[0]


def test_the_clock_is_the_stages(supplied):
    fakes = supplied({"t.csv": "id\n1\n"})
    fakes.stage.now = lambda: datetime(2020, 2, 29, 23, 30, tzinfo=timezone.utc)
    assert fakes.bigquery.query("SELECT CURRENT_DATE('Europe/Oslo') AS day") == [{"day": date(2020, 3, 1)}]


@pytest.mark.parametrize(
    ("sql", "remedy"),
    [
        ("SELECT * FROM d.other", "fixtures/bigquery/p/d/other.csv"),
        ("INSERT q.e.other VALUES (1)", "fixtures/bigquery/q/e/other.csv"),
        ("SELECT d.f(1)", "fixtures/bigquery/p/d/f.sql"),
        ("CALL d.run()", "fixtures/bigquery/p/d/run.sql"),
        ("DROP TABLE d.t; SELECT * FROM d.t", None),
        ("SELECT nme FROM d.t", None),
    ],
)
def test_only_what_may_exist_in_production_is_a_gap(fakes, sql, remedy):
    with fakes.task() as activity, pytest.raises(BigQueryError):
        fakes.bigquery.query(sql)
    assert [str(gap).endswith(remedy) for gap in activity.gaps] == ([True] if remedy else [])


def test_touches_count_rows(fakes):
    with fakes.task() as activity:
        fakes.bigquery.query("""
            MERGE d.t USING UNNEST([1, 2, 8]) AS n ON id = n
            WHEN MATCHED AND n = 1 THEN DELETE
            WHEN MATCHED THEN UPDATE SET name = 'x'
            WHEN NOT MATCHED THEN INSERT (id) VALUES (n)""")
    (touch,) = activity.touches
    assert (touch.mode, touch.rows, touch.added, touch.changed, touch.removed) == ("modify", 3, 1, 1, 1)


def test_a_geography_column_only_stops_queries_that_use_it(fakes):
    fakes.bigquery.load("d.g", [{"id": 1, "place": "POINT(1 2)"}], schema="id:INT64,place:GEOGRAPHY")
    assert fakes.bigquery.query("SELECT id FROM d.g") == [{"id": 1}]
    with pytest.raises(BigQueryError, match="GEOGRAPHY values are not supported"):
        fakes.bigquery.query("SELECT * FROM d.g")


def test_a_table_past_the_limit_is_a_gap(fakes, monkeypatch):
    monkeypatch.setattr("dagtest.fakes.bigquery.storage.warehouse.MAX_CELLS", 10)
    with fakes.task() as activity, pytest.raises(BigQueryError):
        fakes.bigquery.query("INSERT d.t FROM d.t")
    assert "more than the limit of 10 cells" in str(activity.gaps[0])
    assert len(fakes.bigquery.rows("d.t")) == 3
