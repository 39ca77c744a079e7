from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.environments.writes import foreign_writes
from dagtest.rules.registry import rule


@rule("writes-other-environment", Severity.ERROR)
def writes_other_environment(repo: Snapshot) -> Iterator[Problem]:
    """An environment writes a table or object that another one `owns`.

    Staging would overwrite what development is working on, or production would fill a test project.
    To share data on purpose, list it under `owns` in both. Writes into production are `writes-production`.
    """
    for write, owner in foreign_writes(repo):
        if not owner.production or repo.settings.environment(write.env).production:
            yield write.foreign_problem(owner)
