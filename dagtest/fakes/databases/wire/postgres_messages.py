"""The framing of the Postgres protocol, which the fake and the relay to a real server share."""

import struct

from dagtest.fakes.databases.limits import MAX_MESSAGE_BYTES
from dagtest.fakes.databases.wire.stream import MessageBody, Stream

PROTOCOL = 3 << 16
_CANCEL_REQUEST = 80877102
_ENCRYPTION_REQUESTS = (80877103, 80877104)


def message(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack("!i", len(body) + 4) + body


def read_header(stream: Stream) -> tuple[bytes, int]:
    """A message's kind, and the size of its body."""
    kind, size = struct.unpack("!ci", stream.read(5))
    return kind, size - 4


def read_startup(stream: Stream) -> tuple[int, dict[str, str]]:
    """The client's protocol version and options, after declining any encryption."""
    while True:
        size, version = struct.unpack("!ii", stream.read(8))
        if version == _CANCEL_REQUEST or not 8 <= size <= MAX_MESSAGE_BYTES:
            raise ConnectionAbortedError
        body = MessageBody(stream.read(size - 8))
        if version not in _ENCRYPTION_REQUESTS:
            break
        stream.send(b"N")
    options = {}
    while name := body.text():
        options[name] = body.text()
    return version, options


def read_counted(body: MessageBody, code: str) -> list[int]:
    """A list of numbers that follows its length."""
    (count,) = body.unpack("!H")
    return list(body.unpack(f"!{count}{code}"))


def read_value(body: MessageBody) -> bytes | None:
    (size,) = body.unpack("!i")
    return None if size < 0 else body.read(size)


def with_length(data: bytes | None) -> bytes:
    return struct.pack("!i", -1) if data is None else struct.pack("!i", len(data)) + data
