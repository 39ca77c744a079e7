from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("start-date-moves", Severity.WARNING)
def start_date_moves(repo: Snapshot) -> Iterator[Problem]:
    """The start date is computed from the clock.

    It changes from one parse to another, so runs are missed or never become due, and Airflow 3 stores a new
    version of the DAG each time. The file is loaded again with the clock set a year ahead, so
    `datetime(now.year, 1, 1)` is found too.
    """
    for dag in repo.dags:
        if dag.timing.start_moves:
            yield dag.problem(dag.argument("start_date"), "start_date moves with the clock", "write a fixed date")
