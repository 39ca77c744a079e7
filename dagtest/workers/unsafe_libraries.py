"""The libraries that only a job may import. To find one costs all imports before it, so the list is kept on disk."""

import sys
from contextlib import suppress
from pathlib import Path

from dagtest.repo.cachedir import user_cache_dir
from dagtest.workers.inputs import digest

_UMBRELLAS = ("airflow", "azure", "dagtest", "google")


class UnsafeLibraries:
    """One that is listed wrongly only costs time."""

    def __init__(self, root: str) -> None:
        changed = [Path(folder).stat().st_mtime_ns for folder in sys.path if folder.endswith("-packages")]
        self._file = user_cache_dir() / "unsafe-libraries" / digest(repr((root, sys.prefix, changed)).encode())
        self._packages: set[str] = set()
        with suppress(OSError, ValueError):
            self._packages.update(self._file.read_text().split())

    def __contains__(self, name: str) -> bool:
        return _package_of(name) in self._packages

    def add(self, name: str) -> None:
        self._packages.add(_package_of(name))

    def save(self) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_text("\n".join(self._packages))


def _package_of(name: str) -> str:
    parts = name.partition(":")[0].split(".")
    return ".".join(parts[: 3 if parts[0] in _UMBRELLAS else 1])
