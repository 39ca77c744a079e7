from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("start-after-end", Severity.ERROR)
def start_after_end(repo: Snapshot) -> Iterator[Problem]:
    """The start date lies after the end date.

    The DAG never runs.
    """
    for dag in repo.dags:
        start, end = dag.timing.start_date, dag.timing.end_date
        if start and end and start > end and not dag.timing.start_moves:
            message = f"start_date {start:%Y-%m-%d} is after end_date {end:%Y-%m-%d}, so the DAG never runs"
            yield dag.problem(dag.argument("end_date"), message)
