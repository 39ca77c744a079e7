from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.graph import TaskGraph
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("xcom-not-upstream", Severity.ERROR)
def xcom_not_upstream(repo: Snapshot) -> Iterator[Problem]:
    """`xcom_pull` names a task that is not upstream.

    The value may not be there yet, and the pull then gives None. Unlike TaskFlow's
    arguments, a pull adds no dependency.
    """
    for dag in repo.dags:
        graph = TaskGraph(dag)
        for task in () if dag.cycle else dag.tasks:
            for pull in task.pulls:
                source = pull.task_id
                if source in graph.tasks and source != task.task_id and not graph.precedes(source, task.task_id):
                    message = f"xcom_pull reads from {source!r}, which is not upstream of {task.task_id!r}"
                    yield task.problem(pull.location, message, f"add {source} >> {task.task_id}", cause=source)
