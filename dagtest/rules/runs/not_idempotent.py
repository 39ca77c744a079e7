from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("not-idempotent", Severity.ERROR)
def not_idempotent(repo: Snapshot) -> Iterator[Problem]:
    """Run again for the same date with `--twice` or `--probe`, a task fails, or its rows multiply or keep changing.

    Retries, clearing and backfills all run a task again. Load timestamps, generated ids, version counters and
    logs of runs may differ. It is a warning for an object, and where the task's data rests on a guess or on a
    task that did not run.
    """
    help = "replace what the run wrote before: delete then insert, MERGE and set, or overwrite"
    return probe_faults(repo, "not-idempotent", help)
