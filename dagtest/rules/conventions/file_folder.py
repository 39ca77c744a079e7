from collections.abc import Iterator

from dagtest.model.findings import Location, Problem, Severity
from dagtest.model.layout import fill
from dagtest.model.snapshot import Snapshot
from dagtest.rules.conventions.pipelines import misplaced, pipeline_files
from dagtest.rules.registry import rule


@rule("file-folder", Severity.ERROR)
def file_folder(repo: Snapshot) -> Iterator[Problem]:
    """A pipeline does not lie in the folders of `conventions.path`.

    Its id, its owner and its projects are taken from those folders.
    """
    wanted = f"{repo.settings.dag_folders[0]}/{fill(repo.settings.conventions.path or '', {})}"
    for path in pipeline_files(repo):
        if misplaced(repo, path):
            yield Problem(Location(path), f"a pipeline must lie at {wanted}", "move the file")
