"""What the earlier runs of a backfill mean for a later one."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from dagtest.airflow.state import ActiveRun
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import TaskResult

_HELD = "depends_on_past holds it back"


def runs_before(runs: Iterable[ActiveRun], dag_id: str, moment: datetime | None) -> list[ActiveRun]:
    """A DAG's runs with an earlier logical date, the latest first."""
    own = [run for run in runs if run.dag.dag_id == dag_id and run.plan.logical_date]
    earlier = [run for run in own if moment and run.plan.date < moment]
    return sorted(earlier, key=lambda run: run.plan.date, reverse=True)


def held_by_past(runs: Iterable[ActiveRun], run: ActiveRun, task: Any) -> Obstacle | None:
    """Why Airflow would leave a task waiting. One that dagtest could not run is taken to have succeeded."""
    for result in _results(run, task.upstream_task_ids):
        if _is_held(result):
            return result.needs[0]
    awaited = [task.task_id, *(task.downstream_task_ids if task.wait_for_downstream else ())]
    for previous in runs_before(runs, run.dag.dag_id, run.plan.logical_date)[:1] if task.depends_on_past else ():
        for result in _results(previous, awaited):
            if result.state in ("failed", "upstream_failed") or _is_held(result):
                reason = f"{_HELD}, as {result.task} did not succeed in the run of {previous.plan.name}"
                return Obstacle("upstream", reason, "mend that run first", result.task)
    return None


def recorded_state(run: ActiveRun) -> str:
    """What later runs learn of it. A task that waits for the run that it triggered must not take it to have ended."""
    if run.state != "not_run":
        return run.state
    return "running" if run.parent or any(map(_is_held, run.all_results())) else "success"


def _results(run: ActiveRun, task_ids: Iterable[str]) -> list[TaskResult]:
    return [result for task_id in sorted(task_ids) for result in run.results.get(task_id, {}).values()]


def _is_held(result: TaskResult) -> bool:
    return result.state == "not_run" and (result.reason or "").startswith(_HELD)
