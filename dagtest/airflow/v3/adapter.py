"""Airflow 3: no metadata database, as on a worker or in the DAG processor."""

import importlib.machinery
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow import models, settings
from airflow.sdk import DAG
from airflow.sdk.definitions._internal.node import DAGNode
from airflow.sdk.execution_time import supervisor, task_runner
from airflow.serialization import serialized_objects

from dagtest.airflow.params import lenient
from dagtest.airflow.patches import Patches
from dagtest.airflow.schedule import Plan
from dagtest.airflow.secrets import Secrets
from dagtest.airflow.v3.instances import RUN_TYPES, new_dag_run, new_instance
from dagtest.airflow.v3.secrets import install_secrets
from dagtest.repo.installation import airflow_version
from dagtest.sandbox.patches import require_targets

if TYPE_CHECKING:
    from dagtest.airflow.executor import Executor, Services

if airflow_version() <= (3, 1):
    from airflow.models import dagbag

    _Serialiser = serialized_objects.SerializedDAG

    def coerce_to_core_timetable(timetable: Any) -> Any:
        return timetable

else:
    from airflow.dag_processing import dagbag
    from airflow.serialization.encoders import coerce_to_core_timetable  # type: ignore[no-redef]

    _Serialiser = serialized_objects.DagSerialization

_SOURCE_LOADER: tuple[Any, str] = (importlib.machinery, "SourceFileLoader")
if airflow_version() >= (3, 4):
    from airflow.sdk.importers import python_importer

    _SOURCE_LOADER = (python_importer, "_DefinitionSourceLoader")

if airflow_version() == (3, 0):
    # `airflow.DAG` is still a subclass of the SDK's, and only it checks executors.
    _CYCLE_CHECK, _EXECUTOR_CHECK = (dagbag, "check_cycle"), (models.DAG, "validate_executor_field")
else:
    _CYCLE_CHECK, _EXECUTOR_CHECK = (DAG, "check_cycle"), (dagbag, "_validate_executor_fields")


class Airflow3:
    major = 3
    dag_class = DAG
    dag_initialiser = "__attrs_post_init__"
    node_class = DAGNode
    xcom_module = "airflow.sdk.execution_time.xcom"
    cycle_check = _CYCLE_CHECK
    executor_check = _EXECUTOR_CHECK
    source_loader = _SOURCE_LOADER

    def install(self, patches: Patches, secrets: Callable[[], Secrets]) -> None:
        patches.callback(require_targets)
        patches.set(settings, "Session", supervisor.BlockedDBSession)
        patches.set(settings, "NonScopedSession", supervisor.BlockedDBSession)
        patches.set(settings, "engine", None)
        install_secrets(patches, secrets)

    def new_bag(self, folder: Path) -> Any:
        return dagbag.DagBag(folder, collect_dags=False, load_op_links=False, bundle_path=folder)

    def serialise(self, dag: Any) -> None:
        _Serialiser.to_dict(dag)

    def timetable(self, dag: Any) -> Any:
        return coerce_to_core_timetable(dag.timetable)

    def run_id(self, plan: Plan) -> str:
        return f"{RUN_TYPES[plan.kind]}__{plan.run_after.isoformat()}"

    def executor(self, services: "Services", patches: Patches) -> "Executor":
        from dagtest.airflow.v3.executor import Executor3

        return Executor3(services, patches)

    def template_context(
        self, task: Any, plan: Plan, conf: Mapping[str, Any], xcom_pull: Callable[..., Any], patches: Patches
    ) -> Any:
        dag_run = new_dag_run(task.dag_id, plan, conf, self.run_id(plan))
        instance = new_instance(task, 0 if task.get_needs_expansion() else -1, dag_run)
        patches.set(task_runner.RuntimeTaskInstance, "xcom_pull", staticmethod(xcom_pull))
        patches.wrap(task_runner, "process_params", lenient)
        return instance.get_template_context()
