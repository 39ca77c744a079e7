"""What a run leaves in the tables, and what running it again does."""

from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("duckdb"), reason="needs the fake Postgres and its provider")

SQL = """
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
sql = lambda name, text: SQLExecuteQueryOperator(task_id=name, conn_id="postgres_default", sql=text)
create = sql("create", "CREATE TABLE IF NOT EXISTS sales (id SERIAL, day DATE, at TIMESTAMPTZ DEFAULT now())")
"""
INSERT = "sql('insert', \"INSERT INTO sales (day) VALUES ('{{ ds }}')\")"
COPY = "sql('copy', ['DROP TABLE IF EXISTS latest', 'CREATE TABLE latest AS SELECT * FROM sales'])"
POD = "type('KubernetesPodOperator', (BaseOperator,), {})(task_id='pod', map_index_template=%r)"
MULTIPLIED = ("insert", "it is not idempotent: running it again takes postgres://public.sales from 1 to 2 rows")


@pytest.mark.parametrize(
    ("tasks", "faults"),
    [
        ([INSERT], [MULTIPLIED]),
        ([INSERT, COPY], [MULTIPLIED]),
        (["sql('clear', 'DELETE FROM sales')", INSERT], []),
        ([INSERT, "sql('drop', 'DROP TABLE sales')"], []),
        ([INSERT, POD % "empties sales"], []),
        ([INSERT, POD % "says hello"], [MULTIPLIED]),
    ],
)
def test_rows_that_multiply(bench, tasks, faults):
    run = bench.run(f"{SQL}chain(create, {', '.join(tasks)})", twice=True)
    assert [(fault.task, fault.message) for fault in run.probes[0].faults] == faults


def test_a_task_that_fails_the_second_time(bench):
    (fault,) = bench.run(f"{SQL}sql('again', 'CREATE TABLE once (n INT)')", twice=True).probes[0].faults
    assert (fault.task, fault.location.line) == ("again", 4)
    assert "already exists" in fault.message


def test_a_task_alone_that_needs_an_upstream_table(bench):
    (result,) = bench.run(f"{SQL}create >> {INSERT}", tasks=["insert"]).tasks
    assert (result.state, result.missing) == ("not_run", ["postgres://public.sales"])
    assert result.remedy.endswith(", or use --with-upstream")


@pytest.mark.parametrize(
    ("before", "state"), [("create", "not_run"), (f"create, {INSERT}, sql('clear', 'DELETE FROM sales')", "failed")]
)
def test_a_check_of_a_table_that_is_empty(bench, before, state):
    check = "SQLCheckOperator(task_id='check', conn_id='postgres_default', sql='SELECT COUNT(*) FROM sales')"
    imports = "from airflow.providers.common.sql.operators.sql import SQLCheckOperator"
    assert bench.run(f"{SQL}{imports}\nchain({before}, {check})").tasks[-1].state == state


def test_samples_and_shown_tables_hold_the_runs_date(bench):
    run = bench.run(f"{SQL}sql('today', 'CREATE TABLE t AS SELECT CURRENT_DATE AS d')", date="2024-02-29", show=["t"])
    assert [sample.uri for sample in run.samples] == ["postgres://public.sales", "postgres://public.t"]
    assert [(table.columns, str(table.rows[0][0]), table.total) for table in run.shown] == [(["d"], "2024-02-29", 1)]
