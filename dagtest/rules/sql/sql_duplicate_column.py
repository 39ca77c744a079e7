from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-duplicate-column", Severity.ERROR)
def sql_duplicate_column(repo: Snapshot) -> Iterator[Problem]:
    """A table would get two columns of one name.

    `SELECT *` over a join does this when both sides have the join key.
    """
    return sql_problems(repo, "duplicate-column")
