from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.probed import probe_faults
from dagtest.rules.registry import rule


@rule("column-always-null", Severity.WARNING)
def column_always_null(repo: Snapshot) -> Iterator[Problem]:
    """With `--probe`, a column is NULL in every row that a run writes, though it should have values.

    The source has values for those very rows, or all of the table's earlier rows have one. Or the input has
    the field under a name that the code never uses, such as `userId` for `user_id`.
    """
    help = "check the join's keys, the JSON path, the SAFE_CAST or the field's name in the file"
    return probe_faults(repo, "column-always-null", help)
