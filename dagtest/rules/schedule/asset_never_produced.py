from collections.abc import Iterator
from difflib import get_close_matches

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("asset-never-produced", Severity.WARNING)
def asset_never_produced(repo: Snapshot) -> Iterator[Problem]:
    """A DAG waits for an asset that no task updates, while a task updates one of almost that name.

    Assets are matched by their exact text, so the DAG never starts. An asset with no such
    look-alike is taken to be updated from outside the repository.
    """
    produced = {outlet for task in repo.tasks for outlet in task.outlets}
    unheard = sorted(produced - {asset for dag in repo.dags for asset in dag.assets})
    # A file that did not load may hold the producer.
    if any(file.failed for file in repo.files):
        return
    for dag in repo.dags:
        own = {outlet for task in dag.tasks for outlet in task.outlets}
        for asset in sorted(set(dag.assets) - produced):
            if near := [name for name in unheard if name not in own and _look_alike(asset, name)]:
                message = f"no task updates the asset {asset!r}, so the DAG never starts"
                yield dag.problem(dag.argument("schedule"), message, f"did you mean {near[0]!r}?")


def _look_alike(one: str, other: str) -> bool:
    """Two names that differ only in their digits are usually two assets, and no misspelling."""
    same_digits = [char for char in one if char.isdigit()] == [char for char in other if char.isdigit()]
    return same_digits and bool(get_close_matches(one.lower(), [other.lower()], cutoff=0.9))
