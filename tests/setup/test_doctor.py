import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.cli import invoke
from support.repos import write

from dagtest.fakes.databases.real.programs import find_postgres


@pytest.fixture(autouse=True)
def no_trial(monkeypatch):
    """It takes seconds; tests/extended/test_doctor_trial.py runs it."""
    monkeypatch.setattr("dagtest.setup.doctor.trial_problem", lambda: None)


def doctor(root):
    code, text = invoke("doctor", root)
    return code, " ".join(text.split())


def test_it_says_what_it_found_and_what_to_run_next(tmp_path):
    code, text = doctor(write(tmp_path, {"dags/a.py": "from airflow import DAG"}))
    assert code == 0
    assert "✓ DAG files 1 file that Airflow would parse in dags" in text
    assert "- commit hook not configured fix: dagtest init" in text
    assert "✓ Python guard" in text


def test_it_names_what_was_probably_mistyped(tmp_path):
    strays = ["msql/shop/t.csv", "mysql/shop/t.xlsx", "variables.PRD.json"]
    others = ["variables.prod.json", "mysql/shop/u.csv", "gcs/b/k.xlsx", "reply.json", "images/a.png"]
    files = {"dagtest.toml": "plugins-folder = 'plugns'\n[environments.PROD]", "dags/a.py": "", "plugins/a.py": ""}
    text = doctor(write(tmp_path, files | {f"fixtures/{name}": "" for name in strays + others}))[1]
    assert "plugns does not exist fix: did you mean 'plugins'?" in text
    assert "nothing reads fixtures/msql fix: did you mean 'mysql'?" in text
    assert "nothing reads fixtures/mysql/shop/t.xlsx fix: save it as .csv" in text
    assert "nothing reads fixtures/variables.PRD.json fix: did you mean 'variables.PROD'?" in text
    assert text.count("nothing reads") == len(strays)


def test_it_reports_every_fault_at_once(tmp_path, monkeypatch):
    (tmp_path / "dagtest.toml").write_text("prest = 'saga'")
    monkeypatch.setattr("dagtest.repo.installation.installed_airflow", lambda: None)
    monkeypatch.setattr("dagtest.setup.doctor._installed", lambda requirement: requirement.name != "duckdb")
    code, text = doctor(tmp_path)
    assert code == 2
    assert "✗ Airflow Airflow is not installed" in text
    assert "did you mean 'preset'?" in text
    assert "- databases not installed: fake MySQL, Postgres and Redshift fix: pip install 'duckdb>=" in text


@pytest.mark.skipif(not find_spec("duckdb"), reason="needs the fake Postgres")
@pytest.mark.parametrize(
    ("setting", "program", "line"),
    [
        ("", find_postgres(), "✓ Postgres a real server, version 1" if find_postgres() else "- Postgres the built-in"),
        ("", None, "- Postgres the built-in engine, which has no routines or triggers fix: "),
        ("", Path(sys.executable), "- Postgres the built-in Postgres is used, since the real one cannot start"),
        ("real-databases = []", find_postgres(), "✓ Postgres the built-in engine"),
        ("real-databases = ['postgres']", None, "✗ Postgres Postgres is not installed"),
    ],
)
def test_it_names_the_postgres_engine(tmp_path, monkeypatch, setting, program, line):
    monkeypatch.setattr("dagtest.fakes.databases.real.programs.find_program", lambda *_: program)
    assert line in doctor(write(tmp_path, {"dagtest.toml": setting, "dags/a.py": ""}))[1]
