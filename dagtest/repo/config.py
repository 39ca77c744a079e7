"""The config file that gives a DAG folder its project in each environment."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagtest.model.errors import InputError
from dagtest.model.findings import Location
from dagtest.model.layout import ConfigFault, FolderConfig, Project
from dagtest.model.settings import Settings
from dagtest.model.suggest import did_you_mean

if TYPE_CHECKING:
    from dagtest.repo.yamlfile import Node

PROJECT_KEY = "default_project"


def read_config(settings: Settings, folder: str) -> FolderConfig:
    from dagtest.repo.yamlfile import read_yaml

    allowed = settings.conventions.config_files
    names = sorted(path.name for path in settings.path(folder).iterdir())
    config = FolderConfig(folder, [f"{folder}/{name}" for name in allowed if name in names])
    config.near_misses = [name for name in names if name not in allowed and name.lower() in allowed]
    if len(config.files) == 1:
        path = config.files[0]
        try:
            items = list(_sections(read_yaml(settings.path(path)), path, [each.name for each in settings.environments]))
        except InputError as error:
            items = [ConfigFault(Location(path, error.line), error.cause)]
        config.projects = [item for item in items if isinstance(item, Project)]
        config.faults = [item for item in items if isinstance(item, ConfigFault)]
    return config


def _sections(node: "Node | None", path: str, envs: list[str]) -> Iterator[Project | ConfigFault]:
    if node is None or not isinstance(node.value, dict):
        yield ConfigFault(Location(path, 1), f"expected a section for each of {', '.join(envs)}")
        return
    spelt = {env: [key for key in node.value if key.casefold() == env.casefold()] or [env] for env in envs}
    yield from _key_faults(node, path, [key for keys in spelt.values() for key in keys], "the file", 1)
    for env, (key, *others) in spelt.items():
        for other in others:
            yield ConfigFault(Location(path, node.key_lines[other]), f"{key} and {other} are one section", "keep one")
        if (section := node.value.get(key)) is None:
            continue
        if not isinstance(section.value, dict):
            yield ConfigFault(Location(path, node.key_lines[key]), f"{env} must hold `{PROJECT_KEY}: <project id>`")
            continue
        yield from _key_faults(section, path, [PROJECT_KEY], env, node.key_lines[key])
        if project := section.value.get(PROJECT_KEY):
            location = Location(path, section.key_lines[PROJECT_KEY])
            if isinstance(project.value, str):
                yield Project(project.value, env, location)
            else:
                yield ConfigFault(location, f"{PROJECT_KEY} of {env} must be a project id")


def _key_faults(node: "Node", path: str, wanted: list[str], owner: str, line: int) -> Iterator[ConfigFault]:
    """Unknown keys, and missing ones unless a misspelling explains them."""
    missing = [key for key in wanted if key not in node.key_lines]
    for key, key_line in node.key_lines.items():
        if key not in wanted:
            suggestion = did_you_mean(key, missing)
            missing = [name for name in missing if not suggestion or repr(name) not in suggestion]
            help = suggestion or f"{owner} takes only {', '.join(wanted)}"
            yield ConfigFault(Location(path, key_line), f"unknown key {key!r} in {owner}", help)
    for key in missing:
        yield ConfigFault(Location(path, line), f"{owner} has no {key}", f"add `{key}:`")
