"""`run --fuzz`, and the rows that a plain run generates."""

import pytest
import yaml
from support import fuzz_faults
from support.pytest_runs import run_pytest
from support.repos import write

from dagtest.api import Workspace
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings

EXAMPLES = 30
SMALLEST = {
    "division": {"web-1.raw.visits": [{"id": 1, "status": "valid", "clicks": 1, "views": 0, "day": "2024-01-10"}]},
    "merge": {"web-1.raw.pages": [{"id": 1}], "web-1.raw.visits": [{"id": 1}, {"id": 1}]},
    "null": {"web-1.raw.visits": [{"id": 1}]},
    "leap_day": {},
}
_POSTGRES = """
    from airflow.providers.common.sql.operators.sql import SQLCheckOperator, SQLExecuteQueryOperator
    SQLExecuteQueryOperator(task_id="work", conn_id="postgres_default", sql="SELECT code, 10 / n FROM stock")
    SQLCheckOperator(task_id="check", conn_id="postgres_default", sql="SELECT COUNT(*) > 50 FROM stock")
"""
_SHARE = "SELECT 1 / COUNT(*) FROM `web-1.raw.pages` WHERE page = 'home'"
_UNRELATED = """
    from airflow.decorators import task
    sql('SELECT page FROM `web-1.raw.pages`')
    task(task_id="first")(lambda: [][0])()
"""
_OTHER_TABLE = """
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
    sql('SELECT page FROM `web-1.raw.pages`')
    SQLExecuteQueryOperator(task_id="divide", conn_id="postgres_default", sql="SELECT 1 / 0")
"""
_GUARDED = """
    from airflow.decorators import task
    from airflow.providers.postgres.hooks.postgres import PostgresHook
    def expect(name): assert name == "production"
    task(task_id="postgres")(lambda: expect(PostgresHook("a").get_first("SELECT current_database()")[0]))()
    task(task_id="user")(lambda: expect(PostgresHook("a").get_first("SELECT current_user")[0]))()
    task(task_id="other")(lambda: expect(PostgresHook("a").get_first("SELECT 'test'")[0]))()
"""
_KEYED_MERGE = (
    "MERGE `web-1.raw.pages` p USING `web-1.raw.{}` s ON p.id = s.id WHEN MATCHED THEN UPDATE SET page = s.page"
)
_WIDE = ", ".join(f"c{number} {kind}" for number, kind in enumerate(["STRING", "INT64", "DATE"] * 30))
_OTHERS = {
    "fixtures/bigquery/web-1/raw/keyed.sql": "CREATE TABLE keyed (id INT64 PRIMARY KEY NOT ENFORCED, page STRING)",
    "fixtures/bigquery/web-1/raw/wide.sql": f"CREATE TABLE wide ({_WIDE})",
    "fixtures/bigquery/web-1/raw/inferred.csv": "id,page,n\n1,a,5\n2,b,6\n",
    "dags/keyed.py": fuzz_faults.dag_source("keyed", f"\nsql({_KEYED_MERGE.format('keyed')!r})"),
    "dags/inferred_key.py": fuzz_faults.dag_source("inferred_key", f"\nsql({_KEYED_MERGE.format('inferred')!r})"),
    "dags/inferred.py": fuzz_faults.dag_source("inferred", "\nsql('SELECT page, 1 / n FROM `web-1.raw.inferred`')"),
    "dags/wide.py": fuzz_faults.dag_source("wide", "\nsql('SELECT c4 / c61 FROM `web-1.raw.wide`')"),
    "fixtures/postgres/public/ddl.sql": "CREATE TABLE stock (code CHAR(2) PRIMARY KEY, n INT NOT NULL CHECK (n >= 0));",
    "dags/constrained.py": fuzz_faults.dag_source("constrained", _POSTGRES),
    "dags/picky.py": fuzz_faults.dag_source("picky", "\nsql('SELECT CAST(page AS INT64) FROM `web-1.raw.pages`')"),
    "dags/filtered.py": fuzz_faults.dag_source("filtered", f"\nsql({_SHARE!r})"),
    "dags/unrelated.py": fuzz_faults.dag_source("unrelated", _UNRELATED),
    "dags/other_table.py": fuzz_faults.dag_source("other_table", _OTHER_TABLE),
    "dags/guarded.py": fuzz_faults.dag_source("guarded", _GUARDED),
    "dags/wrong.py": fuzz_faults.dag_source("wrong", "\nsql('SELECT pgae FROM `web-1.raw.pages`')"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write(tmp_path_factory.mktemp("fuzz") / "repo", fuzz_faults.files() | _OTHERS)


@pytest.fixture(scope="module")
def run(root):
    with Workspace(load_settings(root)) as workspace:
        yield lambda name, **options: workspace.run(
            [f"dags/{name}.py"], RunRequest(env="default", assume=True), **options
        )


def case_of(report):
    return next((task.case for task in report.runs[0].tasks if task.case), None)


def given_of(report):
    loader = type("TextDates", (yaml.SafeLoader,), {})
    loader.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_scalar)
    return yaml.load(case_of(report), loader)["tests"][0]["given"]


@pytest.mark.parametrize("name", SMALLEST)
def test_a_fault_is_found_and_shrunk(run, name):
    report = run(name, fuzz=EXAMPLES)
    given = given_of(report)
    assert [finding.rule for finding in report.findings] == ["task-failed"]
    assert given.get("bigquery", {}) == SMALLEST[name]
    assert given["date"] == ("2024-02-29" if name == "leap_day" else "2024-01-10")


@pytest.mark.parametrize("name", SMALLEST)
def test_a_fixed_twin_passes(run, name):
    report = run(f"{name}_fixed", fuzz=EXAMPLES)
    assert (report.findings, report.not_checked, case_of(report)) == ([], [], None)
    assert report.runs[0].notes[0].startswith("fuzzing found no failure")


def test_a_seed_repeats(run):
    first, second = (run("division", fuzz=EXAMPLES, seed=7) for _ in range(2))
    assert case_of(first)
    assert (first.runs[0].notes, case_of(first)) == (second.runs[0].notes, case_of(second))


def test_a_saved_case_fails_until_the_fix(root, run):
    for name in SMALLEST:
        case = case_of(run(name, fuzz=EXAMPLES))
        fixed = case.replace(case.split("\n")[1], f"dag: {name}_fixed")
        write(root, {f"tests/{name}.test.yml": case, f"tests/{name}_fixed.test.yml": fixed})
    outcome = run_pytest(root, "tests")
    assert len(outcome.states) == 2 * len(SMALLEST)
    assert all(state == ("passed" if "_fixed" in name else "failure") for name, state in outcome.states.items())


def test_what_ordinary_rows_only_excuse_is_a_failure_to_fuzzing(run):
    assert given_of(run("picky", fuzz=EXAMPLES))["bigquery"] == {"web-1.raw.pages": [{"id": 1, "page": "a"}]}


@pytest.mark.parametrize("name", ["keyed", "inferred_key"])
def test_a_key_that_is_not_enforced_is_kept(run, name):
    assert run(name, fuzz=EXAMPLES).runs[0].notes[0].startswith("fuzzing found no failure")


def test_an_inferred_table_is_varied_and_saved_with_its_schema(root, run):
    report = run("inferred", fuzz=EXAMPLES)
    assert given_of(report)["bigquery"]["web-1.raw.inferred"]["rows"] == [{"id": 1, "n": 0}]
    outcome = run_pytest(write(root, {"saved/inferred.test.yml": case_of(report)}), "saved")
    assert "division by zero" in outcome.output


def test_a_wide_table_shrinks_to_the_cells_that_matter(run):
    assert given_of(run("wide", fuzz=EXAMPLES))["bigquery"] == {"web-1.raw.wide": [{"c4": 1, "c61": 0}]}


def test_constraints_are_kept_and_a_check_that_says_no_is_no_fault(run):
    assert given_of(run("constrained", fuzz=EXAMPLES))["postgres"] == {"public.stock": [{"code": "1", "n": 0}]}


@pytest.mark.parametrize(
    ("name", "states"),
    [
        ("division", ["success"]),
        ("picky", ["not_run"]),
        ("wrong", ["failed"]),
        ("filtered", ["not_run"]),
        ("unrelated", ["failed", "success"]),
        ("other_table", ["failed", "success"]),
        ("constrained", ["not_run", "success"]),
    ],
)
def test_ordinary_rows_neither_cause_nor_hide_a_finding(run, name, states):
    tasks = run(name).runs[0].tasks
    assert sorted(task.state for task in tasks) == states
    assert all("generated" in f"{task.notes}{task.reason}" for task in tasks if task.state != "failed")


def test_a_guard_on_the_databases_name_is_not_blamed(run):
    states = {task.task: task.state for task in run("guarded").runs[0].tasks}
    assert states == {"postgres": "not_run", "user": "not_run", "other": "failed"}
