"""Listing a folder of the user's data."""

from collections.abc import Collection, Iterator
from pathlib import Path


def visible_files(folder: Path, skipped: Collection[str] = (), _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files in and below a folder. Links are followed, unless they lead back to a folder above them."""
    if not folder.is_dir() or (real := folder.resolve()) in _above:
        return
    for path in folder.iterdir():
        # Editors and spreadsheets leave lock files and hidden copies beside an open file.
        if path.name.startswith((".", "~")) or path.name in skipped:
            continue
        if path.is_file():
            yield path
        else:
            yield from visible_files(path, skipped, (*_above, real))
