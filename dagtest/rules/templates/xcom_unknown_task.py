from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.model.suggest import did_you_mean
from dagtest.rules.registry import rule


@rule("xcom-unknown-task", Severity.ERROR)
def xcom_unknown_task(repo: Snapshot) -> Iterator[Problem]:
    """`xcom_pull` names a task that the DAG does not have.

    The pull gives None, and nothing fails. A task in a group has the group's id in front of its own.
    """
    for dag in repo.dags:
        ids = {task.task_id for task in dag.tasks}
        for task in dag.tasks:
            for pull in task.pulls:
                if pull.task_id is not None and pull.task_id not in ids:
                    message = f"xcom_pull names {pull.task_id!r}, and the DAG has no such task"
                    yield task.problem(pull.location, message, did_you_mean(pull.task_id, ids))
