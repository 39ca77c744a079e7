from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-unknown-name", Severity.ERROR)
def sql_unknown_name(repo: Snapshot) -> Iterator[Problem]:
    """SQL names a column, alias, variable or function that does not exist.

    Tables are known from the tasks and DAGs that write them, the fixtures, and the files of the `schemas` setting.
    What depends on an unknown table is not checked. Such a file may have fallen behind production, so a column that
    it lacks is only a warning, unless the name looks misspelt. A bare list of BigQuery fields may be a load's
    schema, which a table can outgrow, so such a column is then listed as not checked.
    """
    return sql_problems(repo, "unknown-name")
