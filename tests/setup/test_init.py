import json
import os
import subprocess

import pytest
import yaml
from click.testing import CliRunner

from dagtest.cli import dagtest
from dagtest.model.errors import InputError, UsageError
from dagtest.setup.hook import CONFIG, add_hook
from dagtest.setup.plan import Plan
from dagtest.setup.requirements import dagtest_source, pip_arguments

RUFF = "{repo: https://example.test/ruff, rev: v1, hooks: [{id: ruff}]}"


def init(root, *options):
    return CliRunner().invoke(dagtest, ["init", str(root), *options], catch_exceptions=False).output


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_dry_run_shows_what_a_real_one_writes_and_a_second_changes_nothing(tmp_path):
    shown = init(tmp_path, "--saga", "--dry-run")
    assert contents(tmp_path) == {}
    init(tmp_path, "--saga")
    written = contents(tmp_path)
    assert {"pyproject.toml", CONFIG, "plugins/pipeline/xcom.py", "plugins/.airflowignore"} < written.keys()
    assert all(name in shown for name in written)
    assert os.access(tmp_path / "run-dag.sh", os.X_OK)
    assert init(tmp_path, "--saga") == "Nothing to change.\n"
    assert contents(tmp_path) == written


def test_existing_files_keep_every_byte(tmp_path):
    own = {
        "pyproject.toml": "\ufeff# på vei\r\n[project]\r\nname = 'x'".encode(),
        "run-dag.sh": b"mine",
        "plugins/pipeline/__init__.py": b"mine",
        ".github/workflows/gate.yaml": b"run: dagtest check",
    }
    for name, data in own.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    init(tmp_path, "--saga")
    own["pyproject.toml"] += b'\r\n\r\n[tool.dagtest]\r\npreset = "saga"\r\n'
    written = contents(tmp_path)
    assert written.items() > own.items()
    assert not {"plugins/pipeline/xcom.py", ".github/workflows/dagtest.yml"} & written.keys()


def test_each_subfolder_of_a_git_repository_gets_its_own_hook_and_workflow(tmp_path):
    (tmp_path / ".git").mkdir()
    for name in ("data team", "data"):
        (tmp_path / name).mkdir()
        init(tmp_path / name, "--saga")
    entries = [repo["hooks"][0]["entry"] for repo in yaml.safe_load((tmp_path / CONFIG).read_text())["repos"]]
    assert entries == ["dagtest check --staged 'data team'", "dagtest check --staged data"]
    jobs = [yaml.safe_load(path.read_text())["jobs"]["dagtest"] for path in tmp_path.glob(".github/workflows/*")]
    assert {job["defaults"]["run"]["working-directory"] for job in jobs} == {"data team", "data"}


def test_a_repository_without_dags_is_told_what_to_do(tmp_path):
    with pytest.raises(UsageError, match="give --dag-folder"):
        init(tmp_path)
    with pytest.raises(UsageError, match="'etl' does not exist"):
        init(tmp_path, "--dag-folder", "etl")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    "before",
    [
        "",
        "# nothing yet",
        "fail_fast: true\n",
        "repos: []  # later\nfail_fast: true\n",
        "repos:\n# none\n",
        f"# top\nrepos:\n- {RUFF}",
        f"---\nrepos:\n    -   {RUFF}  # lint\n\n# about ci\nci:\n    skip: [ruff]\n",
        f"\ufeffrepos:\r\n  - {RUFF}\r\n  # - repo: old\r\n",
    ],
)
def test_the_hook_joins_any_config_and_keeps_its_comments(tmp_path, before):
    (tmp_path / CONFIG).write_bytes(before.encode())
    plan = Plan()
    add_hook(plan, tmp_path)
    plan.apply()
    after = (tmp_path / CONFIG).read_bytes().decode()
    assert yaml.safe_load(after)["repos"][-1]["hooks"][0]["id"] == "dagtest"
    lines = iter(after.splitlines())
    assert all(line in lines for line in before.replace(" []", "").splitlines())
    assert after.count("\r\n") == (after.count("\n") if "\r" in before else 0)


@pytest.mark.parametrize("before", [f"repos: [{RUFF}]\n", f"{{repos: [\n{RUFF}]}}", "- a list\n", "repos: 3\n"])
def test_a_config_that_cannot_be_extended_safely_is_left_to_the_user(tmp_path, before):
    (tmp_path / CONFIG).write_text(before)
    plan = Plan()
    add_hook(plan, tmp_path)
    assert plan.edits == []
    assert "entry: dagtest check --staged" in plan.notes[0]


def test_a_broken_config_is_named_with_its_line(tmp_path):
    (tmp_path / CONFIG).write_text("repos:\n\t- x\n")
    with pytest.raises(InputError, match=r"config\.yaml:2: .*tab"):
        add_hook(Plan(), tmp_path)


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
