"""Task groups that repeat until their gate task says stop, as `group.loop(...)` makes them from Airflow 3.4."""

from collections.abc import Iterable
from typing import Any

from dagtest.airflow.state import UNMAPPED, ActiveRun
from dagtest.model.runs import TaskResult


def enclosing_loop(task: Any) -> Any:
    """Return the looping group that holds a task, or None."""
    group = task.task_group
    while group is not None and not hasattr(group, "gate_task_id"):
        group = group.parent_group
    return group


def goes_on(run: ActiveRun, task: Any) -> bool:
    """Tell whether this task is a gate that has just asked for another iteration."""
    loop = enclosing_loop(task)
    if loop is None or loop.gate_task_id != task.task_id:
        return False
    return task.task_id in run.continuing and run.results[task.task_id][UNMAPPED].state == "success"


def forget_iteration(run: ActiveRun, task_ids: Iterable[str]) -> dict[str, list[TaskResult]]:
    """Make a loop's tasks ready to run again, and return the results that they had."""
    ids = set(task_ids)
    run.continuing -= ids
    run.skipped = {instance for instance in run.skipped if instance[0] not in ids}
    for task_id in ids:
        run.counts.pop(task_id, None)
        run.followed.pop(task_id, None)
    return {task_id: list(run.results.pop(task_id).values()) for task_id in ids}


def carry_over(earlier: list[TaskResult], latest: TaskResult) -> None:
    """A task's result is that of its last iteration, with all that the earlier ones did."""
    latest.touches[:0] = [touch for result in earlier for touch in result.touches]
    latest.sql[:0] = [sql for result in earlier for sql in result.sql]
    latest.log = "".join(result.log for result in earlier) + latest.log
    latest.seconds += sum(result.seconds for result in earlier)


def has_read_data(run: ActiveRun, gate: Any) -> bool:
    results = (result for task in enclosing_loop(gate) for result in run.results.get(task.task_id, {}).values())
    return any(result.touches for result in results)
