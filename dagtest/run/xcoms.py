"""What a task gets when it asks for the XCom of one that was stubbed, left out or not run."""

from typing import Any

from dagtest.airflow.executor import Executor
from dagtest.airflow.state import RETURN_KEY, UNMAPPED, ActiveRun
from dagtest.load.recording import Recording
from dagtest.load.runtime import Runtime
from dagtest.model.obstacles import Obstacle
from dagtest.run.stand_ins import NOTHING, stand_in
from dagtest.verdict.events import NotRun


class MissingXComs:
    def __init__(self, runtime: Runtime, executor: Executor, *, assume: bool) -> None:
        self._runtime, self._executor, self._assume = runtime, executor, assume

    def pulled(self, run: ActiveRun, task: Any, task_id: str, key: str, recording: Recording) -> None:
        """Supply the value, note its lack, or stop the task. The pull has not been answered yet."""
        results = run.results.get(task_id, {}).values()
        if task_id in run.absent and task_id in task.get_flat_relative_ids(upstream=True):
            raise NotRun(self.lacking(run, task_id, key))
        if task_id in run.stubs and not any(key in result.xcom for result in results):
            recording.note(self.lacking(run, task_id, key), "refused")
        elif lacking := [each.map_index for each in results if each.state == "not_run" and key not in each.xcom]:
            is_supplied = key == RETURN_KEY and task_id in run.lengths
            value = is_supplied or self._supply(run, task_id, key, task, lacking)
            if value is None:
                raise NotRun(self.lacking(run, task_id, key))
            if value is not NOTHING:
                reason = f"{_value(key)} of {task_id} is made up"
                recording.note(
                    Obstacle("unconfirmed", reason, f"give it with --stub {task_id}=JSON", task_id), "made up"
                )

    def stand_in_for_list(self, run: ActiveRun, task_id: str, consumer: Any) -> bool:
        if not run.has_not_run(task_id) or list(run.results[task_id]) != [UNMAPPED]:
            return False
        with self._runtime.fakes.task():
            value = self._supply(run, task_id, RETURN_KEY, consumer, [UNMAPPED])
        if isinstance(value, list):
            run.lengths[task_id] = len(value)
        return task_id in run.lengths

    def lacking(self, run: ActiveRun, task_id: str, key: str) -> Obstacle:
        remedy = f"use {'--with-upstream, or ' if task_id in run.absent else ''}--stub {task_id}=JSON"
        return Obstacle("upstream", f"it needs {_value(key)} of {task_id}", remedy, task_id)

    def _supply(self, run: ActiveRun, task_id: str, key: str, consumer: Any, indexes: list[int]) -> Any:
        producer = run.dag.task_dict[task_id]
        has_instances = task_id in run.counts or not producer.get_needs_expansion()
        value = stand_in(producer, key, consumer, self._runtime.code) if self._assume and has_instances else None
        if value is not None and value is not NOTHING:
            for map_index in indexes:
                self._executor.push(run, producer, map_index, key, value)
        return value


def _value(key: str) -> str:
    return "the value" if key == RETURN_KEY else f"the XCom {key!r}"
