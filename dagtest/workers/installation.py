"""Telling one installation of Python, the libraries and dagtest from another."""

import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dagtest.workers.inputs import digest

# These act on every job, whether or not the repository's code reads them.
_AMBIENT = ("TZ", "PYTHONPATH", "PYTHONUTF8", "PYTHONOPTIMIZE", "DAGTEST_DISABLE_PROTECTIONS")
_LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_DATA, resource.RLIMIT_STACK, resource.RLIMIT_FSIZE)


class Installation:
    def __init__(self) -> None:
        self._records = sorted(set(_records()))
        self._rest = [
            sys.version,
            list(map(os.environ.get, _AMBIENT)),
            [resource.getrlimit(limit)[0] for limit in _LIMITS],
            _checkout_times(),
        ]
        self.stamp = digest(repr([self._rest, [(file, _stamp(file)) for file in self._records]]).encode())
        """Quick to take. It changes whenever anything is installed, even the same again."""

    def content(self) -> str:
        """Slow to take. It is the same for a new installation of the same packages, as in CI."""
        contents = []
        for file in map(Path, self._records):
            contents.append(file.parent.name)
            with suppress(OSError):
                contents.append(digest(file.read_bytes()))
        return digest(repr([self._rest, contents]).encode())


def _records() -> Iterator[str]:
    """The list of each distribution's files, which has their hashes."""
    for folder in filter(None, sys.path):
        with suppress(OSError):
            for name in os.listdir(folder):  # noqa: PTH208
                if name.endswith(".dist-info"):
                    yield f"{folder}/{name}/RECORD"
                elif name.endswith(".egg-info") and folder.endswith("-packages"):
                    yield f"{folder}/{name}/PKG-INFO"


def _stamp(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ino


def _checkout_times() -> list[int]:
    package = Path(__file__).parents[1]
    return [] if package.parent.name in ("site-packages", "dist-packages") else sorted(_source_times(str(package)))


def _source_times(folder: str) -> Iterator[int]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _source_times(entry.path)
