"""Naming conventions, written as patterns such as `{team}/{domain}/{name}.dag.py`."""

import re

from msgspec import Struct

from dagtest.model.findings import Location
from dagtest.model.settings import Conventions, Settings

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class ConfigFault(Struct):
    location: Location
    message: str
    help: str | None = None


class Project(Struct):
    id: str
    env: str
    location: Location


class FolderConfig(Struct):
    """What a folder's config file says."""

    folder: str
    files: list[str]
    projects: list[Project] = []
    faults: list[ConfigFault] = []
    near_misses: list[str] = []
    """Files whose name differs from an allowed one by letter case alone."""


def match(pattern: str, text: str, **fixed: str) -> dict[str, str] | None:
    """The value of each placeholder, or None. `fixed` gives a regular expression for some of them."""
    pieces = _PLACEHOLDER.split(pattern)
    names = pieces[1::2]
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = (f"({fixed.get(name, '[^/]+')})" for name in names)
    found = re.fullmatch("".join(pieces), text)
    return dict(zip(names, found.groups(), strict=True)) if found else None


def fill(pattern: str, values: dict[str, str]) -> str:
    """Put values in a pattern; a placeholder with no value shows as `<name>`."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], f"<{found[1]}>"), pattern)


def suffix_of(conventions: Conventions) -> str | None:
    return _PLACEHOLDER.split(conventions.path)[-1].rpartition("/")[2] if conventions.path else None


def below_dag_folder(settings: Settings, path: str) -> str:
    folders = [folder for folder in settings.dag_folders if path.startswith(f"{folder}/")]
    return path.removeprefix(f"{max(folders, key=len)}/") if folders else path


def path_parts(settings: Settings, path: str) -> dict[str, str] | None:
    """The placeholders' values for a file that lies where the convention wants it."""
    return match(settings.conventions.path, below_dag_folder(settings, path)) if settings.conventions.path else None


def folder_parts(settings: Settings, folder: str) -> dict[str, str] | None:
    """The placeholders' values for a folder in which the convention allows DAG files."""
    pattern = (settings.conventions.path or "").rpartition("/")[0]
    return match(pattern, below_dag_folder(settings, f"{folder}/").rstrip("/"))


def project_parts(settings: Settings, project_id: str) -> dict[str, str]:
    """What a project's name says, by the convention; nothing for a name that does not follow it."""
    envs = "|".join(re.escape(environment.name.lower()) for environment in settings.environments)
    pattern = settings.conventions.project_pattern
    return (match(pattern, project_id, env=envs) if pattern else None) or {}
