"""What the workflow that `init` writes installs."""

import json
import subprocess

import pytest

from dagtest.setup.requirements import dagtest_source, pip_arguments

GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("record", "requirement"),
    [
        (None, None),
        ({"url": "file:///elsewhere/dagtest", "dir_info": {}}, None),
        ({"url": "file:///elsewhere/dagtest", **GIT}, None),
        ({"url": "https://me:token@host.test/d", **GIT}, "dagtest[all] @ git+https://host.test/d@abc"),
        ({"url": "ssh://git@host.test/d", **GIT}, "dagtest[all] @ git+ssh://git@host.test/d@abc"),
        ({"url": "https://host.test/d.whl?token=x", "archive_info": {}}, "dagtest[all] @ https://host.test/d.whl"),
        ({"url": "{root}/my%20tools/d.whl", "archive_info": {}}, "./my tools/d.whl[all]"),
    ],
)
def test_ci_installs_dagtest_from_where_it_came_and_never_by_name(tmp_path, record, requirement):
    (tmp_path / "my tools").mkdir()
    (tmp_path / "my tools" / "d.whl").touch()
    direct_url = record and json.dumps(record).replace("{root}", tmp_path.as_uri())
    assert dagtest_source(direct_url, tmp_path) == requirement


def test_ci_pins_only_what_the_requirements_leave_out(tmp_path):
    (tmp_path / "a.py").write_text("import airflow.providers.common.sql, airflow.providers.smtp")
    (tmp_path / "requirements.txt").write_text("apache_airflow_providers_smtp\ndagtest @ https://host.test/d.whl\n")
    names = [word.partition("==")[0] for word in pip_arguments(tmp_path, [tmp_path])]
    assert names == ["-r requirements.txt", "apache-airflow", "apache-airflow-providers-common-sql"]


def test_ci_stops_with_advice_when_it_has_no_source_for_dagtest(tmp_path, monkeypatch):
    monkeypatch.setattr("dagtest.setup.requirements.dagtest_source", lambda *_: None)
    done = subprocess.run(["sh", "-c", f"echo {pip_arguments(tmp_path, [])[-1]}"], capture_output=True, text=True)
    assert (done.stdout, bool(done.returncode)) == ("", True)
    assert "set this repository variable" in done.stderr


@pytest.mark.parametrize(
    ("code", "connection_types", "provider"),
    [
        ("@task.docker(image='a')", [], "docker"),
        ("task.kubernetes()(work)", [], "cncf-kubernetes"),
        ("conn_id='postgres_default'", [], "postgres"),
        ("conn_id='shop'", ["mysql"], "mysql"),
    ],
)
def test_ci_pins_a_provider_that_is_never_imported(tmp_path, code, connection_types, provider):
    pytest.importorskip(f"airflow.providers.{provider.replace('-', '.')}")
    (tmp_path / "a.py").write_text(code)
    names = [word.partition("==")[0] for word in pip_arguments(tmp_path, [tmp_path], connection_types)]
    assert names[1:-1] == [f"apache-airflow-providers-{provider}"]
