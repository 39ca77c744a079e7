"""The files that the `schemas` setting names."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from dagtest.model.errors import UsageError
from dagtest.repo.folders import visible_files

_SUFFIXES = (".sql", ".ddl", ".json", ".yml", ".yaml", ".py")
_NOT_THE_TEAMS = ("node_modules", "dbt_packages", "site-packages", "__pycache__")
_ENTRY = re.compile(r"(.+?) for (bigquery|mysql|postgres|redshift|snowflake)(?:://(\S+))?")


class SchemaFile(NamedTuple):
    path: Path
    shown: str
    """The path from the repository's root."""
    folders: tuple[str, ...] = ()
    """Those between the folder that the setting names and the file."""
    service: str | None = None
    """Set by an entry such as `db/migrations for postgres`."""
    tables: str = "*"
    """Set by an entry such as `schemas/raw for bigquery://*.raw.*`."""

    def may_describe(self, service: str, table: str = "") -> bool:
        if self.service not in (None, service):
            return False
        # A name lacks its project where the connection's is unknown.
        return not table or any(fnmatchcase(name, self.tables) for name in (table, f".{table}"))


def schema_files(root: Path, entries: Sequence[str]) -> list[SchemaFile]:
    """In the order of the entries, and then of the names, with numbers read as numbers."""
    found: dict[SchemaFile, None] = {}
    for entry in entries:
        pattern, service, tables = match.groups() if (match := _ENTRY.fullmatch(entry)) else (entry, None, None)
        for place in _places(root, pattern):
            for path in sorted(files_below(place) if place.is_dir() else [place], key=_natural):
                folders = path.parent.relative_to(place).parts if path != place else ()
                found[
                    SchemaFile(path, Path(os.path.relpath(path, root)).as_posix(), folders, service, tables or "*")
                ] = None
    return list(found)


def _places(root: Path, pattern: str) -> list[Path]:
    if (root / pattern).exists():
        return [root / pattern]
    places = [] if Path(pattern).is_absolute() else sorted(root.glob(pattern), key=_natural)
    if not places:
        raise UsageError(f"the setting `schemas` names {pattern!r}, which matches no file or folder in {root}")
    return places


def files_below(folder: Path) -> Iterator[Path]:
    """The files of the kinds that can hold a schema, less hidden ones and installed packages."""
    return (path for path in visible_files(folder, _NOT_THE_TEAMS) if path.suffix.lower() in _SUFFIXES)


def _natural(path: Path) -> list[int | str]:
    """Puts V2 before V10, and V1__a before V1.1__b."""
    pieces = re.split(r"([0-9]+)", str(path).replace("__", " "))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
