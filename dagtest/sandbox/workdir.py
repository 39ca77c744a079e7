"""The working directory: a view of the repository, made of links that turn into copies when written to."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from dagtest.sandbox.layout import Layout


def link_children(source: Path, view: Path) -> None:
    with suppress(FileNotFoundError):
        for child in source.iterdir():
            if child.name != ".git":
                (view / child.name).symlink_to(child)


def detach(layout: Layout, path: Path) -> None:
    """Make a path in the view changeable, without changing what the repository holds."""
    if layout.workdir not in path.parents:
        return
    current = layout.workdir
    for part in path.relative_to(layout.workdir).parts:
        current /= part
        original = layout.root / current.relative_to(layout.workdir)
        if not current.is_symlink() or current.readlink() != original or layout.is_hidden(os.path.realpath(original)):
            continue
        current.unlink()
        if original.is_dir():
            current.mkdir()
            link_children(original, current)
        elif original.is_file():
            shutil.copy(original, current)
