"""What a real server shares with the other: fixtures, the tests' interface, and the record of a task."""

import json
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from sqlglot import exp

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases.dumps import dumps_in, fixture_name
from dagtest.fakes.databases.errors import QueryError, SqlError
from dagtest.fakes.databases.flavour import SYSTEM_SCHEMAS, Flavour
from dagtest.fakes.databases.given import table_from
from dagtest.fakes.databases.real.process import ServerProcess
from dagtest.fakes.databases.recording import note_missing, note_statement, record, uri
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.values.plain import to_column
from dagtest.fakes.databases.values.typenames import type_named
from dagtest.fakes.databases.values.types import TEXT, SqlType
from dagtest.fakes.databases.wire.stream import Stream
from dagtest.fakes.listeners import HOST
from dagtest.model.errors import InputError
from dagtest.model.runs import Touch
from dagtest.model.tables import Column, Service
from dagtest.repo.fixtures.tables import coerce_rows, find_tables
from dagtest.sql.text.statements import split
from dagtest.sql.trees.parsing import parse
from dagtest.sql.trees.touches import touches


class RealDatabase(ABC):
    """Clients reach the server through a relay, which signs them in and notes what they send."""

    flavour: ClassVar[Flavour]
    _process: ServerProcess
    _connection: Any
    _driver: Any

    def __init__(self, fixtures: Path | None, stage: Stage, port: int) -> None:
        self._folder, self._stage, self._port = fixtures, stage, port
        self._lock = threading.RLock()
        self._relayed: set[socket.socket] = set()
        self._failures: list[str] = []
        self._dropped: set[Name] = set()
        self._changed = True
        service: Service = self.flavour.value
        self._files = {fixture_name(name, self.flavour): file for name, file in find_tables(fixtures, service).items()}
        self._scripts = dumps_in(fixtures, self.flavour)
        self._schemas = {*(name.schema for name in self._files), *(schema for schema, _, _ in self._scripts)} - {""}
        self._default = self._default_schema()
        self._start()
        try:
            self.reset()
        except BaseException:
            self.close()
            raise

    @abstractmethod
    def _default_schema(self) -> str: ...

    @abstractmethod
    def _start(self) -> None:
        """Set `_process`, `_driver` and `_connection`."""

    @abstractmethod
    def _wipe(self) -> None: ...

    @abstractmethod
    def _use(self, schema: str, checks: bool) -> None:
        """Choose the schema of unqualified names, and whether foreign keys are checked."""

    @abstractmethod
    def _run_dumped(self, sql: str, data: bytes) -> None: ...

    @abstractmethod
    def _loaded(self, name: Name) -> None:
        """Rows were inserted with their own ids."""

    @abstractmethod
    def _sign_in(self, client: Stream, server: Stream) -> str:
        """Relay the greeting, and give the connection's schema."""

    @abstractmethod
    def _relay_request(self, client: Stream, server: Stream, schema: str) -> None: ...

    @abstractmethod
    def _relay_answer(self, server: Stream, client: Stream) -> None: ...

    def serve(self, connection: socket.socket) -> None:
        self._changed = True
        with socket.create_connection((HOST, self._port)) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client, server = Stream(connection), Stream(upstream)
            schema = self._sign_in(client, server)
            answers = threading.Thread(target=self._relay_answers, args=(server, client, connection), daemon=True)
            answers.start()
            self._relayed.add(upstream)
            try:
                while True:
                    self._relay_request(client, server, schema)
            finally:
                self._relayed.discard(upstream)
                _hang_up(upstream)
                answers.join()

    def _relay_answers(self, server: Stream, client: Stream, connection: socket.socket) -> None:
        with suppress(OSError):
            while True:
                self._relay_answer(server, client)
        _hang_up(connection)

    def _observe(self, sql: str, schema: str) -> str | None:
        """Note a client's SQL and make the schemas that it names. Gives the message if it is to fail."""
        for statement in split(sql, self.flavour.value):
            if failure := note_statement(statement, self._stage, self._failures):
                return failure
            tree = parse(statement.text, self.flavour.value) if self._stage.activity else None
            for touch in touches(tree) if isinstance(tree, exp.Expr) else ():
                name = Name(*(schema, *touch.parts)[-2:])
                if name.schema not in SYSTEM_SCHEMAS and not name.table.startswith("pg_"):
                    self._create_schema(name.schema)
                    record(self._stage, Touch(uri(self.flavour, name), touch.mode))
                    if touch.mode == "drop":
                        self._dropped.add(name)
        return None

    def _note_missing(self, dotted: str) -> None:
        if (name := self._name(dotted)) not in self._dropped:
            note_missing(self._stage, self.flavour, name)

    def _execute(self, sql: str, parameters: Sequence[Any] | None = None) -> list[dict[str, Any]]:
        with self._lock, self._connection.cursor() as cursor:
            try:
                cursor.execute(sql, parameters)
            except self._driver.Error as error:
                raise QueryError(str(error).strip()) from None
            names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []

    def _quoted(self, *parts: str) -> str:
        return ".".join(exp.to_identifier(part, quoted=True).sql(self.flavour.value) for part in parts)

    def _name(self, table: str) -> Name:
        return Name(*(self._default, *table.rpartition("://")[2].split("."))[-2:])

    def _create_schema(self, schema: str) -> None:
        self._execute(f"CREATE SCHEMA IF NOT EXISTS {self._quoted(schema)}")

    def reset(self) -> None:
        self._failures.clear()
        if not self._changed:
            return
        for upstream in list(self._relayed):
            _hang_up(upstream)
        self._wipe()
        for schema in {self._default, *self._schemas}:
            self._create_schema(schema)
        for schema, path, statements in self._scripts:
            self._use(schema or self._default, checks=False)
            for statement, line, data in statements:
                try:
                    self._run_dumped(statement.text, data)
                except QueryError as error:
                    raise InputError(path, line, str(error)) from None
        for name, file in self._files.items():
            self.load(str(name), file.data_path or [], file.schema())
        self._use(self._default, checks=True)
        self._dropped.clear()
        self._changed = False

    def load(self, table: str, rows: Any, schema: Any = None) -> None:
        name, self._changed = self._name(table), True
        known = [] if schema else [Column(column.name, column.type) for column in self._columns(name)]
        columns, typed = coerce_rows(rows, known or schema, partial=True, source=table)
        self._create_schema(name.schema)
        self._use(self._default, checks=False)
        try:
            if known:
                self._execute(f"DELETE FROM {self._quoted(*name)}")
            else:
                self._create_table(name, columns)
            documents = {column.name for column in columns if column.type in ("JSON", "RECORD")}
            for index, row in enumerate(typed):
                try:
                    self._insert(name, row, documents)
                except QueryError as error:
                    raise typed.error(index, str(error)) from None
            self._loaded(name)
        finally:
            self._use(self._default, checks=True)

    def _create_table(self, name: Name, columns: Sequence[Column]) -> None:
        fields = table_from(name, columns, self.flavour, guessed=True).fields
        definitions = (f"{self._quoted(own.name)} {own.type} {'NOT NULL' if own.required else ''}" for own in fields)
        self._execute(f"DROP TABLE IF EXISTS {self._quoted(*name)}")
        self._execute(f"CREATE TABLE {self._quoted(*name)} ({', '.join(definitions)})")

    def _insert(self, name: Name, row: dict[str, Any], documents: set[str]) -> None:
        values = [
            json.dumps(value, default=str) if key in documents and value is not None else value
            for key, value in row.items()
        ]
        target = f"{self._quoted(*name)} ({', '.join(map(self._quoted, row))})".replace("%", "%%")
        self._execute(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(row))})", values)

    def rows(self, table: str) -> list[dict[str, Any]]:
        return self._execute(f"SELECT * FROM {self._quoted(*self._name(table))}")

    def query(self, sql: str) -> list[dict[str, Any]]:
        self._changed = True
        results = [self._execute(statement.text) for statement in split(sql, self.flavour.value)]
        return results[-1] if results else []

    def tables(self) -> list[str]:
        found = self._execute("SELECT table_schema AS s, table_name AS t FROM information_schema.tables")
        return sorted(f"{row['s']}.{row['t']}" for row in found if row["s"] not in SYSTEM_SCHEMAS)

    def columns(self, table: str) -> list[Column]:
        if not (columns := self._columns(self._name(table))):
            raise QueryError(f"the {self.flavour.label} server has no table {table}")
        return columns

    def _columns(self, name: Name) -> list[Column]:
        found = self._execute(
            "SELECT column_name AS n, data_type AS t, is_nullable AS e FROM information_schema.columns"
            " WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position",
            list(name),
        )
        return [to_column(row["n"], self._type(row["t"]), row["e"] == "NO") for row in found]

    def _type(self, name: str) -> SqlType:
        try:
            return type_named(name, self.flavour)
        except SqlError:
            return TEXT

    def fail_next(self, message: str = "dagtest was told to fail this statement") -> None:
        self._failures.append(message)

    def close(self) -> None:
        self._connection.close()
        self._process.stop()


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
