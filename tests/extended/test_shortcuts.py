"""Reports are the same with and without dagtest's shortcuts through Airflow."""

import json
import os
import re
import subprocess
import sys

import pytest
from support.repos import HEADER, write

WITHOUT_SHORTCUTS = """
    import sys, wrapt

    @wrapt.when_imported("dagtest.airflow.shortcuts")
    def turn_off(module):
        for name in [name for name in vars(module) if name.startswith("while_")]:
            setattr(module, name, lambda *_: None)
        sys.shortcuts_are_off = True
"""
TOP = f"{HEADER}import pendulum\nfrom airflow.decorators import task\nSTART = pendulum.datetime(2024, 1, 1)\n"
FILES = {
    "witness": """
        import sys
        raise ValueError("shortcuts: " + ("off" if hasattr(sys, "shortcuts_are_off") else "on"))
    """,
    "hash": """
        with DAG("hash", schedule=None) as dag:
            before = hash(dag)
            BashOperator(task_id="a", bash_command="true") >> BashOperator(task_id="b", bash_command="true")
        assert hash(dag) != before
    """,
    "same_id_twice": """
        for name in "ab":
            with DAG("twice", schedule=None):
                BashOperator(task_id=name, bash_command="true") >> BashOperator(task_id="z", bash_command="true")
    """,
    "edge_between_dags": """
        BashOperator(task_id="a", bash_command="true", dag=DAG("one")) >> BashOperator(
            task_id="b", bash_command="true", dag=DAG("two"))
    """,
    "cycle": """
        with DAG("cycle", schedule=None):
            a, b = (BashOperator(task_id=name, bash_command="true") for name in "ab")
            a >> b >> a
    """,
    "cron_and_long_field": """
        with DAG("cron", schedule="5 4 * * 1", start_date=START) as dag:
            BashOperator(task_id="long", bash_command="true #" + "x" * 5000)
            @task
            def describe(): return dag.timetable.__dict__.get("description")
            describe()
    """,
    "virtualenv": """
        import sys
        with DAG("source", schedule=None):
            @task.external_python(python=sys.executable, expect_airflow=False)
            def double(number):  # A comment, which Airflow strips with libcst.
                return 2 * number
            double(21)
    """,
    "models_and_options": """
        with DAG("models", schedule=None):
            @task
            def invalid():
                import pydantic
                class Row(pydantic.BaseModel):
                    amount: int
                Row(amount="many")
            @task
            def options():
                from airflow.configuration import conf
                from airflow.providers_manager import ProvidersManager
                return conf.getint("core", "parallelism"), sorted(ProvidersManager().providers)
            invalid(), options()
    """,
    "params": """
        from airflow.models.param import Param
        for name, schema in (("sound", {"type": "integer"}), ("unsound", {"type": "whole"})):
            with DAG(name, schedule=None, params={"a": Param(1, **schema), "b": Param(2, **schema)}):
                BashOperator(task_id="t", bash_command="true {{ params.a }}")
    """,
    "amazon": """
        with DAG("amazon", schedule=None):
            @task
            def copy():
                from airflow.providers.amazon.aws.hooks.s3 import S3Hook
                S3Hook().load_string("text", "key", "bucket")
                return S3Hook().read_key("key", "bucket")
            copy()
    """,
    "pod": """
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
        with DAG("pod", schedule=None):
            KubernetesPodOperator(task_id="pod", image="job:{{ ds }}")
    """,
}


@pytest.mark.parametrize("command", [["check"], ["run", "--date", "2024-03-04"]], ids=lambda words: words[0])
def test_shortcuts_change_no_outcome(tmp_path, command):
    root = write(tmp_path / "repo", {f"dags/{name}.py": text for name, text in FILES.items()})
    for file in root.glob("dags/*.py"):
        file.write_text(TOP + file.read_text())
    write(tmp_path, {"off/sitecustomize.py": WITHOUT_SHORTCUTS})

    def report(environ):
        words = [sys.executable, "-c", "from dagtest.cli import main; main()", *command, "--no-cache", "--format=json"]
        done = subprocess.run(words, cwd=root, env=os.environ | environ, capture_output=True, text=True)
        assert done.returncode == 1, done.stderr
        # Airflow prints a set of DAGs in any order.
        text = re.sub(r"<DAG: \w+>", "a DAG", done.stdout)
        return json.dumps(json.loads(text, object_hook=without_times), indent=1)

    with_them, without = report({}), report({"PYTHONPATH": str(tmp_path / "off")})
    assert "shortcuts: off" in without
    assert with_them.splitlines() == without.replace("shortcuts: off", "shortcuts: on").splitlines()


def without_times(fields):
    return {name: value for name, value in fields.items() if name not in ("seconds", "log")}
