from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("history-lost", Severity.ERROR)
def history_lost(repo: Snapshot) -> Iterator[Problem]:
    """With `--probe`, the next scheduled run removes this run's rows from a table that is kept by date.

    It is a warning where the table is replaced whole, and only its partitions, key or test data show that it
    should hold many dates. So it is for objects in a dated partition, and where each run takes its own
    interval and replaces a whole day or month. Staging tables and tables of the latest day are left alone.
    """
    help = "limit the DELETE, the MERGE's NOT MATCHED BY SOURCE or the overwrite to the run's own date"
    return probe_faults(repo, "history-lost", help)
