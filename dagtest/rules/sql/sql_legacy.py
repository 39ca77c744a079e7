from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-legacy", Severity.ERROR)
def sql_legacy(repo: Snapshot) -> Iterator[Problem]:
    """GoogleSQL is sent to BigQuery as legacy SQL.

    Several operators, and a job whose configuration does not say, default to legacy SQL.
    """
    return sql_problems(repo, "legacy")
