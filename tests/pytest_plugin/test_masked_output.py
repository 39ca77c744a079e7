from support.cli import invoke
from support.pytest_runs import run_pytest
from support.repos import write

from dagtest.cli import options
from dagtest.report import FORMATS

DAG = """
from airflow import DAG
from airflow.decorators import task
from airflow.models import Variable
with DAG("a", schedule=None):
    @task
    def t(key):
        print(key[:20])
        return {"key": key, "pass": Variable.get("db_pwd", None)}
    @task
    def u(values):
        assert values["pass"], values
    u(t("{{ var.value.stripe_key }}"))
"""
TESTS = """
import warnings

def test_true_values_are_compared_and_not_shown(dags):
    value = dags["a"].run(variables={"db_pwd": "CANARY word"})["t"].return_value
    assert value["pass"] == "CANARY " + "word"
    print(value)
    warnings.warn(str(value))
    assert value == {"key": "other"}

def test_a_failed_task(dags):
    dags["a"].run()
""".replace('"CANARY word"', '"canary ".upper() + "word"').replace('"CANARY "', '"canary ".upper()')
FILES = {"dags/a.py": DAG, "dagtest.toml": "", "fixtures/variables.json": f'{{"stripe_key": "CANARY{"x7Qp" * 40}"}}'}


def test_pytest_shows_no_secret(tmp_path):
    root = write(tmp_path / "repo", FILES | {"tests/test_a.py": TESTS})
    outcome = run_pytest(root, "tests", "--showlocals", "-rA")
    assert list(outcome.states.values()) == ["failure", "failure"]
    assert '>       assert value == {"key": "other"}' in outcome.output
    shown = outcome.output + (tmp_path / "repo.xml").read_text()
    assert ("CANARY" in shown, "x7Qpx7Qp" in shown) == (False, False)


def test_no_format_shows_a_secret(tmp_path, monkeypatch):
    root, reports = write(tmp_path, FILES), []
    with monkeypatch.context() as patch:
        patch.setattr(options, "write_report", lambda report, *_: reports.append(report))
        invoke("run", root, "--format", "html")
    assert "CANARY" in repr(reports[0].runs)
    for name in FORMATS:
        options.write_report(reports[0], name, tmp_path / name, verbose=True)
        assert "CANARY" not in (tmp_path / name).read_text(), name
    assert "***" in invoke("render", root / "dags/a.py")[1]
