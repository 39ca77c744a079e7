from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("failure-hidden", Severity.ERROR)
def failure_hidden(repo: Snapshot) -> Iterator[Problem]:
    """With `--probe`, a run ends green although a task's write, or the task itself, has failed.

    Either the task catches the error and carries on, or the DAG ends in a task that runs whatever happens: only
    the last tasks decide a run's state. It is an error where later tasks go on as if the data were written.
    Writes of metrics, logs and caches may fail.
    """
    help = "raise the error again; make a final clean-up task a teardown, with .as_teardown()"
    return probe_faults(repo, "failure-hidden", help)
