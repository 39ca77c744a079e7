from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-unknown-name", Severity.ERROR)
def sql_unknown_name(repo: Snapshot) -> Iterator[Problem]:
    """SQL names a column, alias, variable or function that does not exist.

    Tables are known from the fixtures and from the tasks upstream. What depends on an unknown table is not checked.
    """
    return sql_problems(repo, "unknown-name")
