from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("fixture-outdated", Severity.WARNING)
def fixture_outdated(repo: Snapshot) -> Iterator[Problem]:
    """A table's fixture has a column or a type that the DAG which writes the table does not give it.

    The DAGs that read the table pass their dry runs on columns that production no longer has.
    A fixture may leave columns out.
    """
    return sql_problems(repo, "fixture-outdated")
