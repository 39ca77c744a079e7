from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-grouping", Severity.ERROR)
def sql_grouping(repo: Snapshot) -> Iterator[Problem]:
    """SQL selects a column that is neither grouped nor aggregated.

    The database refuses the query.
    """
    return sql_problems(repo, "grouping")
