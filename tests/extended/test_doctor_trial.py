"""`dagtest doctor` on the installed Airflow, and on one from which a name has been taken."""

import pytest
from support.cli import invoke
from support.repos import AIRFLOW_3, write

RUNNER = "airflow.sdk.execution_time.task_runner" if AIRFLOW_3 else "airflow.models.taskinstance"
SENSORS = "airflow.providers.standard.sensors" if AIRFLOW_3 else "airflow.sensors"
REMOVALS = {
    "patched for each run": (RUNNER, "module", "_serialize_rendered_fields" if AIRFLOW_3 else "_update_rtif"),
    "patched on import": ("requests.sessions", "module.Session", "get_adapter"),
    "read": (f"{SENSORS}.external_task", "module.ExternalTaskSensor", "_get_dttm_filter"),
}


def test_every_name_is_there(tmp_path):
    code, text = invoke("doctor", write(tmp_path, {"dags/a.py": "from airflow import DAG"}))
    assert (code, "✓ trial run" in text) == (0, True), text


@pytest.mark.parametrize("kind", REMOVALS)
def test_a_name_that_is_gone_is_shown(tmp_path, monkeypatch, kind):
    module, owner, name = REMOVALS[kind]
    hook = f"import wrapt\nwrapt.register_post_import_hook(lambda module: delattr({owner}, {name!r}), {module!r})"
    write(tmp_path, {"dags/a.py": "from airflow import DAG", "site/sitecustomize.py": hook})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    code, text = invoke("doctor", tmp_path)
    (trial,) = (line for line in text.splitlines() if "trial run" in line)
    assert (code, "✗" in trial, name in trial) == (2, True, True), trial
