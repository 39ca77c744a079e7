from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-foreign-syntax", Severity.ERROR)
def sql_foreign_syntax(repo: Snapshot) -> Iterator[Problem]:
    """SQL uses another engine's syntax or types.

    Redshift looks like Postgres, but has no SERIAL and no ON CONFLICT.
    """
    return sql_problems(repo, "foreign-syntax")
