"""Answers a running task's messages from memory, in place of the supervisor and the API server."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from airflow.sdk.exceptions import ErrorType
from airflow.sdk.execution_time import comms

from dagtest.airflow.executor import HISTORY, Services
from dagtest.airflow.mapping import base_named
from dagtest.airflow.state import UNMAPPED, ActiveRun, Attempt
from dagtest.airflow.v3.assets import AssetMessages
from dagtest.airflow.v3.history import HistoryMessages
from dagtest.airflow.v3.instances import new_dag_run
from dagtest.airflow.v3.secrets import IdleSupervisor
from dagtest.airflow.v3.xcoms import TaskKey
from dagtest.model.obstacles import Obstacle
from dagtest.verdict.events import NotRun


class Supervisor(HistoryMessages, AssetMessages, IdleSupervisor):
    def __init__(self, services: Services) -> None:
        IdleSupervisor.__init__(self, services.secrets)
        AssetMessages.__init__(self, services)
        HistoryMessages.__init__(self, services)
        self.dag_runs = {}
        self.running: list[tuple[ActiveRun, Attempt]] = []
        self.refusal: Exception | None = None
        """Why the last trigger would fail its task, which the runner does not say."""
        self._stores: dict[TaskKey, dict[int, dict[str, Any]]] = defaultdict(dict)
        """What each instance keeps from one try to the next."""

    def clear(self, task: TaskKey) -> None:
        """As when a date is run anew. Airflow 3.3 keeps a cleared task's stores, with which a job is not sent again."""
        self.xcoms.pop(task, None)
        self.earlier_xcoms.pop(task, None)
        self._stores.pop(task, None)

    def end_iteration(self, task: TaskKey) -> None:
        self.earlier_xcoms[task].append(self.xcoms.pop(task, {}))
        self._stores.pop(task, None)

    def unknown(self, message: Any) -> Any:
        reason = f"it sends Airflow a {type(message).__name__} request, which a dry run cannot answer"
        raise NotRun(Obstacle("unsupported", reason))

    def _ignore(self, message: Any) -> None:
        """The runner also returns what these say."""

    on_TaskState = on_SucceedTask = on_RetryTask = on_DeferTask = on_RescheduleTask = _ignore
    on_SetRenderedFields = on_SetRenderedMapIndex = on_SetExecutionTimeout = on_UpdateDagRunNote = _ignore

    def on_SkipDownstreamTasks(self, message: Any) -> None:
        run, _ = self.running[-1]
        run.skipped |= {(task, UNMAPPED) if isinstance(task, str) else (task[0], task[1]) for task in message.tasks}

    def on_GetTaskRescheduleStartDate(self, message: Any) -> Any:
        return comms.TaskRescheduleStartDate(start_date=self.running[-1][1].started)

    def on_GetVariable(self, message: Any) -> Any:
        if (value := self.secrets().variable(message.key)) is None:
            self.secrets().lookups[-1].missing = True
            return comms.ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND, detail={"key": message.key})
        return comms.VariableResult(key=message.key, value=value)

    def on_GetVariableKeys(self, message: Any) -> Any:
        values = self.secrets().env.variables | self.secrets().changed
        keys = sorted(
            key for key, value in values.items() if value is not None and key.startswith(message.prefix or "")
        )
        return comms.VariableKeysResult(keys=keys[message.offset :][: message.limit], total_entries=len(keys))

    def on_GetConnection(self, message: Any) -> Any:
        if (fields := self.secrets().connection(message.conn_id)) is None:
            return comms.ErrorResponse(error=ErrorType.CONNECTION_NOT_FOUND, detail={"conn_id": message.conn_id})
        return comms.ConnectionResult(conn_id=message.conn_id, **fields)

    def on_TriggerDagRun(self, message: Any) -> Any:
        arguments = (message.dag_id, message.run_id, message.logical_date, message.conf, message.reset_dag_run)
        if (run := self.services.trigger(*arguments)) is None:
            self.refusal = RuntimeError(f"{message.dag_id} already has a run for this date or id; set reset_dag_run")
            return comms.ErrorResponse(error=ErrorType.DAGRUN_ALREADY_EXISTS)
        self.services.runs[message.dag_id, message.run_id] = run
        self.refusal = RuntimeError(f"the triggered run of {message.dag_id} ended as {run.state}")
        return comms.OKResponse(ok=True)

    def on_GetDag(self, message: Any) -> Any:
        unknown = dict.fromkeys(("bundle_name", "bundle_version", "relative_fileloc", "owners", "next_dagrun"))
        return comms.DagResult(dag_id=message.dag_id, is_paused=False, tags=[], **unknown)

    def on_GetDagRun(self, message: Any) -> Any:
        run = self._run(message)
        return comms.DagRunResult.model_construct(**dict(new_dag_run(run.dag.dag_id, run.plan, run.conf, run.run_id)))

    def on_GetDagRunState(self, message: Any) -> Any:
        state = self._run(message).state
        return comms.DagRunStateResult(state="running" if state == "not_run" else state)

    def on_GetDRCount(self, message: Any) -> Any:
        return comms.DRCount(count=sum(run.state in (message.states or [run.state]) for run in self._runs(message)))

    def on_GetTICount(self, message: Any) -> Any:
        count = 0
        for run in self._runs(message):
            if message.states or message.map_index is not None:
                count += sum(not message.states or state in message.states for *_, state in _instances(run, message))
            else:
                # Each instance of a mapped task asks this, so it must not take a walk over all of them.
                count += sum(len(run.indexes(task_id)) for task_id in _task_ids(run, message))
        return comms.TICount(count=count)

    def on_GetTaskStates(self, message: Any) -> Any:
        states: dict[str, dict[str, str | None]] = defaultdict(dict)
        for run in self._runs(message):
            for task_id, index, state in _instances(run, message):
                states[run.run_id][task_id if index == UNMAPPED else f"{task_id}_{index}"] = state
        return comms.TaskStatesResult(task_states=states)

    def on_GetTaskStateStore(self, message: Any) -> Any:
        if message.key not in self._store():
            return comms.ErrorResponse(error=ErrorType.TASK_STORE_NOT_FOUND)
        return comms.TaskStateStoreResult(value=self._store()[message.key])

    def on_SetTaskStateStore(self, message: Any) -> Any:
        self._store()[message.key] = message.value
        return comms.OKResponse(ok=True)

    def on_DeleteTaskStateStore(self, message: Any) -> Any:
        self._store().pop(message.key, None)
        return comms.OKResponse(ok=True)

    def on_ClearTaskStateStore(self, message: Any) -> Any:
        self._store().clear()
        return comms.OKResponse(ok=True)

    def _store(self) -> dict[str, Any]:
        run, attempt = self.running[-1]
        return self._stores[(*run.key, attempt.task.task_id)].setdefault(attempt.map_index, {})

    def _run(self, message: Any) -> ActiveRun:
        if run := self.services.runs.get((message.dag_id, message.run_id)):
            return run
        reason = f"it asks about the run {message.run_id} of {message.dag_id}, which a dry run does not have"
        raise NotRun(Obstacle("missing", reason))

    def _runs(self, message: Any) -> list[ActiveRun]:
        runs = [
            run
            for (dag_id, run_id), run in self.services.runs.items()
            if dag_id == message.dag_id
            and run_id in (message.run_ids or [run.run_id])
            and run.plan.logical_date in (message.logical_dates or [run.plan.logical_date])
        ]
        # TriggerDagRunOperator asks whether its own run exists already, which in a first run it does not.
        if not runs and not (self.running and base_named(self.running[-1][1].task, "TriggerDagRunOperator")):
            self.services.gap(HISTORY)
        return runs


def _task_ids(run: ActiveRun, message: Any) -> list[str]:
    if message.task_group_id:
        return [task.task_id for task in run.dag.task_group.get_task_group_dict().get(message.task_group_id, ())]
    return [task_id for task_id in message.task_ids or run.dag.task_dict if task_id in run.dag.task_dict]


def _instances(run: ActiveRun, message: Any) -> Iterator[tuple[str, int, str | None]]:
    for task_id in _task_ids(run, message):
        for index in run.indexes(task_id):
            if message.map_index in (None, index):
                yield task_id, index, _state(run, task_id, index)


def _state(run: ActiveRun, task_id: str, index: int) -> str | None:
    results = run.results.get(task_id)
    if results is None:
        return None
    if index in results:
        return results[index].state
    # Instances run in order, so the first without a result is the one that is running.
    return "running" if index <= len(results) else None
