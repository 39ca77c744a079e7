"""A real Postgres, as tests and the hub see it."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases.errors import QueryError
from dagtest.fakes.databases.real.postgres.definitions import Definitions
from dagtest.fakes.databases.real.postgres.diagnosis import Missing
from dagtest.fakes.databases.real.postgres.fixtures import load_fixtures, load_table
from dagtest.fakes.databases.real.postgres.link import (
    Message,
    Refusal,
    checked,
    name_of,
    packed,
    query_of,
    read_message,
)
from dagtest.fakes.databases.real.postgres.repository import RepositoryDdl
from dagtest.fakes.databases.real.postgres.server import Server
from dagtest.fakes.databases.real.postgres.session import Continuation, PostgresSession
from dagtest.fakes.databases.real.postgres.supplies import Supplies
from dagtest.fakes.databases.real.postgres.tables import SESSION_OPTIONS, Facts, Tables, candidates, clock_setting
from dagtest.fakes.databases.real.postgres.values import dicts_in
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.wire.postgres_messages import read_startup
from dagtest.fakes.databases.wire.stream import Stream
from dagtest.model.suggest import with_suggestion
from dagtest.model.tables import Column
from dagtest.sandbox.guard import unguarded
from dagtest.sql.text.statements import split

_IN_USE, _AS_LOADED = "dagtest", "fixtures"
"""The names of the two databases."""


class RealPostgres:
    def __init__(self, fixtures: Path | None, stage: Stage, port: int) -> None:
        self._folder, self._stage = fixtures, stage
        self._lock = threading.RLock()
        self._sessions: set[PostgresSession] = set()
        self._as_loaded: Facts | None = None
        self._was_used = False
        self._present: Supplies | None = None
        self._server = Server(port)
        self.version = self._server.version

    @property
    def _supplies(self) -> Supplies:
        """The database is made when it is needed. Most processes use it once, so only a second use keeps a copy."""
        with self._lock:
            if self._present is None:
                if not self._was_used:
                    self._present, self._was_used = self._loaded(_IN_USE), True
                    return self._present
                if self._as_loaded is None:
                    tables = self._loaded(_AS_LOADED).tables
                    tables.link.close()
                    self._as_loaded = tables.facts
                self._server.create_database(_IN_USE, _AS_LOADED)
                self._present = self._opened(_IN_USE, deepcopy(self._as_loaded))[0]
            return self._present

    def _opened(self, database: str, facts: Facts) -> tuple[Supplies, Definitions]:
        tables = Tables(self._server.connect(database, SESSION_OPTIONS), self._stage, facts)
        definitions = Definitions(self._server, database, tables)
        return Supplies(tables, RepositoryDdl(tables, definitions), self.version), definitions

    def _loaded(self, database: str) -> Supplies:
        self._server.create_database(database)
        supplies, definitions = self._opened(database, Facts())
        try:
            load_fixtures(self._folder, supplies.tables, definitions)
        except BaseException:
            supplies.tables.link.close()
            raise
        return supplies

    @contextmanager
    def _session(self, options: dict[str, str]) -> Iterator[PostgresSession]:
        """Whatever user and database the client names, it gets the only ones."""
        database = options.get("database") or options.get("user") or _IN_USE
        with self._lock:
            supplies = self._supplies
            link = self._server.connect(_IN_USE, options | {"dagtest.database": database})
            session = PostgresSession(link, supplies, self._sessions, database)
            self._sessions.add(session)
        try:
            yield session
        finally:
            # A session that ends publishes its statistics, which must not count for the next.
            with self._lock, session.lock, link:
                with suppress(OSError, Refusal):
                    session.settle()
                self._sessions.discard(session)

    def serve(self, connection: socket.socket) -> None:
        """Talk to one client until it leaves.

        In production each task parses its DAG file anew, and connects anew. Here a connection may outlive the parsing
        or the task that opened it, so it gets a new session on the server when it is next used.
        """
        client = Stream(connection)
        _, options = read_startup(client)
        last_query = b"Q"

        def go_on(answers: list[Message]) -> list[Message]:
            nonlocal last_query
            client.send(packed(answers))
            batch = []
            while True:
                batch.append(read_message(client))
                kind = batch[-1][0]
                if kind == b"X":
                    raise ConnectionAbortedError
                last_query = kind if kind in (b"Q", b"E") else last_query
                # The end of a COPY's data is followed by a Sync, unless a simple query began it.
                if kind in (b"Q", b"S", b"H", b"F") or (kind in (b"c", b"f") and last_query == b"Q"):
                    return batch

        try:
            with self._session(options) as session:
                batch = _converse(session, go_on(session.link.greeting), go_on)
            while True:
                ended = session
                with self._session(options) as session:
                    session.take_over(ended)
                    batch = _converse(session, batch, go_on)
        except Refusal as refusal:
            client.send(packed([refusal.to_message()]))
            if not refusal.state.startswith("57"):  # A reset ends even the busy sessions of the old database.
                raise QueryError(f"Postgres ended the connection: {refusal}") from None

    def finish_task(self) -> None:
        """In production the task's process would end here, and its sessions with it."""
        for session in list(self._sessions):
            if session.used_by is self._stage.activity:
                session.end()

    @contextmanager
    def _tables(self) -> Iterator[Tables]:
        with unguarded(), (supplies := self._supplies).lock:
            try:
                yield supplies.tables
            except Refusal as refusal:
                raise QueryError(str(refusal)) from None

    def _name(self, table: str) -> Name:
        """A table that only the repository defines is made now."""
        dotted = table.rpartition("://")[2]
        name = candidates(dotted, ())[0]
        if name not in self._supplies.tables.facts.dropped:
            self._supplies.repository.supply(Missing("table", dotted), (), None)
        return name

    def _existing(self, table: str, tables: Tables) -> Name:
        name = self._name(table)
        if tables.kind(name):
            return name
        message = tables.facts.unusable.get(name.table) or f"the fake Postgres has no table {table}"
        raise QueryError(with_suggestion(message, table, self.tables()))

    def load(self, table: str, rows: Any, schema: Any = None) -> None:
        """Replace a table's rows with dicts, a file or a DataFrame. Without `schema`, a known table keeps its own."""
        with self._tables() as tables:
            load_table(tables, self._name(table), rows, schema)
            tables.refresh_views(tables.names("m"))

    def rows(self, table: str) -> list[dict[str, Any]]:
        with self._tables() as tables:
            name = self._existing(table, tables)
            tables.link.run(clock_setting(self._stage))
            found = dicts_in(checked(tables.link.ask([query_of(f"SELECT * FROM {name_of(*name)}")])))
            return [{tables.spelling(name, column): value for column, value in row.items()} for row in found]

    def columns(self, table: str) -> list[Column]:
        with self._tables() as tables:
            name = self._existing(table, tables)
            return [replace(own.column, name=tables.spelling(name, own.column.name)) for own in tables.fields(name)]

    def primary_key(self, table: str) -> tuple[str, ...]:
        with self._tables() as tables:
            return tables.primary_key(self._existing(table, tables))

    def is_guessed(self, table: str) -> bool:
        with self._tables() as tables:
            return self._existing(table, tables) in tables.facts.guessed

    def tables(self) -> list[str]:
        with self._tables() as tables:
            return sorted(map(str, tables.names()))

    def query(self, sql: str) -> list[dict[str, Any]]:
        """Run one or more statements, and give the rows of the last."""
        answers: list[Message] = []
        with unguarded(), self._session({}) as session:
            for text in (statement.text for statement in split(sql, "postgres")):
                answers = self._ask(session, text)
            if session.link.status == b"T":
                self._ask(session, "COMMIT")
        return dicts_in(answers)

    def _ask(self, session: PostgresSession, sql: str) -> list[Message]:
        try:
            return checked(session.answer([query_of(sql)], lambda _: [(b"f", b"there is no client\0")]))
        except Refusal as refusal:
            raise QueryError(str(refusal)) from None

    def fail_next(self, message: str = "dagtest was told to fail this statement") -> None:
        """Fail the next statement, apart from those that drivers send by themselves."""
        with unguarded():
            self._supplies.failures.append(message)

    def reset(self) -> None:
        with self._lock:
            for session in list(self._sessions):
                session.end()
            if self._present:
                self._present.tables.link.close()
            self._present = None
            self._sessions = set()

    def close(self) -> None:
        self.reset()
        self._server.stop()


def _converse(session: PostgresSession, batch: list[Message], go_on: Continuation) -> list[Message]:
    """Gives the first messages that come after the session has ended."""
    while True:
        with session.lock:
            if session.has_ended:
                return batch
            answers = session.answer(batch, go_on)
        batch = go_on(answers)
