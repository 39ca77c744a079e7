"""Airflow 2: the models do the work, on a database in memory."""

import importlib.machinery
import threading
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow import settings
from airflow.exceptions import AirflowNotFoundException
from airflow.models import DAG, Connection, DagBag, TaskInstance, Variable, baseoperator, dagbag, taskinstance
from airflow.models.taskmixin import DAGNode
from airflow.serialization.serialized_objects import SerializedDAG
from sqlalchemy.orm.attributes import set_committed_value

from dagtest.airflow.params import lenient
from dagtest.airflow.patches import Patches
from dagtest.airflow.schedule import Plan
from dagtest.airflow.secrets import Secrets
from dagtest.airflow.v2.database import MetadataDatabase
from dagtest.airflow.v2.records import RUN_TYPES, new_dag_run
from dagtest.repo.installation import installed_airflow
from dagtest.sandbox.patches import require_targets

if TYPE_CHECKING:
    from dagtest.airflow.executor import Executor, Services


class _Callers(threading.local):
    """Airflow 2.10.3 sets this up only in the thread that imported it, and so fails every task in any other."""

    def __init__(self) -> None:
        self.callers: dict[str, object] = {}


class Airflow2:
    major = 2
    dag_class = DAG
    dag_initialiser = "__init__"
    node_class = DAGNode
    xcom_module = "airflow.models.xcom"
    cycle_check = (dagbag, "check_cycle")
    executor_check = (DAG, "validate_executor_field")
    source_loader = (importlib.machinery, "SourceFileLoader")

    def __init__(self) -> None:
        self._database = MetadataDatabase()

    def install(self, patches: Patches, secrets: Callable[[], Secrets]) -> None:
        patches.callback(require_targets)

        def require_variable(get: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            as_json = kwargs.get("deserialize_json", any(args[2:]))
            return secrets().require_variable(partial(get, *args, **kwargs), as_json, KeyError)

        def set_variable(key: str, value: Any, description: Any = None, serialize_json: bool = False, **_: Any) -> None:
            secrets().changed[key] = settings.json.dumps(value, indent=2) if serialize_json else str(value)

        def update_variable(key: str, value: Any, serialize_json: bool = False, **_: Any) -> None:
            Variable.get(key)
            set_variable(key, value, serialize_json=serialize_json)

        def delete_variable(key: str, **_: Any) -> None:
            secrets().changed[key] = None

        def get_connection(conn_id: str) -> Any:
            fields = secrets().connection(conn_id)
            if fields is None:
                raise AirflowNotFoundException(f"The conn_id `{conn_id}` isn't defined")
            return Connection(conn_id=conn_id, **fields)

        if (installed_airflow() or "").startswith("2.10.3"):
            patches.set(baseoperator.ExecutorSafeguard, "_sentinel", _Callers())
        self._database.install(patches)
        patches.wrap(Variable, "get", require_variable)
        patches.set(Variable, "get_variable_from_secrets", staticmethod(lambda key: secrets().variable(key)))
        patches.set(Variable, "set", staticmethod(set_variable))
        patches.set(Variable, "update", staticmethod(update_variable))
        patches.set(Variable, "delete", staticmethod(delete_variable))
        patches.set(Connection, "get_connection_from_secrets", staticmethod(get_connection))

    def new_bag(self, folder: Path) -> Any:
        return DagBag(folder, include_examples=False, collect_dags=False, load_op_links=False)

    def serialise(self, dag: Any) -> None:
        SerializedDAG.to_dict(dag)

    def timetable(self, dag: Any) -> Any:
        return dag.timetable

    def run_id(self, plan: Plan) -> str:
        return RUN_TYPES[plan.kind].generate_run_id(plan.logical_date)

    def executor(self, services: "Services", patches: Patches) -> "Executor":
        from dagtest.airflow.v2.executor import Executor2

        self._database.empty()
        return Executor2(services, patches)

    def template_context(
        self, task: Any, plan: Plan, conf: Mapping[str, Any], xcom_pull: Callable[..., Any], patches: Patches
    ) -> Any:
        dag_run = new_dag_run(task.dag_id, plan, conf, self.run_id(plan))
        expands = task.get_needs_expansion()
        # The priority weight, which this would work out, takes a walk over all that is downstream.
        patches.set(TaskInstance, "refresh_from_task", lambda instance, task: setattr(instance, "task", task))
        instance = TaskInstance(task, run_id=dag_run.run_id, map_index=0 if expands else -1)
        instance.try_number = 1
        instance.start_date = plan.run_after
        set_committed_value(instance, "dag_run", dag_run)
        set_committed_value(dag_run, "consumed_dataset_events", [])
        instance.xcom_pull = xcom_pull
        instance.get_previous_dagrun = instance.get_relevant_upstream_map_indexes = lambda *_, **__: None
        if expands:
            patches.set(type(task), "get_mapped_ti_count", lambda *_, **__: 1)
        patches.wrap(taskinstance, "process_params", lenient)
        session = settings.Session()
        patches.enter_context(taskinstance.set_current_task_instance_session(session))
        context = instance.get_template_context(session)
        context["triggering_dataset_events"] = {}
        return context
