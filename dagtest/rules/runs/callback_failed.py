from collections.abc import Iterator

from dagtest.model.findings import Detail, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("callback-failed", Severity.ERROR)
def callback_failed(repo: Snapshot) -> Iterator[Problem]:
    """A callback of a task or a DAG raises an exception in a dry run.

    Airflow only logs that, so the alert that the callback should send is lost.
    """
    for run in repo.all_runs():
        for failure in run.callback_failures:
            message = f"a callback raised {failure.type}: {failure.message}"
            details = (Detail("traceback", failure.traceback),)
            yield Problem(failure.location, message, None, run.dag, None, (run.env,), details, affects=(run.path,))
