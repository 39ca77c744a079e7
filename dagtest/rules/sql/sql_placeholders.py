from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-placeholders", Severity.ERROR)
def sql_placeholders(repo: Snapshot) -> Iterator[Problem]:
    """A statement's placeholders do not fit its parameters.

    With parameters, the driver reads each `%` as the start of a placeholder; a literal one is written `%%`.
    """
    return sql_problems(repo, "placeholders")
