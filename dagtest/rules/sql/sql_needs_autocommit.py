from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-needs-autocommit", Severity.ERROR)
def sql_needs_autocommit(repo: Snapshot) -> Iterator[Problem]:
    """A statement that cannot run inside a transaction is sent without autocommit.

    VACUUM is one. Airflow's SQL operators open a transaction unless they are given `autocommit=True`.
    """
    return sql_problems(repo, "needs-autocommit")
