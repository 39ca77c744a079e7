"""The MySQL client/server protocol."""

import itertools
import socket
import struct

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.execution import execute, fail, statements_of
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.limits import MAX_LOAD_BYTES, MAX_MESSAGE_BYTES
from dagtest.fakes.databases.session import Client, DatabaseSession
from dagtest.fakes.databases.statements.registry import Result
from dagtest.fakes.databases.storage.store import Store
from dagtest.fakes.databases.values.types import TEXT
from dagtest.fakes.databases.variables import VERSIONS
from dagtest.fakes.databases.wire import mysql_values as values
from dagtest.fakes.databases.wire.mysql_prepared import Prepared
from dagtest.fakes.databases.wire.stream import MessageBody, Stream
from dagtest.model.errors import InputError

_FOUND_ROWS, WITH_DATABASE, _LOCAL_FILES, _MULTI_STATEMENTS = 1 << 1, 1 << 3, 1 << 7, 1 << 16
_BASICS = 1 | 1 << 2 | 1 << 9 | 1 << 13 | 1 << 15 | 1 << 17 | 1 << 19
"""Long passwords and flags, protocol 4.1, transactions, secure connection, multiple results, plug-in authentication."""
_CAPABILITIES = _BASICS | _FOUND_ROWS | WITH_DATABASE | _LOCAL_FILES | _MULTI_STATEMENTS
_IN_TRANSACTION, _AUTOCOMMIT, _MORE_RESULTS = 1, 2, 8
_QUIT, USE, QUERY, _PING, _CHANGE_USER = 1, 2, 3, 14, 17
PREPARE, _EXECUTE, _CLOSE, _RESET_STATEMENT, _RESET = 22, 23, 25, 26, 31
_LONGEST_PACKET = (1 << 24) - 1


