from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-type", Severity.ERROR)
def sql_type(repo: Snapshot) -> Iterator[Problem]:
    """SQL combines values whose types do not go together.

    BigQuery converts little by itself: it does not compare a TIMESTAMP with a DATE, or a STRING with an INT64.
    """
    return sql_problems(repo, "type")
