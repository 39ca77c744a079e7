from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("schedule-never-fires", Severity.ERROR)
def schedule_never_fires(repo: Snapshot) -> Iterator[Problem]:
    """The schedule gives no run at all.

    It names a day that does not exist, such as 30 February, or none between the start date and the end date.
    """
    for dag in repo.dags:
        start, end = dag.timing.start_date, dag.timing.end_date
        if not dag.timing.fires and not (start and end and start > end):
            between = " between start_date and end_date" if end else ""
            yield dag.problem(dag.argument("schedule"), f"the schedule {dag.schedule!r} never fires{between}")
