from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.graph import TaskGraph
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("branch-not-downstream", Severity.ERROR)
def branch_not_downstream(repo: Snapshot) -> Iterator[Problem]:
    """A branch can choose a task that does not come after it.

    A branch only skips its own children, so that task runs whatever is chosen, and choosing it skips all the others.
    """
    for dag in repo.dags:
        graph = TaskGraph(dag)
        for task in () if dag.cycle else dag.tasks:
            for target, location in task.branch.targets if task.branch else ():
                if target in graph.tasks and not graph.precedes(task.task_id, target):
                    message = f"the branch can choose {target!r}, which is not downstream of {task.task_id!r}"
                    yield task.problem(location, message, f"add {task.task_id} >> {target}")
