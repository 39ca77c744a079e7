"""HTTP on an accepted socket, for asynchronous clients and subprocesses."""

import socket
from http.server import BaseHTTPRequestHandler
from typing import Any

from dagtest.fakes.web.messages import Handler, Request, read_chunks


class Conversation(BaseHTTPRequestHandler):
    """Building one answers the socket's requests until it is closed."""

    protocol_version = "HTTP/1.1"

    def __init__(self, connection: socket.socket, origin: str, handler: Handler) -> None:
        self._origin, self._handler = origin, handler
        super().__init__(connection, ("", 0), None)  # type: ignore[arg-type]

    def answer(self) -> None:
        url = self._origin + self.path if self.path.startswith("/") else self.path
        response = self._handler(Request.build(self.command, url, dict(self.headers), self._read_body()))
        self.send_response(response.status)
        for name, value in response.wire_headers().items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    do_CONNECT = do_DELETE = do_GET = do_HEAD = do_OPTIONS = do_PATCH = do_POST = do_PUT = answer

    def log_message(self, *_: Any) -> None:
        """Stay off the task's log."""

    def _read_body(self) -> bytes:
        if "chunked" in self.headers.get("Transfer-Encoding", ""):
            return read_chunks(self.rfile)
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))
