from collections.abc import Iterator

from dagtest.model.code import Gap
from dagtest.model.findings import NotChecked, Problem, Severity
from dagtest.model.names import why_illegal
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("illegal-name", Severity.ERROR)
def illegal_name(repo: Snapshot) -> Iterator[Problem | NotChecked]:
    """A project, dataset or bucket has a name that its service refuses.

    The task fails on every run. The usual causes are a placeholder that nothing replaced, and a project id where
    a dataset belongs. A name that may come from an unset Variable or environment variable is not checked.
    """
    for file in repo.files:
        for task in (task for dag in file.dags for task in dag.tasks):
            for access in task.accesses:
                # An operator's own code may still take the argument apart.
                if not (reason := why_illegal(access.uri)) or (task.runs_own_code and access in task.declared):
                    continue
                place = access.location or task.location
                if why_illegal(_without(file.fallbacks, access.uri)):
                    yield task.problem(place, reason, cause=reason.partition(": ")[2])
                else:
                    reason += ", but it may be the default of a value that nobody supplied"
                    yield task.not_checked(Gap(place, reason, "missing"))


def _without(fallbacks: list[str], uri: str) -> str:
    scheme, _, name = uri.partition("://")
    for text in sorted(filter(None, ("None", *fallbacks)), key=len, reverse=True):
        name = name.replace(text, ".".join("x" for _ in text.split(".")))
    return f"{scheme}://{name}"
