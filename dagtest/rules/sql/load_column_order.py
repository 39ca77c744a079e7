from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("load-column-order", Severity.ERROR)
def load_column_order(repo: Snapshot) -> Iterator[Problem]:
    """A task loads a file by position, and the task that exports the file has its columns in another order.

    The load succeeds wherever the types allow it, with values in the wrong columns.
    If the swap is meant, give the exported columns the names that they get in the table.
    """
    return sql_problems(repo, "column-order")
