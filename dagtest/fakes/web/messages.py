"""An HTTP request and its response, whole and in memory."""

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    url: str
    headers: dict[str, str]
    """Names are in lower case."""
    body: bytes = b""

    @classmethod
    def build(cls, method: str, url: str, headers: Mapping[Any, Any], body: Any) -> "Request":
        """Take the pieces in any of the forms that HTTP clients hold them in."""
        fields = {_text(name).lower(): _text(value) for name, value in headers.items()}
        return cls(method.upper(), url, fields, _bytes(body))

    @cached_property
    def path(self) -> str:
        """Still percent-encoded."""
        return urlsplit(self.url).path

    @cached_property
    def origin(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}"

    @cached_property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))

    def json(self) -> Any:
        return json.loads(self.body) if self.body else {}


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_json(cls, value: Any, status: int = 200) -> "Response":
        return cls(status, json.dumps(value).encode(), {"Content-Type": "application/json; charset=UTF-8"})

    def wire_headers(self) -> dict[str, str]:
        framing = ("content-length", "transfer-encoding")
        kept = {name: value for name, value in self.headers.items() if name.lower() not in framing}
        return kept | {"Content-Length": str(len(self.body))}


Handler = Callable[[Request], Response]


def read_chunks(stream: io.BufferedIOBase) -> bytes:
    """Decode a chunked body, and pass over its trailers."""
    chunks = []
    while size := int(stream.readline().partition(b";")[0], 16):
        chunks.append(stream.read(size))
        stream.readline()
    while stream.readline().strip():
        pass
    return b"".join(chunks)


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _bytes(body: Any) -> bytes:
    if hasattr(body, "read"):
        body = body.read()
    if isinstance(body, str):
        return body.encode()
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body)
    return b"".join(map(_bytes, body or ()))
