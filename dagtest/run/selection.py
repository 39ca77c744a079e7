"""Which of a DAG's tasks take part in a run."""

from collections.abc import Sequence
from typing import Any

from dagtest.airflow.state import ActiveRun
from dagtest.model.errors import UsageError
from dagtest.model.suggest import with_suggestion


def absent_tasks(run: ActiveRun, names: Sequence[str], with_upstream: bool) -> frozenset[str]:
    """Return the tasks that stay out. The stubs of upstream tasks take part, and end the search for more."""
    tasks = run.dag.task_dict
    included = _select(run.dag, names)
    seen, frontier = set(included), list(included)
    while frontier:
        for task_id in tasks[frontier.pop()].upstream_task_ids - seen:
            seen.add(task_id)
            if with_upstream or task_id in run.stubs:
                included.add(task_id)
            if not (with_upstream and task_id in run.stubs):
                frontier.append(task_id)
    return frozenset(tasks.keys() - included)


def _select(dag: Any, names: Sequence[str]) -> set[str]:
    """Return the ids of the tasks asked for. A group's id stands for all its tasks."""
    groups = dag.task_group.get_task_group_dict() if names else {}
    selected = set() if names else set(dag.task_dict)
    for name in names:
        if name not in dag.task_dict and name not in groups:
            raise UsageError(with_suggestion(f"{dag.dag_id} has no task {name!r}", name, dag.task_dict))
        selected |= {name} if name in dag.task_dict else {task.task_id for task in groups[name]}
    return selected
