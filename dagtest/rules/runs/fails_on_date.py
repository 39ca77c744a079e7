from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("fails-on-date", Severity.ERROR)
def fails_on_date(repo: Snapshot) -> Iterator[Problem]:
    """With `--probe`, a task works out a date that does not exist, at the turn of a year, on a 31st or on a leap day.

    `day.replace(month=day.month - 1)` is right for most of the year.
    """
    help = "shift whole dates, with timedelta, relativedelta or pendulum's subtract()"
    return probe_faults(repo, "fails-on-date", help)
