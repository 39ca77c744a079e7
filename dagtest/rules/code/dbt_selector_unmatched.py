from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.misuses import misuses
from dagtest.rules.registry import rule


@rule("dbt-selector-unmatched", Severity.ERROR)
def dbt_selector_unmatched(repo: Snapshot) -> Iterator[Problem]:
    """A dbt command selects a model, folder, source or tag that its project does not have.

    dbt only warns, so the task ends green and builds nothing. The project's files are read, and dbt need not be
    installed. Selectors with wildcards or other methods, such as `state:`, are taken as right.
    """
    for task, misuse in misuses(repo, "dbt-selector"):
        yield task.problem(misuse.location, f"the dbt selector {misuse.name} matches no model", misuse.detail or None)
