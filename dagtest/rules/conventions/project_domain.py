from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.layout import folder_parts, project_parts
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("project-domain", Severity.WARNING)
def project_domain(repo: Snapshot) -> Iterator[Problem]:
    """A folder's project is named for another domain than the folder.

    Usually the config file was copied from another folder and not changed.
    Any placeholder that `conventions.project-pattern` shares with `conventions.path` is compared.
    """
    for config in repo.configs.values():
        folder = folder_parts(repo.settings, config.folder) or {}
        strays = [
            (project, part, name)
            for project in config.projects
            for part, name in project_parts(repo.settings, project.id).items()
            if part in folder and _plain(name) != _plain(folder[part])
        ]
        if strays:
            project, part, name = strays[0]
            message = f"{project.id} belongs to the {part} {name!r}, but the folder's is {folder[part]!r}"
            yield Problem(project.location, message, envs=tuple(stray.env for stray, _, _ in strays))


def _plain(name: str) -> str:
    """A folder must be importable and a project id cannot hold an underscore, so separators do not count."""
    return name.lower().replace("_", "").replace("-", "")
