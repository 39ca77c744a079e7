"""The working directory: a view of the repository, made of links that turn into copies when written to."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from dagtest.sandbox.layout import Layout


def restore_view(layout: Layout) -> None:
    """This runs before every job, so links that are still right are left alone."""
    names = {child.name for child in layout.root.glob("*")} - {".git"}
    with os.scandir(layout.workdir) as entries:
        links = (entry for entry in entries if entry.is_symlink() and entry.name in names)
        intact = {link.name for link in links if os.readlink(link) == f"{layout.root}/{link.name}"}  # noqa: PTH115
    empty(layout.workdir, keep=intact)
    _link(layout.root, layout.workdir, names - intact)


def empty(folder: Path, keep: Collection[str] = ()) -> None:
    for path in folder.iterdir():
        if path.name in keep:
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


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
            _link(original, current, (child.name for child in original.iterdir()))
        elif original.is_file():
            shutil.copy(original, current)


def _link(source: Path, view: Path, names: Iterable[str]) -> None:
    for name in names:
        with suppress(FileExistsError):  # A task may have left a folder that cannot be removed.
            (view / name).symlink_to(source / name)
