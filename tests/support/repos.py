"""Scratch repositories."""

import subprocess
from pathlib import Path
from textwrap import dedent

from dagtest.repo.installation import airflow_version

PROJECT = Path(__file__).parents[2]
AIRFLOW_3 = airflow_version() >= (3, 0)

HEADER = "from airflow import DAG\nfrom airflow.providers.standard.operators.bash import BashOperator\n"


def write(root, files):
    """Write files by their paths; None deletes one."""
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    return root


def dag_file(dag_id, command="true", before=""):
    """A DAG whose one task is on the fourth line after `before`."""
    task = f"BashOperator(task_id='t', bash_command={command!r})"
    return f"{HEADER}{before}with DAG({dag_id!r}, schedule=None):\n    {task}\n"


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def places(report):
    return [(finding.rule, finding.path, finding.line) for finding in report.findings]
