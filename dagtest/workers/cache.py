"""Results by content. Whatever goes wrong here only costs a miss."""

import errno
import os
import sqlite3
import time
import zlib
from contextlib import suppress

import msgspec

from dagtest.model.settings import Settings
from dagtest.repo.cachedir import user_cache_dir
from dagtest.workers.inputs import States, digest
from dagtest.workers.installation import Installation
from dagtest.workers.protocol import Done
from dagtest.workers.sealing import Seal
from dagtest.workers.surroundings import worker_settings

MAX_BYTES = 256 * 2**20
_VERSIONS_KEPT = 4
_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS results (key TEXT, stored REAL, size INTEGER, entry BLOB);
    CREATE INDEX IF NOT EXISTS by_key ON results (key, stored, size);
    CREATE TABLE IF NOT EXISTS installations (stamp TEXT PRIMARY KEY, content BLOB);
"""
# A result that mentions one of these may be owed to the machine's state at the time.
_SIGNS_OF_STRAIN = [
    *(os.strerror(code).encode() for code in (errno.ENOMEM, errno.ENOSPC, errno.EMFILE, errno.ENFILE, errno.EAGAIN)),
    b"MemoryError",
    b"can't start new thread",
    b"failed to map segment",
    b"the SQL engine gave up",
]


class Cache:
    def __init__(self, settings: Settings, stored: bool) -> None:
        """One that is not stored never has a result."""
        self._file = user_cache_dir() / "results.sqlite"
        self._seal = Seal(settings)
        self._fresh: list[tuple[str, float, int, bytes]] = []
        self._database = (self._connect() or self._connect()) if stored else None
        self.installation = Installation()
        self._salt = msgspec.msgpack.encode((self._installed(), worker_settings(settings)))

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
        if done.inputs is None or not self._database:
            return
        encoded = msgspec.msgpack.encode((key, Done(done.result, done.inputs)))
        if not any(sign in encoded for sign in _SIGNS_OF_STRAIN):
            entry = self._seal.close(zlib.compress(encoded, 1))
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

    def _installed(self) -> bytes:
        stamp = self.installation.stamp
        for (content,) in self._execute("SELECT content FROM installations WHERE stamp = ?", [stamp]):
            return content
        if not self._database:
            return b""
        content = self.installation.content().encode()
        with suppress(sqlite3.Error), self._database as database:
            database.execute("INSERT OR REPLACE INTO installations VALUES (?, ?)", [stamp, content])
            database.execute("DELETE FROM installations WHERE rowid <= (SELECT MAX(rowid) FROM installations) - 100")
        return content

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
