from collections.abc import Iterator

from dagtest.model.findings import NotChecked, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.wiring.links import unknown_dags


@rule("trigger-unknown-dag", Severity.ERROR)
def trigger_unknown_dag(repo: Snapshot) -> Iterator[Problem | NotChecked]:
    """A task triggers a DAG that the repository does not define.

    The task fails on every run, and the other pipeline never starts.
    If that DAG lives in another repository, list it under `external-dags`.
    """
    return unknown_dags(repo, "trigger")
