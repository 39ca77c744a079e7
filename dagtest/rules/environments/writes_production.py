from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.environments.writes import foreign_writes
from dagtest.rules.registry import rule


@rule("writes-production", Severity.ERROR)
def writes_production(repo: Snapshot) -> Iterator[Problem]:
    """An environment that is not production writes into production.

    Each pull request would change production's data. Production is its projects, by the config files
    and `conventions.project-pattern`, and whatever its `owns` setting matches. Reading it is normal.
    """
    for write, owner in foreign_writes(repo):
        if owner.production and not repo.settings.environment(write.env).production:
            yield write.foreign_problem(owner)
