"""The Postgres wire protocol, version 3.0, which Redshift speaks too."""

import re
import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn, TypeVar

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.execution import execute, fail, statements_of
from dagtest.fakes.databases.limits import MAX_LOAD_BYTES, MAX_MESSAGE_BYTES
from dagtest.fakes.databases.session import Client, DatabaseSession
from dagtest.fakes.databases.statements.registry import Result
from dagtest.fakes.databases.statements.settings import set_setting
from dagtest.fakes.databases.storage.store import Store
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values.oids import TYPE_OIDS, type_modifier, type_oid
from dagtest.fakes.databases.wire.postgres_messages import (
    PROTOCOL,
    message,
    read_counted,
    read_header,
    read_startup,
    read_value,
    with_length,
)
from dagtest.fakes.databases.wire.postgres_values import encode, parameter
from dagtest.fakes.databases.wire.stream import MessageBody, Stream
from dagtest.model.errors import InputError
from dagtest.model.obstacles import Obstacle
from dagtest.sql.text.statements import Statement

Named = TypeVar("Named")

_REPORTED = (
    "server_version", "client_encoding", "DateStyle", "TimeZone", "integer_datetimes", "standard_conforming_strings",
    "IntervalStyle",
)  # fmt: skip
_OPTION = re.compile(r"(?:-c ?|--)([\w.]+)=((?:\\.|\S)*)")
_GIVE_ROWS = ("SELECT", "WITH", "VALUES", "SHOW", "FETCH")


@dataclass
class _Prepared:
    statement: Statement | None
    oids: list[int]


@dataclass
class _Portal:
    statement: Statement | None
    parameters: list[Term]
    formats: Sequence[int]
    result: Result | None = None
    sent: int = 0


