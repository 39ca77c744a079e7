import pytest

from dagtest.sandbox.layout import Layout
from dagtest.sandbox.redirect import redirect_text


@pytest.mark.parametrize("airflow_home", [".", "repo", "repo/airflow"])
def test_a_repository_that_overlaps_airflow_home_stays_readable(tmp_path, monkeypatch, airflow_home):
    home = (tmp_path / airflow_home).resolve()
    (tmp_path / "repo/airflow/dags").mkdir(parents=True)
    (home / "airflow.db").touch()
    monkeypatch.setenv("AIRFLOW_HOME", str(home))
    layout = Layout(tmp_path / "scratch", tmp_path / "repo", [])
    assert layout.is_hidden(str(home / "airflow.db"))
    assert not layout.is_hidden(str(layout.root / "airflow/dags/query.sql"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cd /tmp && ls '/tmp/a b' --out=/tmp/c/d >/tmp/e", "cd {0} && ls '{0}/a b' --out={0}/c/d >{0}/e"),
        ("file:///tmp/a ${DIR:-/tmp}", "file://{0}/a ${{DIR:-{0}}}"),
        ('s3://b/tmp/a /var/tmp/a $HOME/tmp ${A}/tmp "$A"/tmp ~/tmp /tmpfs /tmp.old', None),
    ],
)
def test_only_the_real_tmp_is_redirected_in_commands(tmp_path, text, expected):
    layout = Layout(tmp_path / "scratch", tmp_path, [])
    assert redirect_text(layout, text) == (expected.format(layout.tmp) if expected else text)
