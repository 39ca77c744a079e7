from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("late-run-differs", Severity.ERROR)
def late_run_differs(repo: Snapshot) -> Iterator[Problem]:
    """Run two days late with `--probe`, a task stores other data under the run's date.

    It picks its rows by the clock, so a backfill or a cleared run overwrites that date with another day's data.
    It is a warning if the task files the run's data under the clock's date, or adds the clock's last interval to a
    history. Load timestamps may differ, and so may a table that each run replaces whole.
    """
    help = "use ds, data_interval_start and data_interval_end in place of now() or CURRENT_DATE"
    return probe_faults(repo, "late-run-differs", help)
