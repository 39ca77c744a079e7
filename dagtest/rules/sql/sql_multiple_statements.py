from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-multiple-statements", Severity.ERROR)
def sql_multiple_statements(repo: Snapshot) -> Iterator[Problem]:
    """Several statements go in one call to a driver that takes only one.

    Pass a list, or set `split_statements=True`.
    """
    return sql_problems(repo, "multiple-statements")
