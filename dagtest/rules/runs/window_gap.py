from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("window-gap", Severity.ERROR)
def window_gap(repo: Snapshot) -> Iterator[Problem]:
    """With `--probe`, the windows of time that successive runs query leave a gap or overlap on some dates.

    A local day has 23 or 25 hours when the clocks change, and a month has 28 to 31 days. It is a warning if a window
    includes both ends of the run's interval, or neither, and the data has rows there.
    """
    help = "take the rows that are >= data_interval_start and < data_interval_end"
    return probe_faults(repo, "window-gap", help)
