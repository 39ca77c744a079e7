from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-outer-column", Severity.ERROR)
def sql_outer_column(repo: Snapshot) -> Iterator[Problem]:
    """A subquery names a column that only the outer query's table has, and compares it with itself.

    This is legal SQL, and the comparison is true for every row. `DELETE ... WHERE id IN (SELECT id FROM other)`
    deletes everything if `other` has no `id`.
    """
    return sql_problems(repo, "outer-column")
