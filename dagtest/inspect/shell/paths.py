"""Finds the file of the checkout that a path in a command stands for."""

import posixpath

from dagtest.inspect.scope import FileScope


def in_checkout(scope: FileScope, path: str) -> str | None:
    """Return the path from the root, or None for a relative path and for one that leads outside the repository."""
    if not posixpath.isabs(path):
        return None
    path = posixpath.normpath(path)
    deployed = scope.settings.deploy_paths
    if folder := max((each for each in deployed if f"{path}/".startswith(f"{each}/")), key=len, default=None):
        return posixpath.normpath(deployed[folder] + path.removeprefix(folder))
    inside = scope.session.code.relative(f"{path}/_")
    return inside and (posixpath.dirname(inside) or ".")
