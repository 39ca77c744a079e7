import json
import subprocess
import sys

import pytest
from click.shell_completion import ShellComplete
from support.repos import PROJECT, dag_file, write

from dagtest import cli


def dagtest(folder, *arguments, before=""):
    command = [sys.executable, "-c", f"{before}\nfrom dagtest.cli import main; main()", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("files", "arguments", "sentence"),
    [
        ({}, ["check"], "has no dags/ folder"),
        ({"dags/notes.txt": ""}, ["check"], "there is no Python file to check in dags"),
        (
            {"dags/a.py": "", "dagtest.toml": "\ndag-folder = []"},
            ["check"],
            "dagtest.toml:2: unknown setting 'dag-folder'; did you mean 'dag-folders'?",
        ),
        ({"dags/a.py": ""}, ["check", "--env", "QA"], "no environment is named 'QA'"),
        ({"dags/a.py": ""}, ["check", "--select", "dag-cycel"], "did you mean 'dag-cycle'?"),
        ({"dags/a.py": ""}, ["check", "dags/b.py"], "dags/b.py does not exist"),
        ({"dags/orders.py": ""}, ["run", "dags/ordrs.py"], "does not exist; did you mean 'orders.py'?"),
        ({"dags/orders.py": ""}, ["check", "dgas/orders.py"], "does not exist; did you mean 'dags'?"),
        ({}, ["chek"], "did you mean 'check'?"),
        ({"dags/a.py": ""}, ["run", "--stub", "t=done"], """as in --stub 't="text"'"""),
        ({"dags/a.py": ""}, ["run", "--conf", "[1]"], "--conf must be a JSON object"),
        ({"dags/a.py": ""}, ["run", "--shard", "3/2"], "a shard is written I/N"),
    ],
)
def test_a_mistake_is_one_sentence_and_exit_code_2(tmp_path, files, arguments, sentence):
    done = dagtest(write(tmp_path, files), *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert sentence in done.stderr


def test_missing_airflow_is_one_sentence(tmp_path):
    hide = "import dagtest.repo.installation as it; it.installed_airflow = lambda: None"
    done = dagtest(write(tmp_path, {"dags/a.py": ""}), "check", before=hide)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Airflow is not installed" in done.stderr


def test_warnings_fail_only_when_strict_and_a_warm_check_imports_little(tmp_path):
    write(tmp_path, {"dags/a.py": dag_file("a", before="# dagtest: ignore[dag-cycle]\n")})
    assert dagtest(tmp_path.parent, "check", tmp_path.name).returncode == 0
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = dagtest(tmp_path, "check", "--strict", "--format", "json", before=report)
    assert done.returncode == 1
    assert [finding["rule"] for finding in json.loads(done.stdout)["findings"]] == ["unused-ignore"]
    assert not {"airflow", "dagtest_sqlglot", "rich", "psutil"} & set(done.stderr.split())

    done = dagtest(tmp_path, "check", "--output", "report.json")
    assert (done.stdout, "1 warning" in done.stderr) == ("", True)
    assert json.loads((tmp_path / "report.json").read_text())["summary"]["warnings"] == 1


def test_own_rules_and_severities(tmp_path):
    own = '''
        from dagtest.rules import Severity, rule

        @rule("no-bash", Severity.ERROR)
        def no_bash(repo):
            """A task uses Bash."""
            return (task.problem(task.location, "use Python") for task in repo.tasks if task.operator == "BashOperator")
    '''
    settings = "rule-files = ['rules.py']\nseverity = {no-bash = 'warning'}"
    write(tmp_path, {"dags/a.py": dag_file("a"), "rules.py": own, "dagtest.toml": settings})
    done = dagtest(tmp_path, "check")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "warning[no-bash]: use Python")
    assert "A task uses Bash." in dagtest(tmp_path, "explain", "no-bash").stdout


def test_render_and_run_take_a_dag_id_and_a_date(tmp_path):
    write(tmp_path, {"dags/a.py": dag_file("orders", "echo {{ ds }}")})
    assert "bash_command: echo 2024-02-29" in dagtest(tmp_path, "render", "orders", "--date", "2024-02-29").stdout
    done = dagtest(tmp_path, "run", "orders", "--date", "2024-02-29", "--format", "json")
    assert json.loads(done.stdout)["runs"][0]["tasks"][0]["return_value"] == "2024-02-29"
    assert "did you mean 'orders'?" in dagtest(tmp_path, "run", "order").stderr
    assert "no DAG here has the task 'tt'" in dagtest(tmp_path, "run", "--stub", "tt").stderr


@pytest.mark.parametrize(
    ("words", "offered"),
    [("check --env P", ["PROD"]), ("check --ignore dag-cy", ["dag-cycle"]), ("explain dag-cy", ["dag-cycle"])],
)
def test_the_shell_completes_environments_and_rules(tmp_path, monkeypatch, words, offered):
    monkeypatch.chdir(write(tmp_path, {"dags/a.py": "", "dagtest.toml": "preset = 'saga'"}))
    *before, start = words.split()
    assert [item.value for item in ShellComplete(cli.dagtest, {}, "", "").get_completions(before, start)] == offered


def test_the_rules_page_is_what_explain_writes():
    assert dagtest(PROJECT, "explain", "--markdown").stdout == (PROJECT / "docs" / "rules.md").read_text()


def test_files_that_cannot_be_loaded_here_are_not_said_to_have_no_dag(tmp_path):
    reads = "import pathlib\nopen(pathlib.Path(__file__).with_name('generated.json'))\n"
    write(tmp_path, {"dags/a.py": dag_file("a", before=reads), ".gitignore": "generated.json"})
    done = dagtest(tmp_path, "check")
    assert (done.returncode, "no-dags" in done.stdout) == (4, False)
