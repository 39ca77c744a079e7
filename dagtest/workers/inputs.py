"""The state of the things that a result can depend on.

An input is named `kind:subject`. Paths inside the repository are relative, so that a copy of it has the same inputs.
"""

import hashlib
import os
import stat
import time
from collections.abc import Iterator

TODAY = "today:"
THIS_HOUR = "hour:"
ROOT = "root:"
UNKNOWN = "unknown:"
"""Stands for what could not be tracked, which may be any file."""
_ABSENT, _FOLDER = "absent", "folder"
_LARGEST_HASHED = 16 * 2**20
# A worker wraps these to see what a job reads.
_stat, _lstat, _readlink, _listdir, _open = os.stat, os.lstat, os.readlink, os.listdir, open


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def state_of(name: str, root: str) -> str:
    kind, _, subject = name.partition(":")
    if kind == "env":
        return variable_state(os.environ.get(subject))
    if kind == "today":
        return f"{time.gmtime()[:3]} {time.localtime()[:3]}"
    if kind == "hour":
        return str(time.localtime().tm_hour)
    if kind == "root":
        return root
    path = f"{root}/{subject}" if not subject.startswith("/") else subject
    if kind == "tree":
        return digest(repr(list(_tree_states(path, "", ()))).encode())
    if kind == "list":
        return digest(repr(_names_in(path)).encode())
    return _file_state(path)


def variable_state(value: str | None) -> str:
    return _ABSENT if value is None else digest(os.fsencode(value))


def is_file(state: str) -> bool:
    return not state.endswith((_ABSENT, _FOLDER))


def _file_state(path: str) -> str:
    """Content, not time: pre-commit's stash and a fresh clone both change every mtime."""
    link = ""
    try:
        status = _lstat(path)
        if stat.S_ISLNK(status.st_mode):
            link = f"link {digest(os.fsencode(_readlink(path)))} "
            status = _stat(path)
        if not stat.S_ISREG(status.st_mode):
            return link + (_FOLDER if stat.S_ISDIR(status.st_mode) else "special")
        # Git keeps no other part of the mode, and an unreadable file is told by its error.
        link += "program " if status.st_mode & stat.S_IXUSR else ""
        if status.st_size > _LARGEST_HASHED:
            return f"{link}{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        with _open(path, "rb") as file:
            return link + digest(file.read())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return link + _ABSENT
    except OSError as error:
        return f"{link}error {error.errno} {_ABSENT}"


def _names_in(folder: str) -> list[str] | int | None:
    """Or the number of the error."""
    try:
        return sorted(set(_listdir(folder)) - {"__pycache__"})
    except (OSError, ValueError) as error:
        return getattr(error, "errno", None)


def _tree_states(path: str, name: str, above: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    """Follows links, but not in a circle."""
    yield name, (state := _file_state(path))
    if state.endswith(_FOLDER) and (real := os.path.realpath(path)) not in above:
        yield name, (children := _names_in(path))
        for child in children if isinstance(children, list) else ():
            yield from _tree_states(f"{path}/{child}", f"{name}/{child}", (*above, real))


class States(dict[str, str]):
    """Each input's state, looked at once."""

    def __init__(self, root: str) -> None:
        self.root = root

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, state_of(name, self.root))

    def hold(self, inputs: dict[str, str]) -> bool:
        return all(self[name] == state for name, state in inputs.items())
