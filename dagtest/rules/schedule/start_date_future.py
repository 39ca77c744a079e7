from collections.abc import Iterator
from datetime import timedelta

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule

PLANNED_LAUNCH = timedelta(days=60)


@rule("start-date-future", Severity.ERROR)
def start_date_future(repo: Snapshot) -> Iterator[Problem]:
    """The start date lies in the future.

    Nothing is scheduled until then, and a run started by hand ends green without running a task.
    A date within 60 days may be a planned launch, and is only a warning.
    """
    for dag in repo.dags:
        start = dag.timing.start_date
        if start and start > repo.now and not dag.timing.start_moves:
            message = f"start_date {start:%Y-%m-%d} is in the future, and no task runs before it"
            severity = Severity.WARNING if start < repo.now + PLANNED_LAUNCH else None
            yield Problem(dag.argument("start_date"), message, dag=dag.dag_id, envs=(dag.env,), severity=severity)
