"""Which tasks a branch skips."""

from dagtest.model.dags import Task
from dagtest.model.graph import TaskGraph

SKIPPED_BY_ANY = ("all_success", "none_skipped")
SKIPPED_BY_ALL = ("none_failed_min_one_success", "one_success")


def known_outcomes(graph: TaskGraph, task: Task) -> list[list[str]]:
    """The sets of tasks that a branch can choose. Empty unless all are known, and all name existing tasks."""
    outcomes = (task.branch.outcomes if task.branch else None) or []
    return outcomes if all(graph.tasks.keys() >= set(chosen) for chosen in outcomes) else []


def skipped_by(graph: TaskGraph, branch: Task, chosen: list[str]) -> set[str]:
    """A child of the branch is spared if it is chosen, or comes after a task that is."""
    arms = (arm for arm in graph.downstream[branch.task_id] if arm not in chosen)
    skipped = {arm for arm in arms if not any(graph.precedes(task_id, arm) for task_id in chosen)}
    for task in graph.ordered:
        parents = [parent in skipped for parent in task.upstream]
        rules = SKIPPED_BY_ANY + SKIPPED_BY_ALL if all(parents) else SKIPPED_BY_ANY
        if any(parents) and task.trigger_rule in rules:
            skipped.add(task.task_id)
    return skipped
