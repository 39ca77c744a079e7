from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-invalid", Severity.ERROR)
def sql_invalid(repo: Snapshot) -> Iterator[Problem]:
    """The database refuses a statement for another reason than its syntax, names or types.

    An UPDATE with no WHERE on BigQuery is one; an INSERT with too few values is another.
    """
    return sql_problems(repo, "invalid")
