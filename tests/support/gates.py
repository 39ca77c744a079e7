"""A real git repository with one DAG, for the hook and the action."""

import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[2]
GOOD = """\
from airflow.decorators import dag, task


@dag(schedule=None)
def orders():
    task(lambda: 1, task_id="extract")() >> task(lambda day: day, task_id="load")("{{ ds }}")


orders()
"""
BROKEN = GOOD.replace("{{ ds }}", "{{ dss }}")


def git_shell(tmp_path):
    """Returns a function that runs a command in a new git repository, with none of the user's git settings."""
    environ = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "GITHUB_"))} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(tmp_path / "pre-commit"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{who}_{what}": "test@example.test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
    }

    def run(command, folder="my repo", check=True, **variables):
        arguments = ["bash", "-e", "-o", "pipefail", "-c", f"exec 2>&1\n{command}"]
        done = subprocess.run(arguments, cwd=tmp_path / folder, env=environ | variables, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stdout
        return done

    run.dag_file = tmp_path / "my repo" / "dags" / "orders.py"
    run.dag_file.parent.mkdir(parents=True)
    run.dag_file.write_text(GOOD)
    run("git init -q")
    return run
