"""Which DAG files a change to some files can matter to."""

import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path

from dagtest.api.loading import LoadedFile
from dagtest.api.targets import is_within
from dagtest.model.settings import Settings
from dagtest.repo.schema_files import schema_files
from dagtest.workers.inputs import UNKNOWN

_NEVER_READ_BY_TASKS = re.compile(r"\.(md|rst|png|svg)$|\.test\.ya?ml$|(^|/)(tests?/|test_|conftest\.py|\.)")


def lies_in(path: str, places: Collection[str]) -> bool:
    """Whether a path is one of these, or inside one: git names a submodule, or an untracked folder, as a whole."""
    while path not in places and path not in ("", "/"):
        path = posixpath.dirname(path)
    return path in places


def dependent_files(root: str, files: Sequence[LoadedFile], paths: set[str], added_or_deleted: set[str]) -> set[str]:
    """Those known to depend on these paths, and those whose reads could not be followed."""
    unknown = {file.job.path for file in files if paths and UNKNOWN in file.inputs}
    return unknown | files_that_read(root, files, paths, added_or_deleted)


def files_that_read(root: str, files: Sequence[LoadedFile], paths: set[str], added_or_deleted: set[str]) -> set[str]:
    """The DAG files that, while they were loaded, looked at one of these paths or listed a folder that differs."""
    listings = {str(folder) for path in added_or_deleted for folder in Path(path).parents}

    @cache
    def is_touched(name: str) -> bool:
        kind, _, subject = name.partition(":")
        if kind == "env" or not subject:
            return False
        real = os.path.realpath(Path(root, subject))
        if is_within(real, sys.prefix) or "__pycache__" in subject:
            return False
        # Git names the file that a link leads to.
        spellings = (subject, os.path.relpath(real, root))
        return any(lies_in(each, paths) or (kind in ("list", "tree") and each in listings) for each in spellings)

    return {file.job.path for file in files if lies_in(file.job.path, paths) or any(map(is_touched, file.inputs))}


def affects_every_file(settings: Settings, paths: set[str], named: Iterable[str]) -> bool:
    """Whether the paths hold settings, fixtures, schemas or one of the `named` files."""
    schemas = (file.shown for file in schema_files(Path(settings.root), settings.schemas))
    places = set(map(posixpath.normpath, ["dagtest.toml", "pyproject.toml", settings.fixtures, *schemas, *named]))
    return any(lies_in(place, paths) for place in places) or any(
        lies_in(path, places) or posixpath.basename(path) == ".airflowignore" for path in paths
    )


def files_that_may_use(settings: Settings, files: Sequence[LoadedFile], paths: set[str]) -> set[str]:
    """The DAG files whose tasks may import or open these paths only once they run, which loading does not show."""
    every_file = {file.job.path for file in files}
    roots = {*settings.import_roots, *settings.dag_folders}
    sources = {
        os.path.relpath(path, settings.root): path.read_text(errors="replace")
        for folder in roots
        for path in settings.path(folder).rglob("*.py")
        if path.is_file() and not path.is_relative_to(sys.prefix)
    }
    read = every_file | {path for file in files for path in file.facts.reads}
    reached: set[str] = set()
    for path in paths:
        users = _users(path, sources)
        is_for_tasks = any(is_within(path, folder) for folder in roots) and not _NEVER_READ_BY_TASKS.search(path)
        if is_for_tasks and users.isdisjoint(read) and settings.path(path).exists():
            return every_file  # Its name may be put together at run time.
        reached |= users
    return {file.job.path for file in files if not reached.isdisjoint((file.job.path, *file.facts.reads))}


def _users(path: str, sources: dict[str, str]) -> set[str]:
    """The path, the Python files that import or name it, and so on."""
    users, pending = {path}, [path]
    while pending:
        file = Path(pending.pop())
        name = (file.parent.name if file.stem == "__init__" else file.stem) if file.suffix == ".py" else file.name
        word = rf"\b{re.escape(name)}\b"
        imported = rf"\b(from|import)\b[^\n(]*(\([^)]*)?{word}|{word}\.py\b"
        mention = re.compile(imported if file.suffix == ".py" else word)
        found = [
            other for other, text in sources.items() if other not in users and name in text and mention.search(text)
        ]
        users.update(found)
        pending += found
    return users
