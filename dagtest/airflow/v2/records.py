"""The rows that Airflow 2's scheduler would keep for a run."""

from collections.abc import Iterable, Mapping
from typing import Any

from airflow.datasets import Dataset, DatasetAlias
from airflow.models import DagRun, TaskInstance, xcom
from airflow.models.base import Base
from airflow.models.dataset import DatasetAliasModel, DatasetEvent, DatasetModel
from airflow.models.taskmap import TaskMap
from airflow.utils import timezone
from airflow.utils.session import create_session
from airflow.utils.types import DagRunType
from sqlalchemy import bindparam, delete, func, select, update

from dagtest.airflow.assets import AssetUpdate
from dagtest.airflow.history import recorded_state
from dagtest.airflow.schedule import Plan
from dagtest.airflow.state import RETURN_KEY, UNMAPPED, ActiveRun

RUN_TYPES = {"scheduled": DagRunType.SCHEDULED, "manual": DagRunType.MANUAL, "asset": DagRunType.DATASET_TRIGGERED}
_RUN_TABLES = ("xcom", "task_map", "task_reschedule", "task_instance_history", "task_instance", "dag_run")


def _has_key(model: Any) -> list[Any]:
    columns = {"dag": model.dag_id, "run": model.run_id, "task": model.task_id, "index": model.map_index}
    return [column == bindparam(name) for name, column in columns.items()]


# Building a statement takes longer than running it, and each task needs these.
_SELECT_INSTANCE = select(TaskInstance).where(*_has_key(TaskInstance))
_UPDATE_INSTANCE = update(TaskInstance.__table__).where(*_has_key(TaskInstance))
_DELETE_INSTANCE = delete(TaskInstance.__table__).where(*_has_key(TaskInstance))
_SELECT_XCOMS = select(xcom.BaseXCom.key, xcom.BaseXCom.value).where(*_has_key(xcom.BaseXCom))


def new_dag_run(dag_id: str, plan: Plan, conf: Mapping[str, Any], run_id: str) -> Any:
    dag_run = DagRun(
        dag_id=dag_id,
        run_id=run_id,
        execution_date=plan.logical_date,
        start_date=plan.run_after,
        data_interval=(plan.start, plan.end),
        run_type=RUN_TYPES[plan.kind],
        external_trigger=plan.kind == "manual",
        state="running",
    )
    dag_run.conf = conf
    return dag_run


class RunRecords:
    def __init__(self) -> None:
        self._events_before: dict[ActiveRun, int] = {}
        """The id of the last dataset event when each run began. A cleared run keeps those of its first time."""

    def begin(self, run: ActiveRun) -> None:
        with create_session() as session:
            self._events_before[run] = session.scalar(select(func.max(DatasetEvent.id))) or 0
            for table in map(Base.metadata.tables.get, _RUN_TABLES):
                session.execute(delete(table).where(table.c.dag_id == run.dag.dag_id, table.c.run_id == run.run_id))
            dag_run = new_dag_run(run.dag.dag_id, run.plan, dict(run.conf), run.run_id)
            dag_run.consumed_dataset_events = _register_datasets(session, run)
            session.add(dag_run)
            _insert(session, run, ((task, UNMAPPED) for task in run.dag.tasks))

    def expand(self, run: ActiveRun, task: Any) -> None:
        with create_session() as session:
            session.execute(_DELETE_INSTANCE, _key(run, task.task_id, UNMAPPED))
            _insert(session, run, ((task, index) for index in run.indexes(task.task_id)))

    def instance(self, session: Any, run: ActiveRun, task: Any, map_index: int) -> Any:
        instance = session.scalar(_SELECT_INSTANCE, _key(run, task.task_id, map_index))
        instance.task = task
        return instance

    def push(self, run: ActiveRun, task: Any, map_index: int, key: str, value: Any) -> None:
        where = {"dag_id": task.dag_id, "task_id": task.task_id, "run_id": run.run_id, "map_index": map_index}
        xcom.XCom.set(key, value, **where)
        if key == RETURN_KEY and isinstance(value, list | dict):
            keys = list(value) if isinstance(value, dict) else None
            with create_session() as session:
                session.merge(TaskMap(**where, length=len(value), keys=keys))

    def xcoms(self, run: ActiveRun, task_id: str, map_index: int) -> dict[str, Any]:
        with create_session() as session:
            rows = session.execute(_SELECT_XCOMS, _key(run, task_id, map_index)).all()
        return {row.key: _deserialise(row) for row in rows}

    def settle(self, run: ActiveRun, task_id: str, map_index: int, state: str) -> None:
        # With a state of its own, a task that was not run would look finished to the tasks that ask.
        values = {"state": None if state == "not_run" else state}
        with create_session() as session:
            session.execute(_UPDATE_INSTANCE, _key(run, task_id, map_index) | values)

    def end(self, run: ActiveRun) -> None:
        with create_session() as session:
            DagRun.find(dag_id=run.dag.dag_id, run_id=run.run_id, session=session)[0].set_state(recorded_state(run))

    def asset_updates(self, run: ActiveRun) -> list[AssetUpdate]:
        if not any(task.outlets for task in run.dag.tasks):
            return []
        is_own = DatasetEvent.source_dag_id == run.dag.dag_id, DatasetEvent.id > self._events_before[run]
        with create_session() as session:
            return list(map(_as_update, session.scalars(select(DatasetEvent).where(*is_own))))


def _as_update(event: Any) -> AssetUpdate:
    aliases = tuple(alias.name for alias in event.source_aliases)
    return AssetUpdate(event.uri, event.uri, aliases, event.source_task_id, event.timestamp, event.id)


def _key(run: ActiveRun, task_id: str, map_index: int) -> dict[str, object]:
    return {"dag": run.dag.dag_id, "run": run.run_id, "task": task_id, "index": map_index}


def _insert(session: Any, run: ActiveRun, instances: Iterable[tuple[Any, int]]) -> None:
    rows = [TaskInstance.insert_mapping(run.run_id, task, map_index=index) for task, index in instances]
    session.bulk_insert_mappings(TaskInstance, rows)


def _deserialise(row: Any) -> Any:
    try:
        return xcom.XCom.deserialize_value(row)
    except Exception:
        # Whichever task pulls it will say so.
        return row.value


def _register_datasets(session: Any, run: ActiveRun) -> list[Any]:
    """Add the DAG's datasets, and return the events that the run consumes, or an empty one for each awaited."""
    awaited = dict(run.dag.timetable.dataset_condition.iter_datasets()) if run.plan.kind == "asset" else {}
    declared = [item for task in run.dag.tasks for item in (*task.inlets, *task.outlets)]
    if not awaited and not declared:
        return []
    datasets = {model.uri: model for model in session.scalars(select(DatasetModel))}
    for dataset in (*awaited.values(), *(item for item in declared if isinstance(item, Dataset))):
        if dataset.uri not in datasets:
            datasets[dataset.uri] = DatasetModel.from_public(dataset)
    aliases = {item.name for item in declared if isinstance(item, DatasetAlias)}
    aliases -= set(session.scalars(select(DatasetAliasModel.name)))
    session.add_all([*datasets.values(), *(DatasetAliasModel(name=name) for name in aliases)])
    session.flush()
    if run.plan.updates:
        return [session.get(DatasetEvent, update.event) for update in run.plan.updates]
    return [DatasetEvent(dataset_id=datasets[uri].id, extra={}, timestamp=timezone.utcnow()) for uri in awaited]
