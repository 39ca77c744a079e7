"""Reading and writing the bytes of a connection."""

import io
import socket
import struct
from typing import Any


class Stream:
    def __init__(self, connection: socket.socket) -> None:
        self._socket, self._received, self._unsent = connection, bytearray(), bytearray()

    def read(self, size: int) -> bytes:
        """What has been written is sent before the server waits for more."""
        while len(self._received) < size:
            self.flush()
            if not (data := self._socket.recv(1 << 16)):
                raise ConnectionResetError
            self._received += data
        data = bytes(self._received[:size])
        del self._received[:size]
        return data

    def write(self, data: bytes) -> None:
        self._unsent += data

    def send(self, data: bytes) -> None:
        """At once, so another thread may be reading meanwhile."""
        self._socket.sendall(data)

    def flush(self) -> None:
        if self._unsent:
            self._socket.sendall(self._unsent)
            self._unsent.clear()


class MessageBody(io.BytesIO):
    """The fields of one message."""

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(struct.calcsize(layout)))

    def text(self) -> str:
        """Up to the next zero byte."""
        start, data = self.tell(), self.getvalue()
        end = data.find(b"\0", start)
        self.seek(len(data) if end < 0 else end + 1)
        return data[start : None if end < 0 else end].decode(errors="surrogateescape")
