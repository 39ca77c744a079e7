"""plugins/pipeline under real Airflow, in a repository that `dagtest init --saga` made."""

import pytest

from dagtest import api
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings
from dagtest.setup.repository import plan_setup

pytest.importorskip("google.cloud.storage")
pytest.importorskip("pandas")

HELPER = """\
from pipeline import make_pipeline

def daily(fn):
    make_pipeline(fn, schedule="@daily", default_args={"dataset": "lake"}, user_defined_macros={"unit": "kg"})
"""
VALUES = """\
from datetime import date, datetime, timezone

import pandas
from airflow.decorators import task
from example.hello.helper import daily

FRAME = pandas.DataFrame({"n": range(3), "at": pandas.to_datetime(["2024-02-29"] * 3, utc=True)})
SMALL = {"bytes": b"\\xff", "day": date(2024, 2, 29), 7: (datetime(2024, 1, 1, tzinfo=timezone.utc), 1.5)}

def pipeline(context):
    small = task(lambda: [SMALL, FRAME, FRAME["n"].sum()], task_id="small")()
    large = task(lambda: [bytes(range(256)) * 400, FRAME], task_id="large")()

    @task
    def compare(small, large):
        return [small[0] == SMALL, small[1].equals(FRAME), small[2], len(large[0]), large[1].equals(FRAME)]

    @task
    def describe(text, dag=None):
        return [text, dag.default_args["impersonation_chain"], str(dag.start_date.date()), dag.catchup, context.env]

    @task.virtualenv
    def apart(number):
        return number + 1

    apart(1)
    compare(small, large)
    describe("{{ project_id }}.{{ dataset }} {{ unit }} {% include 'word.sql' %}")

daily(pipeline)
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    root = tmp_path_factory.mktemp("saga")
    plan_setup(root, for_saga=True, dag_folder=None, progress=print).apply()
    for name, text in {"helper.py": HELPER, "values.dag.py": VALUES, "word.sql": "beside"}.items():
        (root / "dags/example/hello" / name).write_text(text)
    report = api.run(load_settings(root), [], RunRequest(env="PROD"))
    assert report.findings == []
    assert [run.dag for run in report.runs] == ["example_hello_greeting", "example_hello_values"]
    return {result.task: result for run in report.runs for result in run.tasks}


def test_the_example_runs(results):
    assert results["greet"].return_value == "Hello from saga-hello-prod-0000"


def test_a_virtualenv_task_finds_the_xcom_backend(results):
    assert results["apart"].return_value == 2


def test_defaults_reach_tasks_and_templates(results):
    account = "project-service-account@saga-hello-prod-0000.iam.gserviceaccount.com"
    expected = ["saga-hello-prod-0000.lake kg beside", account, "2022-01-01", False, "PROD"]
    assert results["describe"].return_value == expected


def test_values_arrive_unchanged_and_only_large_ones_go_through_gcs(results):
    assert results["compare"].return_value == [True, True, 3, 102400, True]
    assert results["small"].touches == []
    assert results["large"].touches[0].uri.endswith("/large/-1/return_value.json")
