"""Runs tasks with `TaskInstance._run_raw_task`, on the database in memory."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from traceback import walk_stack
from typing import Any

from airflow import settings
from airflow.exceptions import DagRunAlreadyExists, TaskDeferred
from airflow.models import DagRun, TaskInstance, taskinstance
from airflow.models.abstractoperator import AbstractOperator
from airflow.models.skipmixin import SkipMixin
from airflow.serialization.serialized_objects import BaseSerialization
from airflow.utils import task_instance_session
from lazy_object_proxy import Proxy
from sqlalchemy import event
from sqlalchemy.orm.attributes import set_committed_value

from dagtest.airflow.executor import HISTORY, OWN_DATABASE, REAL_EVENTS, Services
from dagtest.airflow.mapping import base_named, index_mapped_dependants, is_mapped
from dagtest.airflow.patches import Patches, do_nothing
from dagtest.airflow.state import RETURN_KEY, ActiveRun, Attempt, Deferral, Outcome
from dagtest.airflow.v2.database import blank_database
from dagtest.airflow.v2.records import RunRecords

# Now, as a worker imports this before it forks for each run.
blank_database()

# E-mail, and records that only the web UI reads.
_NEEDLESS = ((TaskInstance, "email_alert"), (taskinstance, "_update_rtif"), (taskinstance, "_add_log"))
_OWN_RUN_FILES = ("models/taskinstance.py", "models/xcom.py", "models/skipmixin.py", "v2/records.py")


class Executor2(RunRecords):
    def __init__(self, services: Services, patches: Patches) -> None:
        super().__init__()
        self._services = services
        self._reschedule_date: datetime | None = None
        patches.set(taskinstance, "timeout", services.timeout)
        patches.set(taskinstance, "_run_finished_callback", self._call_back)
        patches.set(TaskInstance, "_run_execute_callback", self._call_back_on_execute)
        patches.set(SkipMixin, "_set_state_to_skipped", staticmethod(self._skip))
        patches.wrap(TaskInstance, "get_template_context", self._context)
        patches.wrap(TaskInstance, "get_previous_dagrun", self._previous_run)
        patches.set(TaskInstance, "save_to_db", staticmethod(_save))
        patches.wrap(TaskInstance, "xcom_pull", self._pull)
        patches.wrap(TaskInstance, "_handle_reschedule", self._reschedule)
        for owner, name in _NEEDLESS:
            patches.set(owner, name, do_nothing)
        # Working out a priority weight takes a walk over all that is downstream.
        patches.set(sys.modules["airflow.task.priority_strategy"]._DownstreamPriorityWeightStrategy, "get_weight", _one)
        index_mapped_dependants(patches, AbstractOperator)
        event.listen(settings.engine, "before_execute", self._watch_query)
        patches.callback(event.remove, settings.engine, "before_execute", self._watch_query)

    def attempt(self, run: ActiveRun, attempt: Attempt) -> Outcome:
        with Patches() as patches, settings.Session.session_factory() as session:
            # A triggered DAG's tasks run while the triggering one holds this.
            patches.set(task_instance_session, "__current_task_instance_session", None)
            self._prepare(attempt.task, patches)
            instance = self.instance(session, run, attempt.task, attempt.map_index)
            instance.state, instance.try_number, instance.start_date = "running", attempt.try_number, attempt.started
            instance.next_method = attempt.resumption and attempt.resumption.method
            instance.next_kwargs = attempt.resumption and _as_stored(attempt.resumption.kwargs)
            # Nothing else changes its row meanwhile, and a first start finds no XComs to clear.
            instance.refresh_from_db = do_nothing
            if attempt.try_number == 1 and not attempt.reschedules:
                instance.clear_xcom_data = do_nothing
            try:
                instance._run_raw_task(session=session, raise_on_defer=True)
            except TaskDeferred as deferred:
                deferral = Deferral(
                    deferred.trigger, deferred.method_name, deferred.kwargs or {}, deferred.timeout, instance
                )
                return Outcome("deferred", deferral=deferral)
            except BaseException as error:
                cause = error.__context__ if isinstance(error.__context__, SystemExit) else error
                if not session.is_active:
                    # Airflow could not store what the task left, and a worker would crash.
                    session.rollback()
                    return Outcome("failed", getattr(cause, "orig", None) or cause)
                return Outcome("up_for_retry" if instance.state == "up_for_retry" else "failed", cause)
            state = getattr(instance.state, "value", instance.state)
            return Outcome(state, reschedule_date=self._reschedule_date if state == "up_for_reschedule" else None)

    def next_iteration(self, run: ActiveRun, task_ids: list[str]) -> None:
        """Airflow 2 has no loops."""

    def callback_context(self, run: ActiveRun, task: Any, map_index: int) -> Any:
        session = settings.Session()
        return self.instance(session, run, task, map_index).get_template_context(session)

    def _prepare(self, task: Any, patches: Patches) -> None:
        if is_mapped(task):
            # The runner overwrites its Params with their values. Any other task it copies first.
            patches.callback(setattr, task, "params", task.params)
        if base := base_named(task, "TriggerDagRunOperator"):
            patches.set(sys.modules[base.__module__], "trigger_dag", self._trigger)
        if base_named(task, "_BasePythonVirtualenvOperator"):
            # The new process cannot reach a database in our memory.
            secrets = self._services.secrets()
            variables = secrets.env.variables | secrets.changed
            patches.environ({f"AIRFLOW_VAR_{key.upper()}": text for key, text in variables.items() if text is not None})

    def _trigger(self, dag_id: str, run_id: str, conf: Any, execution_date: datetime, **_: Any) -> Any:
        reset = taskinstance._CURRENT_CONTEXT[-1]["task"].reset_dag_run
        run = self._services.trigger(
            dag_id, run_id, execution_date, json.loads(conf) if isinstance(conf, str) else conf, reset
        )
        if run is None:
            raise DagRunAlreadyExists(DagRun.find_duplicate(dag_id, run_id, execution_date), execution_date, run_id)
        return DagRun.find(dag_id=dag_id, run_id=run.run_id)[0]

    def _context(self, build: Callable[..., Any], instance: Any, *args: Any, **kwargs: Any) -> Any:
        context = build(instance, *args, **kwargs)
        if run := self._services.runs.get((instance.dag_id, instance.run_id)):
            set_committed_value(context["dag_run"], "conf", run.conf)
            for name in () if run.plan.updates else ("triggering_dataset_events", "inlet_events"):
                context[name] = Proxy(partial(self._read_events, context[name]))
        return context

    def _read_events(self, events: Any) -> Any:
        self._services.gap(REAL_EVENTS)
        return events

    def _watch_query(self, connection: Any, query: Any, many: Any, parameters: Any, options: Any) -> None:
        """Notice when the user's code asks the database about anything but its own run."""
        for frame, _ in walk_stack(sys._getframe()):
            code = frame.f_code
            if code.co_filename.endswith(_OWN_RUN_FILES) or code.co_name.startswith("get_task_instance"):
                return
            if self._services.code.relative(code.co_filename):
                self._services.gap(OWN_DATABASE)
                return

    def _previous_run(self, find: Callable[..., Any], instance: Any, *args: Any, **kwargs: Any) -> Any:
        """Each context asks twice, and nearly always there is none."""
        runs = [dag_id for dag_id, _ in self._services.runs if dag_id == instance.dag_id]
        return find(instance, *args, **kwargs) if len(runs) > 1 else None

    def _pull(self, pull: Callable[..., Any], instance: Any, *args: Any, **kwargs: Any) -> Any:
        asked = dict(zip(("task_ids", "dag_id", "key", "include_prior_dates"), args, strict=False)) | kwargs
        if (task_ids := asked.get("task_ids")) is None:
            is_found = instance.task is None or pull(instance, *args, **kwargs) is not None
            task_ids = () if is_found else instance.task.upstream_task_ids
        for task_id in [task_ids] if isinstance(task_ids, str) else task_ids:
            self._services.pulled(asked.get("dag_id") or instance.dag_id, task_id, asked.get("key", RETURN_KEY))
        value = pull(instance, *args, **kwargs)
        if value is None and asked.get("include_prior_dates"):
            self._services.gap(HISTORY)
        return value

    def _skip(self, dag_run: Any, tasks: Sequence[str | tuple[str, int]], session: Any) -> None:
        run = self._services.runs[dag_run.dag_id, dag_run.run_id]
        run.skip(task for task in tasks if isinstance(task, str))
        run.skipped.update(task for task in tasks if isinstance(task, tuple))

    def _reschedule(
        self, handle: Callable[..., None], instance: Any, start: Any, error: Any, *args: Any, **kwargs: Any
    ) -> None:
        self._reschedule_date = error.reschedule_date
        handle(instance, start, error, *args, **kwargs)

    def _call_back(self, *, callbacks: Any, context: Any) -> None:
        listed: Iterable[Any] = callbacks if isinstance(callbacks, list) else filter(None, [callbacks])
        for callback in listed:
            self._services.callback(callback, context)

    def _call_back_on_execute(self, context: Any, task: Any) -> None:
        self._call_back(callbacks=task.on_execute_callback, context=context)


def _as_stored(kwargs: dict[str, Any]) -> Any:
    """What a deferred task passes on goes through the database, which keeps any unknown object as text."""
    return BaseSerialization.deserialize(BaseSerialization.serialize(kwargs))


def _save(ti: Any, session: Any, refresh_dag: bool = False) -> None:
    if ti not in session:
        session.merge(ti)
    session.commit()


def _one(*_: Any) -> int:
    return 1
