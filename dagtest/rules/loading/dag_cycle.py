from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("dag-cycle", Severity.ERROR)
def dag_cycle(repo: Snapshot) -> Iterator[Problem]:
    """Tasks depend on each other in a circle.

    Airflow refuses the DAG. The finding stands at the line that closes the circle.
    """
    for dag in repo.dags:
        if dag.cycle:
            message = f"the tasks form a cycle: {' >> '.join(dag.cycle)}"
            yield dag.problem(dag.cycle_location or dag.location, message, "remove one of these dependencies")
