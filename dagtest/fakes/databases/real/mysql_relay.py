"""Stands between clients and a real MySQL server: it signs them in, and notes what they send."""

import re
import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from dagtest_sqlglot import exp

from dagtest.fakes.activity import Activity, Stage
from dagtest.fakes.databases.flavour import MYSQL, SYSTEM_SCHEMAS
from dagtest.fakes.databases.recording import note_missing, note_statement, record, uri
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.wire.mysql import PREPARE, QUERY, USE, WITH_DATABASE
from dagtest.fakes.databases.wire.mysql_values import read_counted, string_literal
from dagtest.fakes.databases.wire.stream import MessageBody, Stream
from dagtest.fakes.listeners import HOST
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.sql.text.statements import split
from dagtest.sql.trees.parsing import parse
from dagtest.sql.trees.touches import touches

_OK, _ERROR = b"\0", b"\xff"
_RELEASING = (b"ROLLBACK", b"UNLOCK TABLES", b"DO RELEASE_ALL_LOCKS()")
_NO_TABLE = re.compile(rb"\xff\x7a\x04#42S02Table '([^']+)'")
_NO_PRIVILEGE = re.compile(rb"\xff\xcb\x04#42000")


def _read(stream: Stream) -> tuple[int, bytes]:
    header = stream.read(4)
    return header[3], stream.read(int.from_bytes(header[:3], "little"))


def _write(stream: Stream, sequence: int, payload: bytes) -> None:
    stream.send(len(payload).to_bytes(3, "little") + bytes([sequence]) + payload)


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


class MySqlRelay:
    def __init__(self, stage: Stage, port: int, default: str, create_schema: Callable[[str], None]) -> None:
        self._stage, self._port, self._default, self._create_schema = stage, port, default, create_schema
        self._users: dict[Stream, Activity | None] = {}
        """Each connection to the server, and the task that last used it."""
        self._unheard: Counter[Stream] = Counter()
        """How many of its next answers are to dagtest's own statements."""
        self.failures: list[str] = []
        self.dropped: set[Name] = set()

    def release(self, everyone: bool = False) -> None:
        """Roll back and unlock as the end of a task's process would. The connections stay, as a pool may keep them."""
        for server, user in list(self._users.items()):
            if everyone or user is self._stage.activity:
                self._unheard[server] += len(_RELEASING)
                with suppress(OSError):
                    for sql in _RELEASING:
                        _write(server, 0, bytes([QUERY]) + sql)

    def serve(self, connection: socket.socket) -> None:
        with socket.create_connection((HOST, self._port)) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client, server = Stream(connection), Stream(upstream)
            schema = self._sign_in(client, server)
            answers = threading.Thread(target=self._relay_answers, args=(server, client, connection), daemon=True)
            answers.start()
            try:
                while True:
                    self._relay_request(client, server, schema)
            finally:
                self._users.pop(server, None)
                _hang_up(upstream)
                answers.join()
                del self._unheard[server]

    def _relay_answers(self, server: Stream, client: Stream, connection: socket.socket) -> None:
        with suppress(OSError):
            while True:
                self._relay_answer(server, client)
        _hang_up(connection)

    def _observe(self, sql: str, schema: str) -> str | None:
        """Note a client's SQL and make the schemas that it names. Gives the message if it is to fail."""
        for statement in split(sql, "mysql"):
            if failure := note_statement(statement, self._stage, self.failures):
                return failure
            tree = parse(statement.text, "mysql") if self._stage.activity else None
            for touch in touches(tree) if isinstance(tree, exp.Expr) else ():
                name = Name(*(schema, *touch.parts)[-2:])
                if name.schema not in SYSTEM_SCHEMAS:
                    self._create_schema(name.schema)
                    record(self._stage, Touch(uri(MYSQL, name), touch.mode))
                    if touch.mode == "drop":
                        self.dropped.add(name)
        return None

    def _note_missing(self, dotted: str) -> None:
        if (name := Name(*(self._default, *dotted.split("."))[-2:])) not in self.dropped:
            note_missing(self._stage, MYSQL, name)

    def _sign_in(self, client: Stream, server: Stream) -> str:
        _write(client, *_read(server))
        sequence, request = _read(client)
        body = MessageBody(request)
        (flags,) = body.unpack("<I28x")
        body.text()
        read_counted(body)
        schema = (body.text() if flags & WITH_DATABASE else "") or self._default
        self._create_schema(schema)
        _write(server, sequence, request)
        while (answer := _read(server))[1][:1] not in (_OK, _ERROR):
            _write(client, *answer)
            # MySQL 8 says in this way that a cached password matched, and wants no reply.
            if answer[1] != b"\1\3":
                _write(server, *_read(client))
        if answer[1][:1] == _OK:
            _write(server, 0, bytes([USE]) + schema.encode())
            _read(server)
        _write(client, *answer)
        return schema

    def _relay_request(self, client: Stream, server: Stream, schema: str) -> None:
        sequence, payload = _read(client)
        self._users[server] = self._stage.activity
        if sequence == 0 and payload[0] in (QUERY, PREPARE):
            # Clients that may send query attributes put an empty list of them first.
            start = 3 if payload[1:3] == b"\0\1" else 1
            if failure := self._observe(payload[start:].decode(errors="replace"), schema):
                payload = (
                    payload[:start]
                    + f"SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = {string_literal(failure.encode())}".encode()
                )
        _write(server, sequence, payload)

    def _relay_answer(self, server: Stream, client: Stream) -> None:
        sequence, payload = _read(server)
        if self._unheard[server]:
            self._unheard[server] -= 1
            return
        if missing := _NO_TABLE.match(payload):
            self._note_missing(missing[1].decode())
        elif _NO_PRIVILEGE.match(payload):
            reason = "tasks may not administer the throwaway MySQL server or use its files"
            self._stage.gap(Obstacle("unsupported", reason))
        _write(client, sequence, payload)
