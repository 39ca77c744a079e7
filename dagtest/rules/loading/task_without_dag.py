from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("task-without-dag", Severity.ERROR)
def task_without_dag(repo: Snapshot) -> Iterator[Problem]:
    """A task is built outside any `with DAG(...)` block, with no `dag=` and no dependency.

    The file loads, and the task is in no DAG.
    """
    for file in repo.files:
        for task in file.loose_tasks:
            help = "indent it into the `with` block, or pass dag="
            yield Problem(
                task.location, f"the task {task.name!r} is in no DAG, so it never runs", help, envs=(file.env,)
            )
