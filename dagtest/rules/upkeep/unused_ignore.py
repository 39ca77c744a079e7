from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("unused-ignore", Severity.WARNING)
def unused_ignore(repo: Snapshot) -> Iterator[Problem]:
    """A `dagtest: ignore[...]` comment silences nothing.

    The fault was mended or the rule's name is misspelt, and the comment would hide the next real finding.
    """
    for ignore in repo.unused_ignores:
        yield Problem(ignore.location, f"there is no {ignore.name} finding here to ignore", "remove it")
