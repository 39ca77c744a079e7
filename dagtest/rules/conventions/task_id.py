import re
from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("task-id", Severity.ERROR)
def task_id(repo: Snapshot) -> Iterator[Problem]:
    """A task's id does not match `conventions.task-id-pattern`.

    The prefixes of its task groups are left out. Ids that Airflow itself refuses are import errors.
    """
    if pattern := repo.settings.conventions.task_id_pattern:
        for dag in repo.dags:
            for task in dag.tasks:
                group = task.task_id.rpartition(".")[0]
                own = task.task_id.removeprefix(f"{group}.") if group in dag.groups else task.task_id
                if not re.fullmatch(pattern, own):
                    yield task.problem(task.location, f"the task id {own!r} does not match {pattern}", cause=pattern)
