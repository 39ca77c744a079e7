"""The same faults written other ways, and working code that resembles them.

Each line of `variants/` that must be reported ends in `finds: rule-name`; any other finding is a false alarm.
"""

import re
import shutil
from pathlib import Path

import pytest
from support.repos import AIRFLOW_3

from dagtest import api
from dagtest.repo.settings import load_settings

VARIANTS = Path(__file__).with_name("variants")
FILES = sorted(path.relative_to(VARIANTS).as_posix() for path in VARIANTS.glob("dags/**/*.txt"))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = shutil.copytree(VARIANTS, tmp_path_factory.mktemp("variants") / "a repo")
    # The files are wrong on purpose, so linters must not take them for code.
    for path in list(root.rglob("*.txt")):
        path.rename(path.with_suffix(""))
    return api.check(load_settings(root), cache=False)


@pytest.mark.parametrize("file", FILES)
def test_findings_are_exactly_those_marked(report, file):
    marked = {
        (number, rule)
        for number, line in enumerate((VARIANTS / file).read_text().splitlines(), 1)
        for only_3, rule in re.findall(r"finds( on 3)?: ([a-z-]+)", line)
        if AIRFLOW_3 or not only_3
    }
    path = file.removesuffix(".txt")
    assert {(finding.line, finding.rule) for finding in report.findings if finding.path == path} == marked


def test_what_nobody_supplied_is_not_checked(report):
    reasons = [gap.reason for gap in report.not_checked]
    told = [(gap.reason, gap.remedy) for gap in report.not_checked]
    assert ("needs Variable warehouse", "add it to fixtures/variables.json") in told
    assert not [reason for reason in reasons if "dagtest cannot read" in reason]


@pytest.mark.skipif(not AIRFLOW_3, reason="Airflow 2 has these names")
def test_names_that_airflow_3_removed_are_explained(report):
    helps = {finding.help for finding in report.findings if finding.rule == "undefined-name"}
    assert {"Airflow 3 removed it; use logical_date", "Airflow 3 removed it; use data_interval_end | ds"} <= helps


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("unknown", "does not know how Unknown runs the SQL in statement"),
        ("delta", "unless their conditions never hold together"),
        ("asks_database", "known only in a real run"),
        ("from_environment", "has no image"),
        ("each", "mapped arguments are known only when it runs"),
        ("fills_in", "its own code changes image"),
        ("default", "may be the default of a value that nobody supplied"),
        ("elsewhere", "synced/b.py is not in the checkout"),
    ],
)
def test_what_cannot_be_told_is_not_checked(report, task, words):
    assert [gap for gap in report.not_checked if gap.task == task and words in gap.reason]


def test_an_error_that_may_not_be_real_is_kept(report):
    (gap,) = (gap for gap in report.not_checked if gap.task == "split")
    assert (gap.cause, gap.error.type) == ("unconfirmed", "UndefinedError")


def test_a_job_that_names_no_dialect_is_only_a_warning(report):
    assert [finding.severity for finding in report.findings if finding.task == "undecided"] == ["warning"]
