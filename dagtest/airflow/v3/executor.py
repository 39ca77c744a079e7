"""Runs tasks with the Task SDK's own runner."""

import json
from collections.abc import Callable
from datetime import datetime, timezone
from logging import CRITICAL
from types import SimpleNamespace
from typing import Any

import structlog
from airflow.sdk.definitions._internal.abstractoperator import AbstractOperator
from airflow.sdk.execution_time import context as sdk_context
from airflow.sdk.execution_time import task_runner, xcom

from dagtest.airflow.assets import AssetUpdate
from dagtest.airflow.executor import REAL_EVENTS, Services
from dagtest.airflow.history import recorded_state
from dagtest.airflow.loops import enclosing_loop
from dagtest.airflow.mapping import base_named, index_mapped_dependants
from dagtest.airflow.patches import Patches, do_nothing
from dagtest.airflow.state import ActiveRun, Attempt, Deferral, Outcome
from dagtest.airflow.v3.assets import triggering_events
from dagtest.airflow.v3.bridge import open_bridge
from dagtest.airflow.v3.instances import new_dag_run, new_instance
from dagtest.airflow.v3.supervisor import Supervisor
from dagtest.model.obstacles import Obstacle
from dagtest.repo.installation import airflow_version
from dagtest.verdict.events import NotRun

_BEFORE_3_2 = airflow_version() <= (3, 1)

if airflow_version() == (3, 0):
    from airflow.utils import timeout
else:
    from airflow.sdk.execution_time import timeout  # type: ignore[no-redef]

if _BEFORE_3_2:
    from airflow.serialization.serialized_objects import BaseSerialization

    serialise = BaseSerialization.serialize
else:
    from airflow.sdk.serde import serialize as serialise  # type: ignore[no-redef]

# The runner's own remarks would bury what the task logs.
_SILENT = structlog.wrap_logger(structlog.ReturnLogger(), [], structlog.make_filtering_bound_logger(CRITICAL)).bind()


