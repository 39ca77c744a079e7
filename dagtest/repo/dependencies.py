"""Whether a change asks for other libraries. Only the new ones are installed, so its base cannot be checked."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from dagtest.model.errors import InputError
from dagtest.repo import git
from dagtest.repo.root import parse_toml

_LISTS = re.compile(
    r"(.*(requirements|constraints).*\.(txt|in)|(uv|poetry|pdm|pixi|Pipfile)\.lock|pylock.*\.toml|Pipfile"
    r"|environment\.ya?ml|conda-lock\.yml|setup\.(py|cfg)|pyproject\.toml)"
)
_TABLES = (
    "project.dependencies", "project.optional-dependencies", "dependency-groups", "tool.uv",
    "tool.poetry.dependencies", "tool.poetry.group",
)  # fmt: skip


def changed_dependency_files(root: Path, change: git.Change) -> list[str]:
    return [
        path
        for path in sorted(change.paths)
        if _lists_libraries(PurePosixPath(path))
        and _libraries(path, git.text_before(root, change, path))
        != _libraries(path, git.text_after(root, change, path))
    ]


def _lists_libraries(path: PurePosixPath) -> bool:
    """Those of the documentation, and of a monorepo's other projects, are no part of Airflow's environment."""
    folders = [part for part in path.parent.parts if part != "requirements"]
    is_ours = set(folders) == {".."} or {"..", "doc", "docs"}.isdisjoint(folders)
    return is_ours and bool(_LISTS.fullmatch(path.name) or path.match("requirements/*.txt"))


def _libraries(path: str, text: str) -> object:
    if path.endswith("pyproject.toml"):
        with suppress(InputError):
            document = parse_toml(text, Path(path))
            return [_table(document, name) for name in _TABLES]
    return [code for line in text.splitlines() if (code := re.sub(r"(^|\s)#.*", "", line).strip())]


def _table(document: object, name: str) -> object:
    for key in name.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document
