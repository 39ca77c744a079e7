"""A private /tmp without a mount namespace.

Landlock cannot allow new files in /tmp and still protect those that are there, so paths are changed instead.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import wrapt

from dagtest.sandbox.layout import Layout

_ONE_PATH = (
    "access", "chdir", "chmod", "chown", "getxattr", "listdir", "listxattr", "lstat", "mkdir", "mkfifo", "open",
    "readlink", "remove", "rmdir", "scandir", "setxattr", "stat", "truncate", "unlink", "utime",
)  # fmt: skip
_TWO_PATHS = ("link", "rename", "replace", "symlink")
_FUNCTIONS = {
    "os": (*_ONE_PATH, *_TWO_PATHS),
    "builtins": ("open",),
    "io": ("open",),
    "bz2": ("_builtin_open",),
    "tarfile": ("bltn_open",),
    "sqlite3": ("connect",),
    "sqlite3.dbapi2": ("connect",),
}
_PATH_KEYWORDS = ("file", "path", "src", "dst", "database")
_TMP_IN_TEXT = re.compile(
    r"""
    (?: (?<![\w./~})*-]) (?<![\w})]") | (?<=file://) | (?<=:-) )  # not the tail of another path
    /tmp (?![\w.-]) (?:/+[\w.@+-]*)?
    """,
    re.VERBOSE,
)


@contextmanager
def private_tmp(layout: Layout) -> Iterator[None]:
    """Send what Python does under /tmp to the scratch area."""
    import sqlite3  # noqa: F401 (it opens files in C, so it must be there to be wrapped)

    owners = [(sys.modules.get(module), names) for module, names in _FUNCTIONS.items()]
    # Python 3.10's pathlib holds its own references to these functions.
    owners.append((getattr(sys.modules["pathlib"], "_normal_accessor", None), _FUNCTIONS["os"]))
    redirector = _Redirector(layout)
    with ExitStack() as stack:
        stack.callback(setattr, redirector, "active", False)
        for owner, names in owners:
            for name in names:
                if original := getattr(owner, name, None):
                    setattr(owner, name, redirector.wrap(original, 2 if name in _TWO_PATHS else 1))
                    stack.callback(setattr, owner, name, original)
        yield


def redirect_text(layout: Layout, text: str) -> str:
    """Do the same to the paths in a command or a script."""
    return _TMP_IN_TEXT.sub(lambda match: layout.in_private_tmp(match[0]) or match[0], text)


class _Redirector:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.active = True
        """A module that is imported meanwhile may keep a wrapper for good."""

    def wrap(self, function: Callable[..., Any], paths: int) -> Any:
        def call(original: Callable[..., Any], _instance: None, args: Any, kwargs: dict[str, Any]) -> Any:
            if self.active:
                args = (*map(self._move, args[:paths]), *args[paths:])
                kwargs = {key: self._move(value) if key in _PATH_KEYWORDS else value for key, value in kwargs.items()}
            return original(*args, **kwargs)

        return wrapt.FunctionWrapper(function, call)

    def _move(self, path: Any) -> Any:
        if not isinstance(path, str | bytes | os.PathLike):
            return path
        moved = self._layout.in_private_tmp(os.fsdecode(path))
        if moved is None:
            return path
        return os.fsencode(moved) if isinstance(path, bytes) else moved
