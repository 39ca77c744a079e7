import json
import shutil

import pytest
from msgspec.structs import replace
from support.cli import invoke
from support.repos import PROJECT, dag_file, write

from dagtest.model.errors import InputError
from dagtest.model.findings import Finding, Severity
from dagtest.repo.baseline import read_baseline
from dagtest.repo.known_faults import KnownFinding, is_reworded, known_finding, new_findings

OLD = Finding(
    rule="sql-unknown-name",
    severity=Severity.ERROR,
    message="orders has no column totl as of 2024-05-02",
    path="dags/a.sql",
    line=3,
    excerpt="SELECT totl, cout FROM 'orders'",
    dag="a",
    task="t",
    envs=["STM"],
)
VERSION_1 = KnownFinding(OLD.path, OLD.rule, OLD.message)


@pytest.mark.parametrize("entry", [known_finding(OLD), VERSION_1])
@pytest.mark.parametrize(
    "change",
    [
        {"line": 30},
        {"message": "orders has no column totl as of 2025-11-30"},
        {"message": "the table 'orders' lacks 'totl'"},
        {"message": "orders lacks the column totl as of today", "excerpt": '  SELECT totl,cout FROM "orders"'},
        {"excerpt": "SELECT totl FROM orders"},
    ],
)
def test_an_entry_outlives_moves_and_rewording(entry, change):
    assert new_findings([replace(OLD, **change)], [entry], is_reworded) == []


@pytest.mark.parametrize(
    "change",
    [
        {"message": "orders has no column cout as of 2024-05-02"},
        {"message": "something else is wrong", "excerpt": "SELECT 1"},
        {"dag": "b"},
        {"task": "u"},
        {"envs": ["STM", "PROD"]},
        {"rule": "sql-type"},
    ],
)
def test_an_entry_hides_no_other_fault(change):
    other = replace(OLD, **change)
    assert new_findings([other], [known_finding(OLD)], is_reworded) == [other]


@pytest.mark.parametrize("entry", [known_finding(OLD), VERSION_1])
def test_a_second_fault_shows_and_cannot_take_the_first_ones_entry(entry):
    second = replace(OLD, message="another thing", line=1)
    assert new_findings([second, OLD], [entry], is_reworded) == [second]


def test_a_baseline_saved_by_version_0_2_still_accepts_its_findings(tmp_path):
    root = shutil.copytree(PROJECT / "fixtures/baseline-v1", tmp_path / "repo")
    code, output = invoke("check", root, "--strict", "--select", ",".join(rules_in(root)))
    assert code == 0, output
    (root / "dagtest-baseline.json").unlink()
    assert invoke("check", root)[0] == 1


def rules_in(root):
    return {entry["rule"] for entry in json.loads((root / "dagtest-baseline.json").read_text())["findings"]}


def test_what_is_not_checked_can_be_accepted_and_stays_listed(tmp_path):
    root = write(tmp_path, {"dags/a.py": dag_file("a")})
    write(
        root,
        {"dags/b.py": dag_file("b", before="from airflow.models import Variable\nVariable.get('absent').upper()\n")},
    )
    assert invoke("check", root, "--fail-on", "not-checked")[0] == 1
    invoke("check", root, "--update-baseline")
    code, output = invoke("check", root, "--fail-on", "not-checked")
    assert (code, "not checked:" in output) == (0, True)
    shutil.copy(root / "dags/b.py", root / "dags/c.py")
    assert invoke("check", root, "--fail-on", "not-checked")[0] == 1


def test_no_secret_is_saved(tmp_path):
    files = {"dags/a.py": dag_file("a", before="import os\nraise ValueError(os.environ['DB_PASS'])\n")}
    root = write(tmp_path, files | {"dagtest.toml": "[environments.dev]\nenviron = {DB_PASS = 'hunter22'}"})
    invoke("check", root, "--update-baseline")
    assert "hunter22" not in (root / "dagtest-baseline.json").read_text()
    assert invoke("check", root)[0] == 0


@pytest.mark.parametrize(
    ("text", "message"), [('{"version": 3}', "up to version 2; upgrade it"), ('{"version": 2}', "not a baseline")]
)
def test_a_file_that_cannot_be_read_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_baseline(write(tmp_path, {"b.json": text}) / "b.json")
