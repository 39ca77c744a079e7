from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.graph import TaskGraph
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule

SKIPPED_BY_ANY = ("all_success", "none_skipped")
SKIPPED_BY_ALL = ("none_failed_min_one_success", "one_success")


@rule("join-always-skipped", Severity.ERROR)
def join_always_skipped(repo: Snapshot) -> Iterator[Problem]:
    """A task that joins the arms of a branch is skipped whichever arm is taken.

    Under the default trigger rule, one skipped parent skips a task. The run still ends green.
    """
    for dag in repo.dags:
        graph = TaskGraph(dag)
        for branch in () if dag.cycle else dag.tasks:
            outcomes = branch.branch.outcomes if branch.branch else None
            if not outcomes or not all(graph.tasks.keys() >= set(chosen) for chosen in outcomes):
                continue
            always = set.intersection(*(_skipped(graph, branch.task_id, chosen) for chosen in outcomes))
            for task in dag.tasks:
                if task.task_id in always and len(task.upstream) > 1 and always.isdisjoint(task.upstream):
                    message = f"{task.task_id!r} is skipped whichever way {branch.task_id!r} branches"
                    yield task.problem(task.location, message, 'set trigger_rule="none_failed_min_one_success"')


def _skipped(graph: TaskGraph, branch: str, chosen: list[str]) -> set[str]:
    skipped = {
        arm for arm in graph.downstream[branch] if not any(arm == id or graph.precedes(id, arm) for id in chosen)
    }
    for task in graph.ordered:
        parents = [parent in skipped for parent in task.upstream]
        if any(parents) and task.trigger_rule in SKIPPED_BY_ANY + SKIPPED_BY_ALL * all(parents):
            skipped.add(task.task_id)
    return skipped
