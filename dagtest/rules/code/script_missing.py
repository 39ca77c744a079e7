from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.misuses import misuses
from dagtest.rules.registry import rule


@rule("script-missing", Severity.ERROR)
def script_missing(repo: Snapshot) -> Iterator[Problem]:
    """A Bash task runs a script that its folder of the repository does not have.

    The task fails on every run. Paths are followed through `cd`, `cwd`, variables and `deploy-paths`.
    A script is not checked if the deployment may supply it: its whole folder is absent, or the repository has
    a file of that name elsewhere.
    """
    for task, misuse in misuses(repo, "missing-script"):
        yield task.problem(misuse.location, f"the script {misuse.name} does not exist", misuse.detail or None)
