from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.model.suggest import did_you_mean
from dagtest.rules.registry import rule


@rule("branch-unknown-task", Severity.ERROR)
def branch_unknown_task(repo: Snapshot) -> Iterator[Problem]:
    """A branch can choose an id that the DAG does not have.

    The task fails on the day that it makes that choice. A task in a group has the group's id in front of its own.
    """
    for dag in repo.dags:
        ids = {task.task_id for task in dag.tasks} | set(dag.groups)
        for task in dag.tasks:
            for target, location in task.branch.targets if task.branch else ():
                if target not in ids:
                    message = f"the branch can choose {target!r}, and the DAG has no such task"
                    yield task.problem(location, message, did_you_mean(target, ids))
