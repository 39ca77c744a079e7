"""A file, an environment and a DAG each fare as they would alone."""

import random

import pytest
from support import neighbours
from support.repos import HEADER, dag_file, write

from dagtest import api
from dagtest.api import Workspace
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings


@pytest.mark.parametrize("workers", [1, 2])
def test_any_order_number_of_workers_and_cache_state_give_one_result(tmp_path, empty_cache, monkeypatch, workers):
    monkeypatch.setattr("dagtest.workers.pool.cores", lambda: workers)
    monkeypatch.setattr("dagtest.api.loading._FILES_PER_WORKER", 2)
    root, rng = neighbours.new_repository(tmp_path, monkeypatch), random.Random(workers)
    names = rng.sample(sorted(neighbours.FILES), len(neighbours.FILES))
    with Workspace(load_settings(root)) as workspace:
        # The second round finds its first half in the cache, and every library imported already.
        for arrangement in (names, names[:3] + rng.sample(names[3:], 4)):
            neighbours.arrange(root, arrangement)
            workspace.workers.refresh()
            checked, ran = workspace.check(), workspace.run([], RunRequest(env="default"))
            neighbours.assert_each_fares_as_alone(arrangement, checked, ran)


def test_each_environment_has_its_own_plugins_policies_and_libraries(tmp_path, monkeypatch):
    plugin = """
        import os
        from airflow.plugins_manager import AirflowPlugin
        MODE = os.environ["ACME_MODE"]
        def mode(): return MODE
        class Acme(AirflowPlugin):
            name, macros = "acme", [mode]
    """
    policy = "import os\nMODE = os.environ['ACME_MODE']\ndef task_policy(task): task.bash_command += f' {MODE}'"
    dag = dag_file("a", "{{ macros.acme.mode() }} LIBRARY", "import acme_mode\n").replace(
        "LIBRARY'", "' + acme_mode.MODE"
    )
    environments = "".join(f"[environments.{name}]\nenviron = {{ACME_MODE = '{name}'}}\n" for name in ("x", "y"))
    files = {"plugins/acme.py": plugin, "config/airflow_local_settings.py": policy, "dagtest.toml": environments}
    root = write(neighbours.new_repository(tmp_path, monkeypatch), files | {"dags/a.py": dag})
    report = api.render(load_settings(root), "dags/a.py", envs=["x", "y"])
    assert [dag.env for dag in report.dags] == ["x", "y"]
    for dag in report.dags:
        assert f"{dag.env} {dag.env} {dag.env}" in repr(dag.tasks[0])


def test_a_crash_costs_only_its_own_dag_and_the_search_for_a_dag_leaves_no_trace(tmp_path):
    several = f"""{HEADER}import json, os
from airflow.decorators import task
for name in "abc":
    with DAG(name + "_report", schedule=None):
        @task
        def t(name=name): return os._exit(9) if name == "b" else hasattr(json, "PATCHED")
        t()
"""
    decoy = dag_file("other", before="import json\njson.PATCHED = True\n")
    settings = load_settings(write(tmp_path, {"dags/several.py": several, "dags/c_report.py": decoy}))
    with Workspace(settings) as workspace:
        whole = workspace.run(["dags/several.py"], RunRequest(env="default"))
        found = workspace.run(["c_report"], RunRequest(env="default"))
    assert [(run.dag, run.tasks[0].state) for run in whole.runs] == [
        ("a_report", "success"),
        ("b_report", "failed"),
        ("c_report", "success"),
    ]
    assert [run.tasks[0].return_value for run in found.runs] == [False]
