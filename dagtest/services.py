"""The services that have a fake. Every pytest run imports this module, so it imports nothing of weight."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

ENTRY_POINT_GROUP = "dagtest.services"

Kind = Literal["tables", "objects", "replies"]


class FakeService(NamedTuple):
    """One entry of the registry. A service's URIs, fixtures, case keys and line in `doctor` all follow from it."""

    name: str
    """Also its folder of fixtures, its key in cases and stubs, and its pytest fixture."""
    title: str
    kind: Kind
    start: str
    """`module:function`. The function is given the `Fakes` when the service is first used, and returns the fake."""
    scheme: str = ""
    """That of its URIs, if it is not the name."""
    connection_types: tuple[str, ...] = ()
    """Airflow connections of these types lead to a loopback port, whose clients are passed to the fake's `serve`."""
    per_connection: bool = False
    """Each connection is a server of its own, and clients log in with the connection's id."""
    needs: tuple[str, ...] = ()
    """The modules without which the fake cannot start."""
    extra: str = ""
    """The extra of dagtest that installs them."""

    @property
    def prefix(self) -> str:
        return f"{self.scheme or self.name}://"


def _database(name: str, title: str) -> FakeService:
    start = f"dagtest.fakes.start:{name}"
    return FakeService(name, title, "tables", start, connection_types=(name,), needs=("duckdb",), extra="databases")


BUILT_IN = (
    FakeService("bigquery", "BigQuery", "tables", "dagtest.fakes.start:bigquery", needs=("zetasql",), extra="bigquery"),
    _database("mysql", "MySQL"),
    _database("postgres", "Postgres"),
    _database("redshift", "Redshift"),
    FakeService("gcs", "Cloud Storage", "objects", "dagtest.fakes.gcs:start", scheme="gs"),
    FakeService("s3", "S3", "objects", "dagtest.fakes.s3:start"),
    FakeService(
        "sftp",
        "SFTP",
        "objects",
        "dagtest.fakes.sftp:start",
        connection_types=("sftp", "ssh"),
        per_connection=True,
        needs=("paramiko",),
        extra="sftp",
    ),
    FakeService("http", "HTTP", "replies", "dagtest.fakes.web.stubs:start"),
)


def all_services() -> Iterator[FakeService]:
    """The installed packages are searched only if the caller reads past dagtest's own services."""
    yield from BUILT_IN
    yield from added_services()


def service_names(kind: Kind) -> list[str]:
    return [service.name for service in all_services() if service.kind == kind]


def service_named(name: str) -> FakeService | None:
    return next((service for service in all_services() if service.name == name), None)


def service_of(uri: str) -> FakeService | None:
    """The service that holds a table or an object."""
    return next((each for each in all_services() if each.kind != "replies" and uri.startswith(each.prefix)), None)


@cache
def added_services() -> tuple[FakeService, ...]:
    """Those that other packages declare as entry points."""
    from importlib.metadata import entry_points

    from dagtest.model.errors import UsageError

    found: list[FakeService] = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        source = f"the {ENTRY_POINT_GROUP} entry point {entry.name} = {entry.value}"
        try:
            service = entry.load()
        except Exception as error:
            raise UsageError(f"{source} does not load: {type(error).__name__}: {error}") from error
        if fault := _fault(service, [*BUILT_IN, *found]):
            raise UsageError(f"{source} {fault}")
        found.append(service)
    return tuple(found)


def _fault(service: object, others: list[FakeService]) -> str | None:
    if not isinstance(service, FakeService):
        return "is not a dagtest.services.FakeService"
    if service.kind not in ("tables", "objects"):
        return f"has the kind {service.kind!r}; use 'tables' or 'objects'"
    if not service.name.isidentifier():
        return f"has the name {service.name!r}, which a pytest fixture cannot have"
    for other in others:
        own = (service.name, service.prefix, *service.connection_types)
        if shared := [word for word in own if word in (other.name, other.prefix, *other.connection_types)]:
            return f"uses {shared[0]!r}, which belongs to {other.title}"
    return None
