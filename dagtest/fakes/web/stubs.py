"""Canned replies for HTTP services that have no fake."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import requests
import responses
from responses.registries import FirstMatchRegistry

from dagtest.fakes.activity import Stage
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

_METHODS = ("DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT")


class HttpStubs:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._lock = threading.Lock()
        self._registry = FirstMatchRegistry()
        self.calls: list[Request] = []
        """The requests that were answered, each with its method, url, headers, body and `json()`."""

    @property
    def is_empty(self) -> bool:
        return not self._registry.registered

    def add(
        self,
        url: str,
        *,
        method: str | None = None,
        status: int = 200,
        json: Any = None,
        body: str | bytes = "",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Reply to a URL, or to a path on any host. `*` is a wildcard, and a URL with no query matches any query.

        Several replies to one URL are given in turn, and the last one repeats.
        """
        if not re.match(r"https?://|[/*]", url):
            raise UsageError(f"an HTTP stub's URL starts with http://, https://, / or *, unlike {url!r}")
        if method and method.upper() not in _METHODS:
            raise UsageError(f"{method!r} is no HTTP method; use one of {', '.join(_METHODS)}")
        if json is not None and body:
            raise UsageError(f"the HTTP stub for {url} has both json and body; give one")
        location, _, query = url.partition("?")
        conditions = [responses.matchers.query_string_matcher(query)] if query else []
        options: dict[str, Any] = {"status": status, "json": json, "body": body, "headers": headers}
        for name in [method.upper()] if method else _METHODS:
            self._registry.add(responses.Response(name, _pattern(location), match=conditions, **options))

    def answer(self, request: Request) -> Response | None:
        prepared = requests.Request(request.method, request.url).prepare()
        with self._lock:
            stub, _ = self._registry.find(prepared)
            if stub is None:
                return None
            self.calls.append(request)
            raw = stub.get_response(prepared)
        self._stage.note(f"{request.method} {request.origin}{request.path} was answered by a stub")
        return Response(raw.status, raw.read(decode_content=False), dict(raw.headers))

    def reset(self) -> None:
        self._registry.reset()
        self.calls = []


def _pattern(location: str) -> re.Pattern[str]:
    host = r"https?://[^/]+" if location.startswith("/") else ""
    path = ".*".join(map(re.escape, requests.utils.requote_uri(location).removesuffix("/").split("*")))
    return re.compile(rf"{host}{path}/?(?:\?|$)")


def start(fakes: Fakes) -> HttpStubs:
    return HttpStubs(fakes.stage)
