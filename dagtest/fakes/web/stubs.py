"""Canned replies for HTTP services that have no fake."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import requests
import responses
from responses.registries import FirstMatchRegistry

from dagtest.fakes.activity import Stage
from dagtest.fakes.faults import note_fault
from dagtest.fakes.web.messages import Request, Response
from dagtest.fakes.web.replies import read_replies, replies_files, reply_options
from dagtest.model.errors import InputError, UsageError

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

_METHODS = ("DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT")


class HttpStubs:
    """A test's own replies, and after them those of fixtures/http.yml."""

    def __init__(self, fixtures: Path | None, stage: Stage) -> None:
        self._fixtures, self._stage = fixtures, stage
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        self._own = FirstMatchRegistry()
        self._shared: FirstMatchRegistry | None = None
        """Read again after each reset, so that every job that depends on the file is seen to read it."""
        self.calls: list[Request] = []

    @property
    def is_empty(self) -> bool:
        return not self._own.registered

    def add(self, url: str, **options: Any) -> None:
        _register(self._own, url, **options)

    def answer(self, request: Request) -> Response | None:
        prepared = requests.Request(request.method, request.url).prepare()
        with self._lock:
            stub = self._own.find(prepared)[0] or self._from_fixtures().find(prepared)[0]
            if stub is None:
                return None
            self.calls.append(request)
            raw = stub.get_response(prepared)
        self._stage.note(f"{request.method} {request.origin}{request.path} was answered by a stub")
        return Response(raw.status, raw.read(decode_content=False), dict(raw.headers))

    def _from_fixtures(self) -> FirstMatchRegistry:
        if self._shared is None:
            try:
                self._shared = _read(replies_files(self._fixtures))
            except InputError as error:
                note_fault(self._stage, "HTTP", error)
                raise
        return self._shared


def _read(paths: Sequence[Path]) -> FirstMatchRegistry:
    registry = FirstMatchRegistry()
    for path in paths:
        for reply in read_replies(path):
            options = reply_options(reply, path, path.parent)
            try:
                _register(registry, **options)
            except UsageError as error:
                raise InputError(path, reply.line, str(error)) from None
    return registry


def _register(
    registry: FirstMatchRegistry,
    url: str,
    *,
    method: str | None = None,
    status: int = 200,
    json: Any = None,
    body: str | bytes = "",
    headers: Mapping[str, str] | None = None,
) -> None:
    if not re.match(r"https?://|[/*]", url):
        raise UsageError(f"an HTTP stub's URL starts with http://, https://, / or *, unlike {url!r}")
    if method and method.upper() not in _METHODS:
        raise UsageError(f"{method!r} is no HTTP method; use one of {', '.join(_METHODS)}")
    if status not in range(100, 600):
        raise UsageError(f"{status!r} is no HTTP status; use a number from 100 to 599")
    if json is not None and body:
        raise UsageError(f"the HTTP stub for {url} has both json and body; give one")
    location, _, query = url.partition("?")
    conditions = [responses.matchers.query_string_matcher(query)] if query else []
    options: dict[str, Any] = {"status": status, "json": json, "body": body, "headers": headers}
    for name in [method.upper()] if method else _METHODS:
        registry.add(responses.Response(name, _pattern(location), match=conditions, **options))


def _pattern(location: str) -> re.Pattern[str]:
    host = r"https?://[^/]+" if location.startswith("/") else ""
    path = ".*".join(map(re.escape, requests.utils.requote_uri(location).removesuffix("/").split("*")))
    return re.compile(rf"{host}{path}/?(?:\?|$)")


def start(fakes: Fakes) -> HttpStubs:
    return HttpStubs(fakes.fixtures, fakes.stage)
