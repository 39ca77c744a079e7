from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.environments.writes import trespasses
from dagtest.rules.registry import rule


@rule("writes-production", Severity.ERROR)
def writes_production(repo: Snapshot) -> Iterator[Problem]:
    """An environment that is not production writes into production.

    Each pull request would change production's data. Production is its projects, by the config files
    and `conventions.project-pattern`, and whatever its `owns` setting matches. Reading it is normal.
    """
    for write, owner in trespasses(repo):
        help = "take the project or bucket from the environment"
        yield write.problem(f"{write.env} writes {write.uri}, which belongs to {owner}", help, (write.env,))
