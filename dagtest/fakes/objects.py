"""Buckets and objects in memory: the store behind both GCS and S3."""

import hashlib
import mimetypes
import re
import threading
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from dagtest.fakes.activity import REFUSED_WRITE, Stage
from dagtest.fakes.missing import MissingObjects, matches
from dagtest.model.errors import InputError, UsageError
from dagtest.model.tables import Mode

MAX_OBJECT_BYTES = 256 * 2**20
MAX_STORE_BYTES = 2**30
_FIRST_GENERATION = 1_700_000_000_000_000
"""GCS's generations look like microseconds since 1970."""
_PLAUSIBLE_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
_PLACEHOLDERS = {".DS_Store", ".gitkeep", ".keep"}


class NotFoundError(LookupError):
    """No such object, or no such bucket."""

    def __init__(self, uri: str) -> None:
        super().__init__(f"{uri} does not exist")
        self.path = uri.partition("://")[2]


class NoBucketError(NotFoundError):
    pass


class PlannedFailure(NamedTuple):
    status: int
    message: str

    @property
    def is_transient(self) -> bool:
        return self.status >= HTTPStatus.INTERNAL_SERVER_ERROR


@dataclass
class Blob:
    source: bytes | Path
    """A fixture file is read only when its content is asked for."""
    generation: int
    created: datetime
    content_type: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    """Whatever else the service keeps about an object."""

    @cached_property
    def data(self) -> bytes:
        if isinstance(self.source, bytes):
            return self.source
        if self.size > MAX_OBJECT_BYTES:
            raise InputError(self.source, None, f"a fixture object may hold at most {MAX_OBJECT_BYTES >> 20} MB")
        return self.source.read_bytes()

    @cached_property
    def size(self) -> int:
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size

    @cached_property
    def md5(self) -> bytes:
        return hashlib.md5(self.data, usedforsecurity=False).digest()

    @cached_property
    def crc32c(self) -> bytes:
        import google_crc32c  # It comes with Google's clients, and the store must work without them.

        return google_crc32c.value(self.data).to_bytes(4, "big")


@dataclass
class Bucket:
    name: str
    created: datetime
    blobs: dict[str, Blob] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    deleted: set[str] = field(default_factory=set)
    """To miss one of these keys is the DAG's own doing, and no gap in the fixtures."""
    assumed: bool = False
    """Nobody supplied or created it: a task used it, so it is taken to exist in production."""


