import json

import pytest
from support.cli import invoke
from support.repos import commit_all, git, write

from dagtest.api.data_diffs import run_diffs
from dagtest.model.runs import DagRun, TableSample, TaskResult
from dagtest.report.data_diffs import headline, table_lines

ROWS = [[1, "a", 1.5], [2, "a", 2.5], [3, "b", 0.3]]


def run_of(rows, columns="id shop total", state="success", uri="t", total=None):
    written = [] if rows is None else [TableSample(uri, columns.split(), rows, total or len(rows))]
    return DagRun(dag="d", env="default", path="d.py", tasks=[TaskResult(task="load", state=state)], written=written)


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (run_of([[3, "b", 0.1 + 0.2], *ROWS[:2]]), "the same 3 rows"),
        (run_of([*ROWS[:2], [3, "b", None]]), "1 row changed in total (3 rows)"),
        (run_of([[1, "c", 1.5], [4, "b", 1.0]]), "1 row changed in shop; 1 row added; 2 rows removed (3 → 2 rows)"),
        (run_of([*ROWS, ROWS[0]]), "1 row added (3 → 4 rows)"),
        (run_of(ROWS, "id shop sum"), "gains sum; loses total (3 rows)"),
        (run_of(None), "no longer written"),
        (run_of(None, state="not_run"), "not compared"),
        (run_of(ROWS[:2], total=3), "not compared"),
    ],
)
def test_a_table_is_compared(after, words):
    assert [headline(diff) for diff in run_diffs(run_of(ROWS), after)] == [words]


def test_a_changed_row_is_shown_as_it_was_and_as_it_is():
    (diff,) = run_diffs(run_of(ROWS), run_of([*ROWS[:2], [3, "b", None]]))
    assert table_lines(diff) == ["   id  shop  total", "-  3   b     0.3", "+  3   b     NULL"]


def test_empty_tables_prove_nothing():
    assert [diff.outcome for diff in run_diffs(run_of([]), run_of([]))] == ["not_compared"]


def test_what_differs_between_two_runs_of_one_commit_is_left_out():
    (diff,) = run_diffs(*(run_of([[1, at]], "id loaded_at") for at in range(3)))
    assert (diff.outcome, diff.notes) == ("same", ["left out, as they differ in each run: loaded_at"])
    assert {diff.outcome for diff in run_diffs(*(run_of(ROWS, uri=f"tmp_{n}") for n in range(3)))} == {"not_compared"}


TOTALS = """
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
with DAG("totals", schedule=None):
    SQLExecuteQueryOperator(task_id="build", conn_id="postgres_default", sql="totals.sql")
"""
LAZY = """
from airflow import DAG
from airflow.decorators import task
with DAG("{0}", schedule=None):
    @task
    def work():
        import {0}_steps
    work()
"""
SQL = "CREATE TABLE totals AS SELECT shop, SUM(amount) AS total, random() AS salt FROM orders GROUP BY shop"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    files = {
        "dags/totals.py": TOTALS,
        "dags/totals.sql": SQL,
        "fixtures/postgres/public/orders.csv": "shop,amount\noslo,10\noslo,-3\nbergen,5\n",
        "dags/lazy.py": LAZY.format("lazy"),
        "dags/lazy_steps.py": "import shared",
        "dags/old.py": LAZY.format("old"),
        "dags/old_steps.py": "import shared\n1 / 0",
        "dags/shared.py": "",
    }
    commit_all(write(tmp_path, files))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_change_of_sql_shows_its_rows_and_a_refactoring_shows_none(repo):
    write(repo, {"dags/totals.sql": SQL.replace("GROUP", "WHERE amount > 0 GROUP")})
    code, summary = invoke("run", "--since", "main", "--format", "markdown")
    assert (code, "1 row changed in total" in summary, "bergen" in summary) == (0, True, False)
    assert [line.split()[:3] for line in summary.splitlines() if "oslo" in line] == [
        ["-", "oslo", "7"],
        ["+", "oslo", "10"],
    ]

    git(repo, "mv", "dags/totals.py", "dags/shop_totals.py")
    write(repo, {"dags/totals.sql": SQL.replace("BY shop", "BY 1 ORDER BY 2")})
    assert "No data changes in the 1 table or object compared." in invoke("run", "--since", "main")[1]


def test_only_affected_dags_run_and_only_new_failures_count(repo):
    write(repo, {"README.md": "words"})
    assert invoke("run", "--since", "main") == (0, "nothing to check: no DAG file is affected\n")
    write(repo, {"dags/shared.py": "import sys\nassert 'lazy_steps' not in sys.modules"})
    code, output = invoke("run", "--since", "main", "--format", "json")
    report = json.loads(output)
    assert (code, [run["dag"] for run in report["runs"]]) == (1, ["lazy", "old"])
    assert [finding["dag"] for finding in report["findings"]] == ["lazy"]


def test_new_test_data_that_breaks_a_task_is_no_old_fault(repo):
    invoke("run", "--update-baseline")
    assert invoke("run")[0] == 0
    write(repo, {"fixtures/postgres/public/orders.csv": "shop,price\noslo,10\n"})
    code, output = invoke("run", "--since", "main", "--format", "json")
    assert (code, [finding["dag"] for finding in json.loads(output)["findings"]]) == (1, ["totals"])
