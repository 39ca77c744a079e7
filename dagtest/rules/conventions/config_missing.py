from collections import defaultdict
from collections.abc import Iterator

from dagtest.model.findings import Location, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.conventions.pipelines import config_of, pipeline_files
from dagtest.rules.registry import rule


@rule("config-missing", Severity.ERROR)
def config_missing(repo: Snapshot) -> Iterator[Problem]:
    """A folder with pipelines has none of `conventions.config-files`.

    Its pipelines have no project to run in.
    """
    orphans: dict[str, list[str]] = defaultdict(list)
    for path in pipeline_files(repo):
        if (config := config_of(repo, path)) and not config.files:
            orphans[config.folder].append(path)
    for folder, paths in orphans.items():
        message = f"{folder} has no config file ({', '.join(repo.settings.conventions.config_files)})"
        envs = " and ".join(environment.name for environment in repo.settings.environments)
        near = repo.configs[folder].near_misses
        help = f"rename {near[0]} to {near[0].lower()}" if near else f"add one that gives default_project under {envs}"
        yield Problem(Location(paths[0]), message, help, affects=tuple(paths))
