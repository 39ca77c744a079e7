from collections.abc import Iterator

from dagtest.model.findings import Location, Problem, Severity
from dagtest.model.layout import suffix_of
from dagtest.model.snapshot import Snapshot
from dagtest.rules.conventions.pipelines import pipeline_files
from dagtest.rules.registry import rule


@rule("file-suffix", Severity.ERROR)
def file_suffix(repo: Snapshot) -> Iterator[Problem]:
    """A pipeline's file does not have the suffix of `conventions.path`.

    The deployment takes only files with that suffix for pipelines.
    """
    suffix = suffix_of(repo.settings.conventions) or ""
    for path in pipeline_files(repo):
        if not path.endswith(suffix):
            stem = path.rpartition("/")[2].partition(".")[0]
            yield Problem(Location(path), f"a pipeline's file name must end in {suffix}", f"rename it {stem}{suffix}")
