from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("dag-file-skipped", Severity.ERROR)
def dag_file_skipped(repo: Snapshot) -> Iterator[Problem]:
    """A file builds a DAG, but Airflow's safe mode never parses it.

    Airflow parses only files whose text holds the words "airflow" and "dag". A file that
    leaves the work to a helper may hold neither, and its DAGs silently do not exist.
    """
    for file in repo.skipped:
        for dag in file.dags:
            if not repo.dag(dag.dag_id, dag.env):
                message = f"Airflow's safe mode skips this file, so it never discovers the DAG {dag.dag_id!r}"
                help = 'put the words "airflow" and "dag" in the file; a comment will do'
                yield Problem(dag.made_at, message, help, dag.dag_id, envs=(file.env,), cause="skipped")
