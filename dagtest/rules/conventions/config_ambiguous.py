from collections.abc import Iterator

from dagtest.model.findings import Location, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("config-ambiguous", Severity.ERROR)
def config_ambiguous(repo: Snapshot) -> Iterator[Problem]:
    """A folder has more than one config file.

    Nobody can tell which of them the pipelines use.
    """
    for config in repo.configs.values():
        if len(config.files) > 1:
            names = " and ".join(path.rpartition("/")[2] for path in config.files)
            yield Problem(Location(config.files[-1]), f"{config.folder} has both {names}", "keep one")
