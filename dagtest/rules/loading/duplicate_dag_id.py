from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from dagtest.model.dags import DagFacts
from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("duplicate-dag-id", Severity.ERROR)
def duplicate_dag_id(repo: Snapshot) -> Iterator[Problem]:
    """Two DAGs have the same id.

    Airflow keeps whichever it parsed last, so the two take turns. A DAG file that imports another
    registers that one's DAGs again; as both are the same DAG, that is only a warning.
    """
    namesakes: dict[tuple[str, str], list[DagFacts]] = defaultdict(list)
    for dag in repo.dags:
        namesakes[dag.dag_id, dag.env].append(dag)
    for dags in namesakes.values():
        first, *others = sorted(dags, key=lambda dag: dag.via_import)
        for dag in others:
            if dag.via_import and dag.location == first.location:
                message = f"importing {first.path} registers its DAG {dag.dag_id!r} a second time, under this file"
                help = "move what both files need into a module that defines no DAG"
                problem = replace(dag.problem(dag.made_at, message, help), severity=Severity.WARNING)
            else:
                location = dag.argument("dag_id") if dag.location.path == dag.path else dag.made_at
                message = f"duplicate DAG id {dag.dag_id!r}: it is also at {first.path}:{first.made_at.line}"
                problem = dag.problem(location, message, "give each DAG its own id")
            yield replace(problem, affects=(first.path, dag.path))
