from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.misuses import misuses
from dagtest.rules.registry import rule


@rule("script-syntax", Severity.ERROR)
def script_syntax(repo: Snapshot) -> Iterator[Problem]:
    """A shell command, or a script of the repository that it runs, has a syntax error.

    The task fails on every run. Bash itself parses the rendered command of a Bash task, and the `bash -c` of a
    container. The shell and Python scripts that a Bash task runs are parsed too, and nothing is executed.
    """
    for task, misuse in misuses(repo, "script-syntax"):
        yield task.problem(misuse.location, f"{misuse.name or 'the shell script'} does not parse: {misuse.detail}")