class Executor3:
    def __init__(self, services: Services, patches: Patches) -> None:
        self._services = services
        self._supervisor = Supervisor(services)
        self._dag_runs = self._supervisor.dag_runs
        self._deferral: Deferral | None = None
        patches.set(task_runner, "SUPERVISOR_COMMS", self._supervisor)
        patches.set(task_runner, "_run_task_state_change_callbacks", self._call_back)
        patches.set(
            task_runner, "_send_task_error_email" if _BEFORE_3_2 else "_send_error_email_notification", do_nothing
        )
        # Only the web UI reads these, and preparing them takes longer than all the rest of a small task.
        patches.set(task_runner, "_serialize_rendered_fields", do_nothing)
        patches.set(timeout, "timeout", services.timeout)
        patches.wrap(task_runner, "_defer_task", self._defer)
        patches.wrap(sdk_context.TriggeringAssetEventsAccessor, "__getitem__", self._read_events)
        index_mapped_dependants(patches, AbstractOperator)

    def begin(self, run: ActiveRun) -> None:
        self._dag_runs[run] = dag_run = new_dag_run(run.dag.dag_id, run.plan, run.conf, run.run_id)
        dag_run.consumed_asset_events = triggering_events(run)
        for task_id in run.dag.task_dict:
            self._supervisor.clear((*run.key, task_id))

    def expand(self, run: ActiveRun, task: Any) -> None:
        """The supervisor answers from the run itself."""

    def next_iteration(self, run: ActiveRun, task_ids: list[str]) -> None:
        for task_id in task_ids:
            self._supervisor.end_iteration((*run.key, task_id))

    def attempt(self, run: ActiveRun, attempt: Attempt) -> Outcome:
        self._supervisor.running.append((run, attempt))
        with Patches() as patches:
            patches.callback(self._supervisor.running.pop)
            if base_named(attempt.task, "_BasePythonVirtualenvOperator"):
                open_bridge(self._supervisor.send, patches)
            try:
                if enclosing_loop(attempt.task):
                    task_runner.check_xcom_backend_supports_loops(run.dag)
                instance = self._instance(run, attempt)
                context = instance.get_template_context()
                state, message, error = task_runner.run(instance, context, _SILENT)
                if state == "success":
                    self._supervisor.record_events(run, attempt, message)
            except Exception as raised:
                # A worker would crash here, on invalid Params for instance.
                return Outcome("failed", raised)
            if (decision := getattr(message, "loop_decision", None)) and not decision.stop:
                run.continuing.add(attempt.task.task_id)
            if state == "awaiting_input":
                raise NotRun(Obstacle("outside", "it waits for a person's answer"))
            if state == "deferred":
                return Outcome("deferred", deferral=self._deferral)
            if error is None and state in ("failed", "up_for_retry"):
                error = self._supervisor.refusal
            context["exception"] = error
            task_runner.finalize(instance, state, context, _SILENT, error)
        return Outcome(state.value, error, reschedule_date=getattr(message, "reschedule_date", None))

    def push(self, run: ActiveRun, task: Any, map_index: int, key: str, value: Any) -> None:
        xcom.XCom.set(key, value, dag_id=task.dag_id, task_id=task.task_id, run_id=run.run_id, map_index=map_index)

    def xcoms(self, run: ActiveRun, task_id: str, map_index: int) -> dict[str, Any]:
        pushed = self._supervisor.xcoms.get((*run.key, task_id), {})
        return {key: _deserialise(texts[map_index]) for key, texts in pushed.items() if map_index in texts}

    def settle(self, run: ActiveRun, task_id: str, map_index: int, state: str) -> None:
        """The supervisor answers from the run itself."""

    def end(self, run: ActiveRun) -> None:
        record = self._dag_runs[run]
        record.state, record.end_date = type(record.state)(recorded_state(run)), datetime.now(timezone.utc)

    def asset_updates(self, run: ActiveRun) -> list[AssetUpdate]:
        return self._supervisor.updates[run]

    def callback_context(self, run: ActiveRun, task: Any, map_index: int) -> Any:
        return new_instance(task, map_index, self._dag_runs[run]).get_template_context()

    def _instance(self, run: ActiveRun, attempt: Attempt) -> Any:
        task, resumption = attempt.task, attempt.resumption
        pushed = self._supervisor.xcoms.get((*run.key, task.task_id), {})
        loop = enclosing_loop(task)
        instance = new_instance(
            task,
            attempt.map_index,
            self._dag_runs[run],
            attempt.try_number,
            run.iterations.get(loop.group_id, 1) if loop else 1,
            expanded_ti_count=run.counts.get(task.task_id),
            task_reschedule_count=attempt.reschedules,
            next_method=resumption and resumption.method,
            next_kwargs=resumption and serialise(resumption.kwargs),
            xcom_keys_to_clear=[key for key, texts in pushed.items() if attempt.map_index in texts and not resumption],
            **({"upstream_map_indexes": _upstream_indexes(run, attempt)} if _BEFORE_3_2 else {}),
        )
        instance.start_date = attempt.started
        instance.bundle_instance = SimpleNamespace(name="dags-folder", path=run.loaded.folder, version=None)
        return instance

    def _call_back(self, task: Any, kind: str, context: Any, log: Any) -> None:
        for callback in getattr(task, kind):
            self._services.callback(callback, context)

    def _defer(self, defer: Callable[..., Any], deferred: Any, instance: Any, log: Any) -> Any:
        self._deferral = Deferral(
            deferred.trigger, deferred.method_name, deferred.kwargs or {}, deferred.timeout, instance
        )
        return defer(deferred, instance, log)

    def _read_events(self, read: Callable[..., Any], *args: Any) -> Any:
        if not any(run.plan.updates for run, _ in self._supervisor.running[-1:]):
            self._services.gap(REAL_EVENTS)
        return read(*args)


def _deserialise(text: str) -> Any:
    stored = SimpleNamespace(value=json.loads(text))
    try:
        return xcom.XCom.deserialize_value(stored)
    except Exception:
        # Whichever task pulls it will say so.
        return stored.value


def _upstream_indexes(run: ActiveRun, attempt: Attempt) -> dict[str, int | list[int] | None]:
    """Before 3.2, the API server tells a task which instances of each upstream task in a mapped group are its own."""
    group = attempt.task.get_closest_mapped_task_group()
    return {
        other.task_id: attempt.map_index if other_group is group else list(run.indexes(other.task_id))
        for other in attempt.task.upstream_list
        if (other_group := other.get_closest_mapped_task_group()) is not None
    }