class MySqlConnection(Client):
    def __init__(self, connection: socket.socket, store: Store) -> None:
        self._stream, self._store = Stream(connection), store
        self._session = DatabaseSession(store, client=self)
        self._sequence, self._flags = 0, 0
        self._prepared: dict[int, Prepared] = {}
        self._ids = itertools.count(1)

    def serve(self) -> None:
        try:
            self._greet()
        except SqlError as error:
            self._error(error)
            self._stream.flush()
            return
        while (body := self._receive()).getvalue()[:1] != bytes([_QUIT]):
            try:
                self._command(body.unpack("B")[0], body)
            except (SqlError, InputError) as error:
                self._error(error if isinstance(error, SqlError) else Fault.OTHER(error))

    def _greet(self) -> None:
        """Any user and password are accepted."""
        salt, capabilities = b"dagtest-fake-servers", struct.pack("<I", _CAPABILITIES)
        self._send(
            b"\x0a" + VERSIONS[MYSQL].encode() + struct.pack("<xI8sx", 1, salt) + capabilities[:2]
            + struct.pack("<BH", values.UTF8, _AUTOCOMMIT) + capabilities[2:]
            + struct.pack("<B10x12sx", len(salt) + 1, salt[8:]) + b"mysql_native_password\0"
        )  # fmt: skip
        body = self._receive()
        (self._flags,) = body.unpack("<I28x")
        _user, _password = body.text(), values.read_counted(body)
        self._start_session(body.text() if self._flags & WITH_DATABASE else "")

    def _start_session(self, database: str) -> None:
        self._session = DatabaseSession(self._store, database, self)
        self._session.counts_found_rows = bool(self._flags & _FOUND_ROWS)
        with self._store.lock:
            self._store.state.schemas.update(filter(None, [database]))
        self._ok(Result(""))

    def _command(self, command: int, body: MessageBody) -> None:
        if command == QUERY:
            self._query(body.read().decode(errors="surrogateescape"), binary=False)
        elif command == USE:
            with self._store.lock:
                self._session.use(body.text())
            self._ok(Result(""))
        elif command in (_RESET, _CHANGE_USER):
            self._start_session(self._session.search_path[0])
        elif command == PREPARE:
            self._prepare(body.read().decode(errors="surrogateescape"))
        elif command == _EXECUTE:
            (key,) = body.unpack("<I5x")
            self._query(self._prepared[key].bound(body), binary=True)
        elif command == _CLOSE:
            self._prepared.pop(body.unpack("<I")[0], None)
        elif command in (_PING, _RESET_STATEMENT):
            self._ok(Result(""))
        else:
            raise UnsupportedError(f"the protocol's command {command}")

    def _query(self, sql: str, binary: bool) -> None:
        statements = statements_of(sql, self._session)
        if not sql.strip(" \t\r\n;"):
            raise Fault.EMPTY()
        if len(statements) > 1 and not self._flags & _MULTI_STATEMENTS:
            raise Fault.MANY_COMMANDS()
        if not statements:
            self._ok(Result(""))
        for statement in statements:
            result, more = execute(self._session, statement), statement is not statements[-1]
            if result.names:
                self._send_rows(result, binary, more)
            else:
                self._ok(result, more)

    def _send_rows(self, result: Result, binary: bool, more: bool) -> None:
        self._send(values.integer(len(result.names)))
        for name, type_, origin in itertools.zip_longest(result.names, result.types, result.origins):
            self._send(values.column_definition(name, type_, origin))
        self._end()
        encode = values.binary_row if binary else values.text_row
        for row in result.rows:
            self._send(encode(row, result.types))
        self._end(more)

    def _prepare(self, sql: str) -> None:
        """The result's columns are told only when the statement runs, which the protocol allows."""
        key = next(self._ids)
        self._prepared[key] = Prepared(sql)
        count = self._prepared[key].parameter_count
        self._send(struct.pack("<xIHHxH", key, 0, count, 0))
        for _ in range(count):
            self._send(values.column_definition("?", TEXT))
        if count:
            self._end()

    def _receive(self) -> MessageBody:
        header = self._stream.read(4)
        size, self._sequence = int.from_bytes(header[:3], "little"), header[3] + 1
        if size >= min(MAX_MESSAGE_BYTES, _LONGEST_PACKET):
            self._error(UnsupportedError(f"statements of more than {MAX_MESSAGE_BYTES >> 20} MB"))
            self._stream.flush()
            raise ConnectionAbortedError
        return MessageBody(self._stream.read(size))

    def _send(self, payload: bytes) -> None:
        for start in range(0, len(payload) + 1, _LONGEST_PACKET):
            part = payload[start : start + _LONGEST_PACKET]
            self._stream.write(len(part).to_bytes(3, "little") + bytes([self._sequence % 256]) + part)
            self._sequence += 1

    def _status(self, more: bool) -> int:
        session = self._session
        return _IN_TRANSACTION * session.in_transaction | _AUTOCOMMIT * session.autocommit | _MORE_RESULTS * more

    def _ok(self, result: Result, more: bool = False) -> None:
        counts = values.integer(result.count or 0) + values.integer(result.insert_id)
        self._send(b"\0" + counts + struct.pack("<HH", self._status(more), 0))

    def _end(self, more: bool = False) -> None:
        self._send(struct.pack("<BHH", 254, 0, self._status(more)))

    def _error(self, error: SqlError) -> None:
        with self._store.lock:
            fail(self._session, error)
        text = f"#{error.state(MYSQL)}{error.message(MYSQL)}"
        self._send(struct.pack("<BH", 255, error.fault.number) + text.encode(errors="replace"))

    def receive_file(self, name: str, width: int) -> bytes:
        if not self._flags & _LOCAL_FILES:
            raise Fault.LOCAL_DISABLED()
        self._send(b"\xfb" + name.encode())
        data = bytearray()
        with self._store.unlocked():
            while part := self._receive().getvalue():
                # The client reads no answer until it has sent everything.
                if len(data) <= MAX_LOAD_BYTES:
                    data += part
        if len(data) > MAX_LOAD_BYTES:
            raise UnsupportedError(f"loading more than {MAX_LOAD_BYTES >> 20} MB")
        return bytes(data)
