from collections.abc import Iterator

from dagtest.model.findings import Location, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.conventions.pipelines import illegal_names, pipeline_files
from dagtest.rules.registry import rule


@rule("file-name", Severity.ERROR)
def file_name(repo: Snapshot) -> Iterator[Problem]:
    """The name of a pipeline's file or folder does not match `conventions.name-pattern`.

    These names become the DAG id, in which Airflow allows only letters, digits, dashes, dots and underscores.
    """
    for path in pipeline_files(repo):
        for part, name in illegal_names(repo, path).items():
            what = "folder name" if f"/{name}/" in f"/{path}" else "file name"
            fault = "holds a space" if " " in name else "is not allowed"
            help = f"the {part} must match {repo.settings.conventions.name_pattern}"
            yield Problem(Location(path), f"the {what} {name!r} {fault}", help)
