import re
from collections.abc import Iterator

from dagtest.model.dags import DagFacts
from dagtest.model.findings import Problem, Severity
from dagtest.model.layout import fill, path_parts
from dagtest.model.snapshot import Snapshot
from dagtest.rules.conventions.pipelines import illegal_names
from dagtest.rules.registry import rule


@rule("dag-id", Severity.ERROR)
def dag_id(repo: Snapshot) -> Iterator[Problem]:
    """A DAG's id does not follow `conventions.dag-id` or `conventions.dag-id-pattern`.

    The first derives the id from the file's path; the second is a regular expression.
    """
    conventions = repo.settings.conventions
    for dag in repo.dags:
        wanted = _by_path(repo, dag)
        if wanted and dag.dag_id != wanted:
            yield dag.problem(dag.argument("dag_id"), f"the DAG id is {dag.dag_id!r}, but its path makes it {wanted!r}")
        elif conventions.dag_id_pattern and not re.fullmatch(conventions.dag_id_pattern, dag.dag_id):
            message = f"the DAG id {dag.dag_id!r} does not match {conventions.dag_id_pattern}"
            yield dag.problem(dag.argument("dag_id"), message)


def _by_path(repo: Snapshot, dag: DagFacts) -> str | None:
    template = repo.settings.conventions.dag_id
    if not template or dag.via_import or illegal_names(repo, dag.path):
        return None
    parts = path_parts(repo.settings, dag.path)
    return fill(template, parts) if parts else None
