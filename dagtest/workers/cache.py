"""Results by content. Whatever goes wrong here only costs a miss."""

import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from dagtest.model.settings import Settings
from dagtest.repo.cachedir import user_cache_dir
from dagtest.workers.inputs import States, digest
from dagtest.workers.protocol import Done
from dagtest.workers.sealing import Seal

MAX_BYTES = 256 * 2**20
_VERSIONS_KEPT = 4
_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS results (key TEXT, stored REAL, size INTEGER, entry BLOB);
    CREATE INDEX IF NOT EXISTS by_key ON results (key, stored, size);
"""
# These act on every job, whether or not the repository's code reads them.
_AMBIENT = ("TZ", "PYTHONPATH", "PYTHONUTF8", "PYTHONOPTIMIZE", "DAGTEST_DISABLE_PROTECTIONS")
# Rules are applied afresh each time.
_RULE_SETTINGS = {"root": "", "select": [], "ignore": [], "severity": {}, "external_dags": [], "rule_files": []}


class Cache:
    def __init__(self, settings: Settings, stored: bool) -> None:
        """One that is not stored never has a result."""
        self._file = user_cache_dir() / "results.sqlite"
        self._salt = _installation() + msgspec.msgpack.encode(msgspec.structs.replace(settings, **_RULE_SETTINGS))
        self._seal = Seal(settings)
        self._fresh: list[tuple[str, float, int, bytes]] = []
        self._database = (self._connect() or self._connect()) if stored else None

    def key(self, *parts: object) -> str:
        return digest(self._salt + msgspec.msgpack.encode(parts))

    def get(self, key: str, states: States) -> Done | None:
        for (entry,) in self._execute("SELECT entry FROM results WHERE key = ? ORDER BY stored DESC", [key]):
            with suppress(zlib.error, msgspec.DecodeError, TypeError):
                stored_key, done = msgspec.msgpack.decode(
                    zlib.decompress(self._seal.open(entry)), type=tuple[str, Done]
                )
                if stored_key == key and done.inputs is not None and states.hold(done.inputs):
                    return done
        return None

    def put(self, key: str, done: Done) -> None:
        if done.inputs is not None and self._database:
            entry = self._seal.close(zlib.compress(msgspec.msgpack.encode((key, done)), 1))
            self._fresh.append((key, time.time(), len(entry), entry))

    def save(self) -> None:
        """Store the new results in one transaction, and drop the oldest beyond the limits."""
        fresh, self._fresh = self._fresh, []
        if not fresh or not self._database:
            return
        with suppress(sqlite3.Error), self._database as database:
            database.executemany("INSERT INTO results VALUES (?, ?, ?, ?)", fresh)
            database.execute(
                """DELETE FROM results WHERE rowid IN (SELECT id FROM (
                    SELECT rowid AS id, SUM(size) OVER (ORDER BY stored DESC) AS total,
                        ROW_NUMBER() OVER (PARTITION BY key ORDER BY stored DESC) AS version FROM results
                ) WHERE total > ? OR version > ?)""",
                [MAX_BYTES, _VERSIONS_KEPT],
            )

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _execute(self, sql: str, parameters: list[str]) -> list[tuple[bytes]]:
        try:
            return self._database.execute(sql, parameters).fetchall() if self._database else []
        except sqlite3.Error as error:
            self._give_up(error)
            self._database = None
            return []

    def _connect(self) -> sqlite3.Connection | None:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.touch(0o600)
            database = sqlite3.connect(self._file, timeout=5)
            database.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
            return None
        return database

    def _give_up(self, error: Exception) -> None:
        """Remove a corrupt file. A locked or read-only one raises OperationalError, and is left alone."""
        if type(error) is sqlite3.DatabaseError:
            with suppress(OSError):
                self._file.unlink()


def _installation() -> bytes:
    """Python's version, every installed distribution's, and dagtest's own files, which may be a checkout's."""
    state: list[object] = [sys.version, [os.environ.get(name) for name in _AMBIENT]]
    for folder in filter(None, sys.path):
        with suppress(OSError):
            if names := sorted(entry.name for entry in os.scandir(folder) if entry.name.endswith("-info")):
                state.append(names)
    package = Path(__file__).parents[1]
    if package.parent.name not in ("site-packages", "dist-packages"):
        state.append(sorted(_source_times(str(package))))
    state += [record.read_bytes() for record in package.parent.glob("dagtest-*.dist-info/RECORD")]
    return digest(repr(state).encode()).encode()


def _source_times(folder: str) -> Iterator[int]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _source_times(entry.path)
