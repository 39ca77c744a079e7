from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("fixture-invalid", Severity.ERROR)
def fixture_invalid(repo: Snapshot) -> Iterator[Problem]:
    """A fixture file that gives a table's schema cannot be read.

    The SQL that uses the table cannot be checked against it.
    """
    return sql_problems(repo, "fixture")
