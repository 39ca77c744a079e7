from click.testing import CliRunner

from dagtest.cli import dagtest


def doctor(root):
    result = CliRunner().invoke(dagtest, ["doctor", str(root)], catch_exceptions=False, standalone_mode=False)
    return result.return_value, " ".join(result.output.split())


def test_it_says_what_it_found_and_what_to_run_next(tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "a.py").write_text("from airflow import DAG")
    code, text = doctor(tmp_path)
    assert code == 0
    assert "✓ DAG files 1 file that Airflow would parse in dags" in text
    assert "- commit hook not configured fix: dagtest init" in text
    assert "✓ Python guard" in text


def test_it_reports_every_fault_at_once(tmp_path, monkeypatch):
    (tmp_path / "dagtest.toml").write_text("prest = 'saga'")
    monkeypatch.setattr("dagtest.repo.installation.installed_airflow", lambda: None)
    monkeypatch.setattr("dagtest.setup.doctor._installed", lambda name: name != "duckdb")
    code, text = doctor(tmp_path)
    assert code == 2
    assert "✗ Airflow Airflow is not installed" in text
    assert "did you mean 'preset'?" in text
    assert "- databases not installed: fake MySQL, Postgres and Redshift fix: pip install 'duckdb>=" in text
