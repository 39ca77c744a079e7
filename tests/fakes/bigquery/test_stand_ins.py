"""Tables and objects that nobody supplied."""

import json
from contextlib import closing

import pytest
from support import repos

from dagtest.fakes import Fakes
from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.model.findings import Location
from dagtest.model.settings import Settings
from dagtest.model.sql import TableShape
from dagtest.model.tables import Column

FIELDS = [{"name": "id", "type": "INT64"}, {"name": "amount", "type": "NUMERIC"}]
STARTER = [{"name": "seen", "type": "STRING", "description": "guessed by dagtest"}]


@pytest.fixture
def fakes(tmp_path):
    files = {"schemas/orders.json": FIELDS, "fixtures/bigquery/p/d/saved.schema.json": STARTER}
    repos.write(tmp_path, {name: json.dumps(fields) for name, fields in files.items()})
    with closing(Fakes(tmp_path / "fixtures")) as fakes:
        fakes.stage.settings, fakes.stage.may_assume = Settings(root=str(tmp_path), schemas=["schemas"]), True
        yield fakes


@pytest.mark.parametrize(
    "script",
    [
        "SELECT a FROM p.d.t; SELECT SUM(b) FROM p.d.t WHERE c > CURRENT_TIMESTAMP()",
        "INSERT p.d.t VALUES (1, 'a'); INSERT p.d.t SELECT *, 1 FROM p.d.orders; DELETE p.d.t WHERE day = '2024-01-01'",
        "MERGE p.d.t t USING p.d.orders o ON t.k = o.id WHEN MATCHED THEN UPDATE SET total = total + o.amount",
        "CREATE TABLE p.d.copy AS SELECT * FROM p.d.t; SELECT x FROM p.d.copy",
        "DECLARE n DEFAULT (SELECT MAX(t.item.price) FROM p.d.t t); SELECT tag.name FROM p.d.t, UNNEST(tags) tag",
    ],
)
def test_sql_runs_on_a_guessed_table(fakes, script):
    with fakes.task() as activity:
        fakes.bigquery.query(script)
    assert "bigquery://p.d.t" in activity.assumed
    assert "bigquery://p.d.orders" not in activity.assumed


@pytest.mark.parametrize(("column", "causes"), [("amuont", []), ("legacy_fee", ["unconfirmed"])])
def test_a_real_schema_refuses_a_column_that_it_lacks(fakes, column, causes):
    with fakes.task() as activity, pytest.raises(BigQueryError, match=f"Unrecognized name: {column}"):
        fakes.bigquery.query(f"SELECT {column} FROM p.d.orders")
    assert ([gap.cause for gap in activity.gaps], activity.assumed) == (causes, {})


def test_another_dags_table_is_a_real_schema(fakes):
    fakes.stage.shapes = [TableShape("bigquery://p.d.t", Location("a.py", 1), (Column("gross", "INTEGER"),))]
    with fakes.task(), pytest.raises(BigQueryError, match="Unrecognized name: revenue"):
        fakes.bigquery.query("SELECT revenue FROM p.d.t")


def test_a_saved_starter_stays_a_guess(fakes):
    with fakes.task() as activity:
        fakes.bigquery.query("SELECT other FROM p.d.saved WHERE seen < CURRENT_DATE()")
    assert list(activity.assumed) == ["bigquery://p.d.saved"]


@pytest.mark.parametrize(
    ("may_assume", "before"), [(False, ""), (True, "CREATE TABLE p.d.t (a INT64); DROP TABLE p.d.t;")]
)
def test_nothing_is_guessed_in_a_written_test_or_after_a_drop(fakes, may_assume, before):
    fakes.stage.may_assume = may_assume
    with fakes.task(), pytest.raises(BigQueryError, match="Not found"):
        fakes.bigquery.query(f"{before} SELECT a FROM p.d.t")


def test_an_absent_object_is_empty_only_for_a_load_with_a_schema(fakes):
    load = "LOAD DATA INTO p.d.t {} FROM FILES (format = 'CSV', uris = ['gs://lake/a.csv'])"
    with fakes.task(), pytest.raises(BigQueryError, match="Not found: URI"):
        fakes.bigquery.query(load.format(""))
    with fakes.task() as activity:
        fakes.bigquery.query(load.format("(a INT64)"))
    assert (list(activity.assumed), fakes.bigquery.rows("p.d.t")) == (["gs://lake/a.csv"], [])


@pytest.mark.parametrize(
    "columns", ["", "WITH PARTITION COLUMNS", "(a INT64) WITH PARTITION COLUMNS", "WITH PARTITION COLUMNS (dt DATE)"]
)
def test_an_external_table_over_no_files_is_empty(fakes, columns):
    prefix = ", hive_partition_uri_prefix = 'gs://lake/t/'" * bool(columns)
    options = f"OPTIONS (format = 'JSON', uris = ['gs://lake/t/*.jsonl.gz']{prefix})"
    with fakes.task() as activity:
        fakes.bigquery.query(f"CREATE EXTERNAL TABLE p.d.t {columns} {options}")
        assert fakes.bigquery.query("SELECT a FROM p.d.t WHERE dt = '2024-01-01'") == []
    assert "bigquery://p.d.t" in activity.assumed
