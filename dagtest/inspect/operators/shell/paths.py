"""Finds the file of the checkout that a path in a command stands for."""

import posixpath

from dagtest.inspect.scope import FileScope
from dagtest.repo.deployment import DEPLOYMENT_HOMES


def in_checkout(scope: FileScope, path: str) -> str | None:
    """Return the path from the root, or None for a relative path and for one that leads outside the repository."""
    if not posixpath.isabs(path):
        return None
    path = posixpath.normpath(path)
    dags = scope.settings.dag_folders[0]
    home = posixpath.dirname(dags) if posixpath.basename(dags) == "dags" else ""
    deployed = dict.fromkeys(DEPLOYMENT_HOMES, home or ".") | scope.settings.deploy_paths
    if inside := scope.session.code.relative(f"{path}/_"):
        return posixpath.dirname(inside) or "."
    if folder := max((each for each in deployed if f"{path}/".startswith(f"{each}/")), key=len, default=None):
        return posixpath.normpath(deployed[folder] + path.removeprefix(folder))
    return None
