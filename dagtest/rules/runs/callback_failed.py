from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.failures import traceback_of
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("callback-failed", Severity.ERROR)
def callback_failed(repo: Snapshot) -> Iterator[Problem]:
    """A callback of a task or a DAG raises an exception in a dry run.

    Airflow only logs that, so the alert that the callback should send is lost. `--probe` fails a task
    in order to call its failure and retry callbacks, and to run the tasks whose trigger rule waits for a failure.
    """
    help = 'a failed task leaves no return value, and context.get("exception") may be an exception, text or None'
    yield from probe_faults(repo, "callback-failed", help)
    for run in repo.all_runs():
        for failure in run.callback_failures:
            yield Problem(
                failure.location,
                f"a callback raised {failure.summary}",
                dag=run.dag,
                envs=(run.env,),
                details=traceback_of(failure),
                affects=(run.path,),
            )
