from collections.abc import Iterator

from msgspec.structs import replace

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.sql.errors import sql_problems


@rule("sql-legacy", Severity.ERROR)
def sql_legacy(repo: Snapshot) -> Iterator[Problem]:
    """GoogleSQL is sent to BigQuery as legacy SQL.

    Several operators and BigQueryHook default to legacy SQL. A job that leaves `useLegacySql` out gets its project's
    default, which may be either. That is a warning until the setting `bigquery-legacy-sql` says which.
    """
    undecided = {(task.dag_id, task.task_id) for task in repo.tasks if any(sql.legacy is None for sql in task.sql)}
    for problem in sql_problems(repo, "legacy"):
        if (problem.dag, problem.task) not in undecided:
            yield problem
            continue
        message = f"unless its project defaults to GoogleSQL, {problem.message}"
        help = 'add "useLegacySql": False to the job, or bigquery-legacy-sql = false to the settings'
        yield replace(problem, message=message, help=help, severity=Severity.WARNING)
