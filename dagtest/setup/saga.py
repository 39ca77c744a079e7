"""The files that a Saga repository starts with."""

from pathlib import Path

from dagtest.setup.plan import TEMPLATES, SetupPlan

SCRIPTS = {"validate-dag.sh": "check", "run-dag.sh": "run"}

EXAMPLE_CONFIG = """\
STM:
  default_project: saga-hello-stm-0000

PROD:
  default_project: saga-hello-prod-0000
"""

EXAMPLE_DAG = '''\
"""A first pipeline. Copy its folder to dags/<team>/<domain>/, and put your projects in config.yml."""

from airflow.decorators import task
from pipeline import SagaContext, make_pipeline


def pipeline(context: SagaContext):
    @task
    def greet():
        return f"Hello from {context.project_id}"

    @task
    def report(greeting):
        print(greeting)

    report(greet())


make_pipeline(pipeline)
'''

EXAMPLE_TEST = """\
def test_the_greeting_names_the_project(dags):
    run = dags["example_hello_greeting"].run(env="STM")
    assert run["greet"].return_value == "Hello from saga-hello-stm-0000"
"""


def add_pipeline(plan: SetupPlan, root: Path, plugins: Path) -> None:
    for name, command in SCRIPTS.items():
        plan.create(root / name, f'#!/bin/sh\nexec dagtest {command} "$@"\n')
    # Half of ours beside half of the repository's own would be neither.
    if (plugins / "pipeline").exists() or (plugins / "pipeline.py").exists():
        return
    for source in sorted(_shipped_plugins().glob("pipeline/*.py")):
        plan.create(plugins / "pipeline" / source.name, source.read_text(encoding="utf-8"), quiet=True)
    plan.append(plugins / ".airflowignore", (_shipped_plugins() / ".airflowignore").read_text(encoding="utf-8"))


def add_example(plan: SetupPlan, dag_folder: Path) -> None:
    plan.create(dag_folder / "example" / "hello" / "config.yml", EXAMPLE_CONFIG)
    plan.create(dag_folder / "example" / "hello" / "greeting.dag.py", EXAMPLE_DAG)


def _shipped_plugins() -> Path:
    """A wheel holds the folder as data, and a checkout at its top."""
    return TEMPLATES / "plugins" if (TEMPLATES / "plugins").is_dir() else TEMPLATES.parents[2] / "plugins"