class BucketStore:
    """`put`, `get`, `keys` and `delete` take URIs, and are for tests and other fakes; the rest serves the REST APIs."""

    scheme: ClassVar[str]
    folder: ClassVar[str]

    def __init__(self, fixtures: Path | None, stage: Stage) -> None:
        self.stage = stage
        self.lock = threading.RLock()
        self._missing = MissingObjects(stage)
        self._fixtures = fixtures / self.folder if fixtures else None
        self.reset()

    def reset(self) -> None:
        with self.lock:
            self._buckets: dict[str, Bucket | None] = {}
            """None marks a deleted bucket; a fixture folder that is absent here has not been listed yet."""
            self._failures: list[PlannedFailure] = []
            self._generation, self._stored = _FIRST_GENERATION, 0
            self.uploads: dict[str, Any] = {}
            """Those in progress, by id, each as its protocol keeps it."""

    def put(self, uri: str, data: bytes | str | Path) -> None:
        """Store an object, creating its bucket."""
        bucket, key = self._split(uri)
        if not key:
            raise UsageError(f"{uri} names a bucket; write it as {self.scheme}://bucket/key")
        if isinstance(data, Path):
            data = data.read_bytes()
        content = data.encode() if isinstance(data, str) else bytes(data)
        with self.lock:
            if not self.find_bucket(bucket):
                self.create_bucket(bucket, assumed=self.stage.activity is not None)
            self.write(bucket, key, content, mimetypes.guess_type(key)[0], {})

    def get(self, uri: str) -> bytes:
        with self.lock:
            return self.read(*self._split(uri)).data

    def keys(self, prefix: str = "") -> list[str]:
        """The URIs that start with a prefix, in order."""
        name, start = self._split(prefix) if prefix else ("", "")
        with self.lock:
            buckets = filter(None, [self.find_bucket(name)]) if name else self.buckets()
            return sorted(
                self.uri(bucket.name, key) for bucket in buckets for key in bucket.blobs if key.startswith(start)
            )

    def delete(self, uri: str) -> None:
        with self.lock:
            self.remove(*self._split(uri))

    def fail_next(self, message: str = "dagtest was told to fail this request", status: int = 403) -> None:
        """Fail the next request. Clients retry a 5xx status by themselves, and not the default one."""
        self._failures.append(PlannedFailure(status, message))

    def next_failure(self, method: str = "GET") -> PlannedFailure | None:
        if self.stage.writes_fail and method not in ("GET", "HEAD"):
            return PlannedFailure(HTTPStatus.FORBIDDEN, REFUSED_WRITE)
        return self._failures.pop(0) if self._failures else None

    def uri(self, bucket: str, key: str) -> str:
        return f"{self.scheme}://{bucket}/{key}"

    def now(self) -> datetime:
        return self.stage.now().astimezone(timezone.utc) if self.stage.now else datetime.now(timezone.utc)

    def buckets(self) -> list[Bucket]:
        supplied = [path.name for path in self._fixtures.glob("*")] if self._fixtures else []
        return [bucket for name in sorted({*supplied, *self._buckets}) if (bucket := self.find_bucket(name))]

    def find_bucket(self, name: str) -> Bucket | None:
        if name not in self._buckets and self._fixtures and _PLAUSIBLE_NAME.fullmatch(name):
            self._load(self._fixtures / name)
        return self._buckets.get(name)

    def bucket(self, name: str) -> Bucket:
        """While a task runs, any bucket that it has not deleted is taken to exist."""
        if bucket := self.find_bucket(name):
            return bucket
        if self.stage.activity is None or name in self._buckets or not _PLAUSIBLE_NAME.fullmatch(name):
            raise NoBucketError(f"{self.scheme}://{name}")
        return self.create_bucket(name, assumed=True)

    def create_bucket(self, name: str, *, assumed: bool = False) -> Bucket:
        bucket = self._buckets[name] = Bucket(name, self.now(), assumed=assumed)
        return bucket

    def delete_bucket(self, name: str) -> None:
        self._buckets[name] = None

    def blob(self, bucket: str, key: str) -> Blob:
        """Look an object up without reading it."""
        if blob := self.bucket(bucket).blobs.get(key):
            return blob
        self.note_missing(bucket, key)
        raise NotFoundError(self.uri(bucket, key))

    def read(self, bucket: str, key: str) -> Blob:
        blob = self.blob(bucket, key)
        self.touch(bucket, key, "read")
        return blob

    def write(self, bucket: str, key: str, data: bytes, content_type: str | None, attributes: dict[str, Any]) -> Blob:
        blobs = self.bucket(bucket).blobs
        self.check_size(len(data), replaced=_in_memory(blobs.get(key)))
        self._stored += len(data) - _in_memory(blobs.get(key))
        blob = blobs[key] = Blob(data, self._next_generation(), self.now(), content_type, attributes)
        self.touch(bucket, key, "replace")
        self.note_writing(bucket, key)
        return blob

    def remove(self, bucket: str, key: str) -> None:
        self._stored -= _in_memory(self.blob(bucket, key))
        del self.bucket(bucket).blobs[key]
        self.bucket(bucket).deleted.add(key)
        self.touch(bucket, key, "drop")

    def check_size(self, size: int, replaced: int = 0) -> None:
        if size > MAX_OBJECT_BYTES or self._stored - replaced + size > MAX_STORE_BYTES:
            limits = f"{MAX_OBJECT_BYTES >> 20} MB an object and {MAX_STORE_BYTES >> 20} MB in all"
            raise UsageError(f"the fake {self.folder.upper()} holds at most {limits}; use less test data")

    def note_missing(self, bucket: str, pattern: str) -> None:
        """Record a key, or a pattern with `*`, that matched nothing."""
        known = self.bucket(bucket)
        name = pattern.removesuffix("/*")
        if name in known.blobs or name in known.deleted:
            return
        if "*" in pattern and any(matches(key, pattern) for key in known.deleted):
            return
        self._missing.note(self.uri(bucket, pattern), f"{self.stage.fixtures}/{self.folder}/{bucket}/{pattern}")

    def note_writing(self, bucket: str, key: str) -> None:
        """A task that looked for an object in order to write it is not short of it, even if the write is refused."""
        self._missing.supplied(self.uri(bucket, key))

    def touch(self, bucket: str, key: str, mode: Mode) -> None:
        self.stage.touch(self.uri(bucket, key), mode)

    def _next_generation(self) -> int:
        self._generation += 1
        return self._generation

    def _load(self, folder: Path) -> None:
        if not folder.is_dir():
            return
        bucket = self.create_bucket(folder.name)
        for path in sorted(folder.rglob("*")):
            if path.is_file() and path.name not in _PLACEHOLDERS:
                blob = Blob(path, self._next_generation(), bucket.created, mimetypes.guess_type(path.name)[0])
                bucket.blobs[path.relative_to(folder).as_posix()] = blob

    def _split(self, uri: str) -> tuple[str, str]:
        scheme, rest = uri.split("://", 1) if "://" in uri else (self.scheme, uri)
        if scheme not in (self.scheme, self.folder):
            raise UsageError(f"{uri} is not in {self.folder.upper()}; write it as {self.scheme}://bucket/key")
        bucket, _, key = rest.partition("/")
        return bucket, key


def _in_memory(blob: Blob | None) -> int:
    return blob.size if blob and isinstance(blob.source, bytes) else 0
