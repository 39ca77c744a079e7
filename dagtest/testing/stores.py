"""The fakes as a test sees them: one class for each kind of service."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagtest.fakes.web.messages import Request
    from dagtest.model.tables import Column


class _Fixture:
    def __init__(self, name: str, fake: Any) -> None:
        self._name, self._fake = name, fake

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name}>"


class TableStore(_Fixture):
    """A fake database, such as BigQuery or Postgres. Tables are named as in its SQL."""

    def load(self, table: str, rows: Any, schema: Any = None) -> None:
        """Replace a table's rows with dicts, a file or a DataFrame. Without `schema`, a known table keeps its own."""
        self._fake.load(table, rows, schema=schema)

    def rows(self, table: str) -> list[dict[str, Any]]:
        return self._fake.rows(table)

    def query(self, sql: str) -> list[dict[str, Any]]:
        """Run one or more statements, and give the rows of the last."""
        return self._fake.query(sql)

    def columns(self, table: str) -> list[Column]:
        return self._fake.columns(table)

    def tables(self) -> list[str]:
        return self._fake.tables()

    def fail_next(self, message: str = "dagtest was told to fail this call", reason: str | None = None) -> None:
        """Fail the next statement or job, to test retries. Only BigQuery's errors have a `reason`."""
        self._fake.fail_next(message, *([reason] if reason else []))


class ObjectStore(_Fixture):
    """A fake store of files, such as S3, Cloud Storage or SFTP. A URI may leave out its scheme."""

    def put(self, uri: str, data: bytes | str | Path) -> None:
        """Store bytes, text as UTF-8, or a file's content."""
        self._fake.put(uri, data)

    def get(self, uri: str) -> bytes:
        """Raises LookupError if there is no such object."""
        return self._fake.get(uri)

    def keys(self, prefix: str = "") -> list[str]:
        """The URIs that start with a prefix, in order."""
        return self._fake.keys(prefix)

    def delete(self, uri: str) -> None:
        self._fake.delete(uri)

    def fail_next(self, message: str = "dagtest was told to fail this request", status: int = 403) -> None:
        """Fail the next request. Clients retry a 5xx status by themselves, and not the default one."""
        self._fake.fail_next(message, status)


class Http(_Fixture):
    """Canned replies for requests, httpx, aiohttp and urllib. They come before those of fixtures/http.yml."""

    def add(
        self,
        url: str,
        *,
        method: str | None = None,
        status: int = 200,
        json: Any = None,
        body: str | bytes = "",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Reply to a URL, or to a path on any host. `*` is a wildcard, and a URL with no query matches any query.

        Several replies to one URL are given in turn, and the last one repeats.
        """
        self._fake.add(url, method=method, status=status, json=json, body=body, headers=headers)

    @property
    def calls(self) -> list[Request]:
        """The requests that were answered, each with its `method`, `url`, `headers`, `body` and `json()`."""
        return self._fake.calls
