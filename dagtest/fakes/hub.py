"""All the fakes of one process, each started when it is first used."""

from __future__ import annotations

import os
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from dagtest.fakes import routing, seams
from dagtest.fakes.activity import Activity, Stage
from dagtest.fakes.aws import front as aws
from dagtest.fakes.faults import note_fault
from dagtest.fakes.listeners import HOST, Listeners
from dagtest.fakes.web.replies import replies_files
from dagtest.model.errors import MissingExtraError, UsageError
from dagtest.model.tables import Column
from dagtest.sandbox.guard import unguarded
from dagtest.services import BUILT_IN, FakeService, all_services, service_named, service_of

if TYPE_CHECKING:
    from dagtest.fakes.web.stubs import HttpStubs

DATABASES = tuple(service.name for service in BUILT_IN if service.kind == "tables" and service.connection_types)
_WEB_PORTS = ("aws", "google", "proxy")
_METADATA_VARIABLES = ("GCE_METADATA_HOST", "GCE_METADATA_IP", "GCE_METADATA_ROOT")
_GOOGLE_TYPES = ("google_cloud_platform", "gcpbigquery")
_AWS_TYPES = ("aws", "s3", "emr")


class Fakes:
    """Building one starts no thread and imports nothing heavy, so a process may fork afterwards."""

    def __init__(
        self, fixtures: Path | None, real_databases: Collection[str] | None = (), shown_as: str = "fixtures"
    ) -> None:
        self.fixtures, self.real_databases = fixtures, real_databases
        self.stage = Stage(fixtures=shown_as)
        self._by_type = {conn_type: service for service in all_services() for conn_type in service.connection_types}
        served = dict.fromkeys(service.name for service in self._by_type.values())
        self._listeners = Listeners([*_WEB_PORTS, *served], ["real mysql", "real postgres"])
        self._started: dict[str, Any] = {}
        self._starting = threading.RLock()

    @property
    def ports(self) -> list[int]:
        return list(self._listeners.ports.values())

    @property
    def started(self) -> bool:
        """Once a fake is, it may have threads and servers, which a fork would lose."""
        return bool(self._started)

    def port(self, name: str) -> int:
        return self._listeners.ports[name]

    def url(self, name: str) -> str:
        return f"http://{HOST}:{self.port(name)}"

    def get(self, name: str) -> Any:
        """The fake of a service in the registry."""
        with self._starting, unguarded():
            if name not in self._started:
                service = service_named(name)
                if service is None:
                    raise AttributeError(f"no service is named {name!r}")
                self._started[name] = self._start(service)
            return self._started[name]

    def is_started(self, name: str) -> bool:
        return name in self._started

    def __getattr__(self, name: str) -> Any:
        """`fakes.s3` is `fakes.get("s3")`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return self.get(name)

    @property
    def http(self) -> HttpStubs:
        return self.get("http")

    @property
    def has_http_stubs(self) -> bool:
        return ("http" in self._started and not self.http.is_empty) or bool(replies_files(self.fixtures))

    @property
    def project(self) -> str:
        """The Google project of clients that name none: the fixtures' own, if they have just one."""
        if named := os.environ.get("GOOGLE_CLOUD_PROJECT"):
            return named
        folders = [path.name for path in self.fixtures.glob("bigquery/*") if path.is_dir()] if self.fixtures else []
        return folders[0] if len(folders) == 1 else "dagtest-project"

    def environment(self) -> dict[str, str]:
        """The variables that point clients at the fakes."""
        return {
            "AWS_ENDPOINT_URL": self.url("aws"),
            "AWS_ACCESS_KEY_ID": aws.KEY,
            "AWS_SECRET_ACCESS_KEY": aws.SECRET,
            "AWS_DEFAULT_REGION": aws.REGION,
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            # pyarrow has a GCS client of its own, in C++, which pandas prefers for Parquet.
            "CLOUD_STORAGE_EMULATOR_ENDPOINT": self.url("google"),
            **dict.fromkeys(_METADATA_VARIABLES, f"{HOST}:{self.port('google')}"),
            # Otherwise gcsfs asks for each bucket's kind over gRPC.
            "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
            # Otherwise awswrangler starts a Ray cluster if it can, and Google's provider brings Ray.
            "WR_ENGINE": "python",
        }

    def connection(self, conn_type: str, schema: str | None = None, conn_id: str = "") -> dict[str, Any] | None:
        """The fields of an Airflow connection that reaches the fake of this type, if there is one."""
        if service := self._by_type.get(conn_type):
            login = conn_id if service.per_connection and conn_id else "dagtest"
            fields = {"host": HOST, "port": self.port(service.name), "login": login, "password": "dagtest"}
            return {"conn_type": conn_type, "schema": schema, "extra": {}} | fields
        if conn_type in _AWS_TYPES:
            return {"conn_type": "aws", "login": aws.KEY, "password": aws.SECRET, "extra": {}}
        if conn_type in _GOOGLE_TYPES:
            return {"conn_type": conn_type, "extra": {}}
        return None

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Serve the sockets and send this process's clients to the fakes. It may be nested."""
        with ExitStack() as stack:
            if seams.patches.state is not self:
                stack.enter_context(self._listeners.serving(self._serve))
                stack.enter_context(seams.leading_to(self))
            yield

    @contextmanager
    def task(self) -> Iterator[Activity]:
        outer, self.stage.activity = self.stage.activity, Activity()
        try:
            yield self.stage.activity
        finally:
            try:
                self._call_each("finish_task")
            finally:
                self.stage.activity = outer

    def database_of(self, uri: str) -> tuple[Any, str]:
        """The fake that holds a table, and the table's name there."""
        service = service_of(uri)
        if service is None or service.kind != "tables":
            raise UsageError(f"{uri} is not a table; write it as bigquery://project.dataset.table or mysql://db.table")
        return self.get(service.name), uri.removeprefix(service.prefix)

    def table(self, uri: str) -> tuple[list[Column], list[dict[str, Any]]]:
        database, name = self.database_of(uri)
        return database.columns(name), database.rows(name)

    def object(self, uri: str) -> bytes:
        service = service_of(uri)
        if service is None or service.kind != "objects":
            raise UsageError(f"{uri} is not an object; write it as s3://bucket/key or gs://bucket/key")
        return self.get(service.name).get(uri)

    def reset(self) -> None:
        """Go back to what the fixtures folder holds."""
        self._call_each("reset")

    def close(self) -> None:
        self._listeners.close()
        self._call_each("close")
        self._started.clear()

    def _call_each(self, method: str) -> None:
        with unguarded():
            for fake in list(self._started.values()):
                if function := getattr(fake, method, None):
                    function()

    def _start(self, service: FakeService) -> Any:
        try:
            return resolve_name(service.start)(self)
        except ModuleNotFoundError as error:
            if not service.extra:
                raise UsageError(f"the fake {service.title} cannot start: {error}") from error
            raise MissingExtraError(f"the fake {service.title}", service.extra) from error

    def _serve(self, name: str, connection: socket.socket) -> None:
        try:
            if name not in _WEB_PORTS:
                self.get(name).serve(connection)
            else:
                from dagtest.fakes.web.server import Conversation

                Conversation(connection, self.url(name), partial(routing.answer_on_port, self, name))
        except ConnectionError:
            return
        except Exception as error:
            note_fault(self.stage, name, error)