class PostgresConnection(Client):
    def __init__(self, connection: socket.socket, store: Store) -> None:
        self._stream, self._store = Stream(connection), store
        self._session = DatabaseSession(store, client=self)
        self._prepared: dict[str, _Prepared] = {}
        self._portals: dict[str, _Portal] = {}

    def serve(self) -> None:
        try:
            self._greet()
            self._answer_messages()
        finally:
            self._session.close()

    def _answer_messages(self) -> None:
        handlers = {
            b"Q": self._query, b"P": self._parse, b"B": self._bind, b"D": self._describe, b"E": self._execute,
            b"C": self._close, b"S": self._sync,
        }  # fmt: skip
        failed = False
        while True:
            kind = b"Q"
            try:
                kind, body = self._receive()
                if kind == b"X":
                    return
                # After an error in the extended protocol, everything up to Sync is skipped.
                if kind in handlers and (not failed or kind == b"S"):
                    handlers[kind](body)
            except (SqlError, InputError) as error:
                self._error(error if isinstance(error, SqlError) else Fault.OTHER(error))
                failed = True
            if kind in (b"Q", b"S"):
                failed = self._session.in_script = False
                self._ready()

    def _greet(self) -> None:
        version, options = read_startup(self._stream)
        session = self._session
        session.database = options.get("database", "")
        try:
            for name, value in _OPTION.findall(options.get("options", "")):
                set_setting(session, name.lower(), value.replace("\\", ""))
        except SqlError as error:
            self._refuse(error)
        session.end_transaction(commit=True)
        if version != PROTOCOL:
            self._send(b"v", struct.pack("!ii", PROTOCOL, 0))
        self._send(b"R", struct.pack("!i", 0))
        for name in _REPORTED:
            self._send(b"S", f"{name}\0{session.settings[name.lower()]}\0".encode())
        self._send(b"K", struct.pack("!ii", 1, 1))
        self._ready()

    def _receive(self) -> tuple[bytes, MessageBody]:
        kind, size = read_header(self._stream)
        if not 0 <= size <= MAX_MESSAGE_BYTES:
            self._refuse(UnsupportedError(f"messages of more than {MAX_MESSAGE_BYTES >> 20} MB"))
        return kind, MessageBody(self._stream.read(size))

    def _refuse(self, error: SqlError) -> NoReturn:
        self._error(error)
        self._stream.flush()
        raise ConnectionAbortedError

    def _send(self, kind: bytes, body: bytes = b"") -> None:
        self._stream.write(message(kind, body))

    def _ready(self) -> None:
        status = b"T" if self._session.in_transaction else b"I"
        self._send(b"Z", b"E" if self._session.aborted else status)

    def _error(self, error: SqlError) -> None:
        with self._store.lock:
            fail(self._session, error)
        flavour = self._store.flavour
        text = error.message(flavour).replace("\0", "")
        self._send(b"E", f"SERROR\0VERROR\0C{error.state(flavour)}\0M{text}\0\0".encode(errors="replace"))

    def _query(self, body: MessageBody) -> None:
        statements = statements_of(body.text(), self._session)
        self._session.in_script = len(statements) > 1
        if not statements:
            self._send(b"I")
        for statement in statements:
            portal = _Portal(statement, [], [])
            if (result := self._result(portal)).names:
                self._describe_rows(result, [])
            self._send_rows(portal, 0)
        self._sync(body)

    def _sync(self, body: MessageBody) -> None:
        if not self._session.in_transaction:
            with self._store.lock:
                self._session.workspace.commit()

    def _parse(self, body: MessageBody) -> None:
        name, statements = body.text(), statements_of(body.text(), self._session)
        if len(statements) > 1:
            raise Fault.MANY_COMMANDS()
        statement, oids = statements[0] if statements else None, read_counted(body, "i")
        marks = [token.text for token in statement.tokens] if statement else []
        count = max((int(mark[1:]) for mark in marks if re.fullmatch(r"\$\d{1,5}", mark)), default=0)
        self._prepared[name] = _Prepared(statement, oids + [0] * (count - len(oids)))
        self._send(b"1")

    def _bind(self, body: MessageBody) -> None:
        name, prepared = body.text(), self._named(self._prepared, body.text())
        formats, (count,) = read_counted(body, "h"), body.unpack("!H")
        if count != len(prepared.oids):
            raise Fault.OTHER(f"the prepared statement requires {len(prepared.oids)} parameters")
        parameters = [
            parameter(read_value(body), oid, _is_binary(formats, at), self._store.flavour)
            for at, oid in enumerate(prepared.oids)
        ]
        self._portals[name] = _Portal(prepared.statement, parameters, read_counted(body, "h"))
        self._send(b"2")

    def _describe(self, body: MessageBody) -> None:
        kind, name = body.read(1), body.text()
        if kind != b"P":
            self._describe_rows(self._describe_prepared(self._named(self._prepared, name)), [])
        elif name in self._session.cursors:
            self._describe_rows(self._session.cursors[name], [])
        else:
            portal = self._named(self._portals, name)
            self._describe_rows(self._result(portal), portal.formats)

    def _describe_prepared(self, prepared: _Prepared) -> Result:
        """Sends the types of the parameters, and gives the columns."""
        statement, oids, result = prepared.statement, prepared.oids, Result("")
        if 0 in oids:
            # asyncpg then refuses any value but text, which must not be blamed on the task.
            label = self._store.flavour.label
            reason = f"dagtest's fake {label} does not infer the types of parameters"
            self._store.stage.gap(Obstacle("unsupported", reason))
        if statement and (statement.verb in _GIVE_ROWS or " RETURNING " in statement.outline):
            nulls = [parameter(None, oid, False, self._store.flavour) for oid in oids]
            result = execute(self._session, statement, nulls, describing=True)
        self._send(b"t", struct.pack(f"!H{len(oids)}i", len(oids), *(oid or TYPE_OIDS["text"] for oid in oids)))
        return result

    def _execute(self, body: MessageBody) -> None:
        portal = self._named(self._portals, body.text())
        if portal.statement is None:
            self._send(b"I")
        else:
            self._send_rows(portal, body.unpack("!i")[0])

    def _close(self, body: MessageBody) -> None:
        (self._prepared if body.read(1) == b"S" else self._portals).pop(body.text(), None)
        self._send(b"3")

    @staticmethod
    def _named(known: dict[str, Named], name: str) -> Named:
        if name not in known:
            raise Fault.OTHER(f'prepared statement or portal "{name}" does not exist')
        return known[name]

    def _result(self, portal: _Portal) -> Result:
        if portal.result is None and portal.statement:
            portal.result = execute(self._session, portal.statement, portal.parameters, hold=True)
        return portal.result or Result("")

    def _describe_rows(self, result: Result, formats: Sequence[int]) -> None:
        if not result.names:
            self._send(b"n")
            return
        fields = b""
        for at, (name, type_) in enumerate(zip(result.names, result.types, strict=True)):
            layout = 0, 0, type_oid(type_), -1, type_modifier(type_), _is_binary(formats, at)
            fields += name.encode() + struct.pack("!xihihih", *layout)
        self._send(b"T", struct.pack("!h", len(result.names)) + fields)

    def _send_rows(self, portal: _Portal, most: int) -> None:
        result, flavour = self._result(portal), self._store.flavour
        columns = [(type_, _is_binary(portal.formats, at), flavour) for at, type_ in enumerate(result.types)]
        rows = result.rows[portal.sent : portal.sent + most if most else None]
        for row in rows:
            cells = (
                with_length(None if value is None else encode(value, *how))
                for value, how in zip(row, columns, strict=True)
            )
            self._send(b"D", struct.pack("!h", len(row)) + b"".join(cells))
        portal.sent += len(rows)
        if portal.sent < len(result.rows):
            self._send(b"s")
        else:
            tag = result.tag if result.count is None else f"{result.tag} {result.count}"
            self._send(b"C", f"{tag}\0".encode())

    def receive_file(self, name: str, width: int) -> bytes:
        self._send(b"G", struct.pack(f"!bh{width}h", 0, width, *[0] * width))
        data = bytearray()
        with self._store.unlocked():
            while (received := self._receive())[0] != b"c":
                kind, body = received
                if kind == b"f":
                    raise Fault.OTHER(f"COPY from stdin failed: {body.text()}")
                data += body.getvalue() if kind == b"d" else b""
                if len(data) > MAX_LOAD_BYTES:
                    raise UnsupportedError(f"loading more than {MAX_LOAD_BYTES >> 20} MB")
        return bytes(data)

    def send_file(self, lines: list[str], width: int) -> None:
        self._send(b"H", struct.pack(f"!bh{width}h", 0, width, *[0] * width))
        for line in lines:
            self._send(b"d", line.encode())
        self._send(b"c")


def _is_binary(formats: Sequence[int], at: int) -> bool:
    """One format code stands for all."""
    return bool(formats) and formats[at if len(formats) > 1 else 0] == 1
