from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-syntax", Severity.ERROR)
def sql_syntax(repo: Snapshot) -> Iterator[Problem]:
    """SQL does not parse.

    BigQuery's is parsed by GoogleSQL, and any other dialect by sqlglot with checks for what it lets through.
    """
    return sql_problems(repo, "syntax")
