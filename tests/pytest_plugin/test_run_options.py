"""Backfills, Variables, probes and fuzzing, in a user's tests and cases."""

import pytest
from support.pytest_runs import run_pytest
from support.repos import write

DAGS = """
    from datetime import datetime
    from airflow import DAG
    from airflow.decorators import task
    from airflow.models import Variable
    from airflow.providers.postgres.hooks.postgres import PostgresHook

    with DAG("load", schedule="@daily", start_date=datetime(2024, 1, 1)):
        @task
        def append(ds=None):
            assert ds != "2024-03-09"
            PostgresHook("db").run(f"INSERT INTO days VALUES ('{ds}', 1)")
            Variable.set("count", str(int(Variable.get("count", default_var="0")) + 1))
            Variable.set("last", {"day": ds}, serialize_json=True)
        append()

    with DAG("report", schedule="@daily", start_date=datetime(2024, 1, 1)):
        task(task_id="share")(lambda: PostgresHook("db").get_records("SELECT 10 / n FROM days"))()

    with DAG("needy", schedule=None):
        task(task_id="read")(lambda: Variable.get("absent"))()
"""
TESTS = """
    import pytest
    from airflow.models import Variable
    from dagtest import TaskFailed, TaskNotRun, testing

    def test_fixtures_are_public(dags, postgres, s3, http):
        classes = [testing.Dags, testing.TableStore, testing.ObjectStore, testing.Http]
        assert list(map(type, (dags, postgres, s3, http))) == classes

    def test_variables_last_for_the_test(dags):
        Variable.set("count", "5")
        assert [dags["load"].run(date="2024-03-01").variables["count"] for _ in range(2)] == ["6", "7"]
        assert Variable.get("count") == "7"

    def test_a_backfill(dags, postgres):
        run = dags["load"].run(date="2024-03-01..2024-03-03")
        assert ([each.date.day for each in run.earlier], run.variables["count"]) == ([1, 2], "3")
        assert len(postgres.rows("days")) == 3

    def test_an_earlier_failure_counts(dags):
        with pytest.raises(TaskFailed, match="append failed in load on 2024-03-09"):
            dags["load"].run(date="2024-03-09..2024-03-10")

    def test_twice(dags):
        with pytest.raises(TaskFailed, match="not-idempotent"):
            dags["load"].run(date="2024-03-01", twice=True)

    def test_fuzz(dags):
        with pytest.raises(TaskFailed, match='- {"n": 0}'):
            dags["report"].run(fuzz=30)

    def test_show(dags, capsys):
        dags["load"].run(date="2024-03-01", show="days")
        assert "2024-03-01  1" in capsys.readouterr().out

    def test_the_remedy_and_the_error_are_shown(dags):
        with pytest.raises(TaskNotRun, match=r"error: .*absent.*dags/d.py.*\\n  help: .*variables.json"):
            dags["needy"].run()
"""
CASES = """
    dag: load
    tests:
      - name: right
        given: {date: 2024-03-01..2024-03-03, variables: {count: 1, kept: 1.10}}
        expect:
          variables: {count: 4, kept: 1.10, last: {day: 2024-03-03}, other: null}
          postgres: {days: {count: 3}}
      - name: wrong
        given: {date: 2024-03-01}
        expect:
          variables: {count: 2, lats: a, last: null}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {"dags/d.py": DAGS, "tests/test_d.py": TESTS, "tests/d.test.yml": CASES, "dagtest.toml": ""}
    table = {"fixtures/postgres/public/days.sql": "CREATE TABLE days (day DATE, n INT)"}
    return write(tmp_path_factory.mktemp("options") / "repo", files | table)


@pytest.fixture(scope="module")
def outcome(root):
    return run_pytest(root, "tests")


def test_python_tests(outcome):
    states = [state for name, state in outcome.states.items() if name.startswith("test_d.py")]
    assert states == ["passed"] * TESTS.count("def test_"), outcome.output


def test_a_case_expects_variables(outcome):
    assert outcome.states["d.test.yml::right"] == "passed", outcome.output
    for part in (
        "count: it is '1', not '2'",
        "lats: the Variable is not set; did you mean 'last'",
        "last: the Variable is set",
    ):
        assert part in outcome.messages["d.test.yml::wrong"]
