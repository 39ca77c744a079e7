from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("xcom-without-task", Severity.ERROR)
def xcom_without_task(repo: Snapshot) -> Iterator[Problem]:
    """`xcom_pull` is given no `task_ids`, on Airflow 3.

    Airflow 2 then searched the whole run. Airflow 3 looks at the calling task alone, and gives None.
    """
    for task in repo.tasks if repo.airflow_major >= 3 else ():
        for pull in task.pulls:
            if pull.task_id is None:
                message = f"xcom_pull of {pull.key!r} has no task_ids, so it looks only at the calling task"
                yield task.problem(pull.location, message, "name the task that pushes it")
