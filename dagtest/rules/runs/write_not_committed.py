from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("write-not-committed", Severity.ERROR)
def write_not_committed(repo: Snapshot) -> Iterator[Problem]:
    """With `--probe`, a task changes a table's rows, succeeds, and never commits.

    A hook's `get_conn()`, and SQLAlchemy 2's `engine.connect()`, drop such changes without an error. A DAG whose
    code mentions a rollback is left alone, and so is a task that met an SQL error after the write.
    """
    help = "call commit() on the connection, or use the hook's run() or engine.begin()"
    return probe_faults(repo, "write-not-committed", help)
