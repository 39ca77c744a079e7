from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.misuses import misuses
from dagtest.rules.registry import rule


@rule("script-missing", Severity.ERROR)
def script_missing(repo: Snapshot) -> Iterator[Problem]:
    """A Bash task runs a script that its folder of the repository does not have.

    The task fails on every run. Paths are followed through `cd`, `cwd`, variables and `deploy-paths`.
    If the whole folder is absent, the deployment may supply it, and the script is not checked.
    """
    for task, misuse in misuses(repo, "missing-script"):
        yield task.problem(misuse.location, f"the script {misuse.name} does not exist", misuse.detail or None)
