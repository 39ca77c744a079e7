from collections.abc import Iterator

from dagtest.model.findings import Location, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("untracked-file", Severity.ERROR)
def untracked_file(repo: Snapshot) -> Iterator[Problem]:
    """With `--staged`: a DAG file needs a file that git does not track.

    The DAG loads here, and will not once it is deployed from the commit.
    """
    for file in repo.files:
        for path in () if file.path in repo.untracked else repo.untracked.intersection(file.reads):
            message = f"{path} is not in the commit, and a DAG file needs it"
            yield Problem(Location(path), message, "git add it", affects=(file.path,))
