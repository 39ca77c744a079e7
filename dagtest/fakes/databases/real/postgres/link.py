"""A connection to the server, for a client's messages and for dagtest's own SQL."""

import socket
import struct
import threading
from collections.abc import Sequence
from contextlib import suppress

from dagtest.fakes.databases.wire.postgres_messages import PROTOCOL, message, read_header, read_value
from dagtest.fakes.databases.wire.stream import MessageBody, Stream
from dagtest.fakes.listeners import HOST

Message = tuple[bytes, bytes]
"""Its kind and its body."""
Row = list[str | None]

SYNC: Message = (b"S", b"")
_SENT_WITHOUT_BLOCKING = 1 << 15
_ANSWERED = (b"P", b"B", b"C", b"D", b"E")
_ENDS_AN_ANSWER = (b"1", b"2", b"3", b"T", b"n", b"C", b"I", b"s")
_OWN = b"dagtest\0"
"""The name of our statement and portal. A client's unnamed ones must survive our SQL."""


class Refusal(Exception):
    """An error from the server."""

    def __init__(self, body: bytes) -> None:
        self.fields = {field[:1]: field[1:] for field in body.decode(errors="replace").split("\0") if field}
        self.state, self.text = self.fields["C"], self.fields["M"]
        super().__init__(f"{self.text}: {self.fields['D']}" if "D" in self.fields else self.text)

    def to_message(self) -> Message:
        return b"E", "".join(f"{code}{text}\0" for code, text in self.fields.items()).encode() + b"\0"


class ServerLink:
    def __init__(self, port: int, password: str, options: dict[str, str]) -> None:
        self._socket = socket.socket()
        self._socket.settimeout(None)
        self._stream = Stream(self._socket)
        self.status = b"I"
        """Idle, in a (T)ransaction, or in one that an (E)rror has aborted."""
        self.is_ready = True
        """False between the parts of an exchange."""
        self._skipping = False
        body = "".join(f"{name}\0{value}\0" for name, value in options.items()).encode() + b"\0"
        try:
            self._socket.connect((HOST, port))
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._stream.send(struct.pack("!ii", len(body) + 8, PROTOCOL) + body)
            self.greeting = self._sign_in(password)
        except BaseException:
            self._socket.close()
            raise

    def _sign_in(self, password: str) -> list[Message]:
        greeting: list[Message] = []
        while not greeting or greeting[-1][0] != b"Z":
            kind, body = read_message(self._stream)
            if kind == b"E":
                raise Refusal(body)
            if kind == b"R" and any(body):
                self._stream.send(message(b"p", password.encode() + b"\0"))
            else:
                greeting.append((kind, body))
        return greeting

    def __enter__(self) -> "ServerLink":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Returns when the server has let go of the session's locks and published its statistics."""
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
            self._socket.settimeout(1)
            while self._socket.recv(1 << 16):
                pass

    def ask(self, batch: Sequence[Message]) -> list[Message]:
        """Send messages that end in a query, a Sync, a Flush or the end of a COPY, and give all that they bring."""
        data = packed(batch)
        if len(data) <= _SENT_WITHOUT_BLOCKING:
            self._stream.send(data)
        else:
            # The server may stop reading until its answers are taken.
            threading.Thread(target=self._stream.send, args=[data], daemon=True).start()
        self.is_ready = False
        due = None
        if batch[-1][0] == b"H":
            due = 0 if self._skipping else sum(kind in _ANSWERED for kind, _ in batch)
        answers = []
        while due != 0:
            kind, body = answer = read_message(self._stream)
            answers.append(answer)
            if kind == b"Z":
                self.status, self.is_ready, self._skipping = body, True, False
            elif kind == b"E" and due:
                self._skipping = True
            elif due and kind in _ENDS_AN_ANSWER:
                due -= 1
            if self.is_ready or kind == b"G" or (due and self._skipping):
                break
        return answers

    def run(self, *statements: str) -> list[Row]:
        """Give the rows of all of them, as text."""
        batch = [part for sql in statements for part in execution_of(sql)]
        return rows_in(checked(self.ask([*batch, SYNC])))

    def value(self, sql: str) -> str:
        return self.run(sql)[0][0] or ""

    def copy(self, sql: str, data: bytes) -> None:
        """Run any statement of a dump. One that copies from the client gets the data."""
        answers = self.ask([query_of(sql)])
        checked(answers if self.is_ready else self.ask([(b"d", data), (b"c", b"")]))


def read_message(stream: Stream) -> Message:
    kind, size = read_header(stream)
    return kind, stream.read(size)


def packed(messages: Sequence[Message]) -> bytes:
    return b"".join([message(kind, body) for kind, body in messages])


def query_of(sql: str) -> Message:
    return b"Q", sql.encode(errors="surrogateescape") + b"\0"


def execution_of(sql: str) -> list[Message]:
    closing = [(b"C", b"P" + _OWN), (b"C", b"S" + _OWN)]
    parse = b"P", _OWN + sql.encode(errors="surrogateescape") + bytes(3)
    return [*closing, parse, (b"B", _OWN + _OWN + bytes(6)), (b"E", _OWN + bytes(4)), *closing]


def refusal_in(answers: Sequence[Message]) -> Refusal | None:
    return next((Refusal(body) for kind, body in answers if kind == b"E"), None)


def checked(answers: list[Message]) -> list[Message]:
    if refusal := refusal_in(answers):
        raise refusal
    return answers


def rows_in(answers: Sequence[Message]) -> list[Row]:
    rows = []
    for body in (MessageBody(data) for kind, data in answers if kind == b"D"):
        cells = [read_value(body) for _ in range(body.unpack("!H")[0])]
        rows.append([None if cell is None else cell.decode(errors="replace") for cell in cells])
    return rows


def literal(text: str) -> str:
    return "E'{}'".format(text.replace("\\", "\\\\").replace("'", "''"))


def name_of(*parts: str) -> str:
    return ".".join('"{}"'.format(part.replace('"', '""')) for part in parts)
