"""The providers' operators, sensors and hooks, unmodified, in one dry run of the repository beside this file."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

RETURNED = {
    "google_operators.hook": [6, {"a": "1"}],
    "google_operators.list": ["both.csv", "mirror/in/people.csv", "transformed.csv", "up/people.csv"],
    "google_operators.in_a_subprocess": ["dagtest-project", "19"],
    "amazon_operators.tags": [{"Key": "a", "Value": "b"}],
    "amazon_operators.hook": True,
    "amazon_operators.list": ["b", "copy/a", "gcs/in/people.csv", "up/a"],
    "amazon_operators.prefixes": ["copy/", "gcs/", "up/"],
}


@pytest.fixture(scope="module")
def tasks():
    repository = Path(__file__).with_name("repository")
    command = [Path(sys.executable).with_name("dagtest"), "run", repository, "--no-cache", "--format", "json"]
    report = json.loads(subprocess.run(command, capture_output=True, timeout=600).stdout)
    return {f"{run['dag']}.{task['task']}": task for run in report["runs"] for task in run["tasks"]}


def test_states(tasks):
    expected = {
        name: "not_run" if ".gap_" in name else "failed" if ".failing_" in name else "success" for name in tasks
    }
    assert {name: task["state"] for name, task in tasks.items()} == expected


def test_returned_values(tasks):
    assert {name: tasks[name]["return_value"] for name in RETURNED} == RETURNED


def test_a_gap_names_its_remedy(tasks):
    assert "add fixtures/gcs/lake/absent.csv" in tasks["google_operators.gap_exists_True"]["remedy"]
    assert "add fixtures/s3/lake/absent.csv" in tasks["amazon_operators.gap_read"]["remedy"]
    assert "AWS sns (Publish)" in tasks["amazon_operators.gap_sns"]["reason"]
