from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("dag-empty", Severity.WARNING)
def dag_empty(repo: Snapshot) -> Iterator[Problem]:
    """A DAG has no tasks, in any environment.

    Its runs succeed and do nothing. A `@task` function becomes a task only when it is called.
    """
    filled = {dag.dag_id for dag in repo.dags if dag.tasks}
    for file in repo.files:
        for dag in () if file.incomplete or file.lookups or file.loose_tasks else file.dags:
            if dag.dag_id not in filled:
                yield dag.problem(dag.location, f"the DAG {dag.dag_id!r} has no tasks", cause="empty")
