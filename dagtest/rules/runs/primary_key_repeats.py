from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("primary-key-repeats", Severity.ERROR)
def primary_key_repeats(repo: Snapshot) -> Iterator[Problem]:
    """With `--probe`, a run leaves several rows for one value of a table's declared primary key.

    BigQuery and Redshift do not enforce keys, and their planners trust them.
    """
    help = "look for a join on a key that repeats, and keep one row for each before joining"
    return probe_faults(repo, "primary-key-repeats", help)
