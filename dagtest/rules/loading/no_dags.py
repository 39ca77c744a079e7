from collections.abc import Iterator

from dagtest.model.findings import Location, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.conventions.pipelines import pipeline_files
from dagtest.rules.registry import rule


@rule("no-dags", Severity.ERROR)
def no_dags(repo: Snapshot) -> Iterator[Problem]:
    """The DAG folders hold Python files, and none of them gives a DAG.

    Nothing was checked, which must not look like a pass. If a file could not be loaded here, it may hold a DAG; then
    that file is "not checked", and the exit code is 4.
    """
    explained = any(file.failed or file.incomplete or file.idle_factories or file.unregistered for file in repo.files)
    explained |= any(file.dags or file.path in pipeline_files(repo) for file in repo.skipped)
    if repo.whole and not (repo.dags or repo.runs or explained):
        path = next((file.path for file in repo.files + repo.skipped), repo.settings.dag_folders[0])
        help = "see whether dag-folders names the right folders"
        yield Problem(Location(path), f"no DAG was found in {', '.join(repo.settings.dag_folders)}", help)
