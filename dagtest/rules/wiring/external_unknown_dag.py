from collections.abc import Iterator

from dagtest.model.findings import NotChecked, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.wiring.links import unknown_dags


@rule("external-unknown-dag", Severity.ERROR)
def external_unknown_dag(repo: Snapshot) -> Iterator[Problem | NotChecked]:
    """An `ExternalTaskSensor` or `ExternalTaskMarker` names a DAG that the repository does not define.

    The sensor waits until it times out; clearing through the marker fails.
    If that DAG lives in another repository, list it under `external-dags`.
    """
    return unknown_dags(repo, "sensor", "marker")
