"""A transport for requests that calls a function instead of opening a socket."""

from collections.abc import Callable
from typing import Any

import requests

from dagtest.fakes.web.messages import Request, Response
from dagtest.fakes.web.raw import raw_response


class InProcessAdapter(requests.adapters.HTTPAdapter):
    """What the handler does not answer goes to the adapter that would have had it."""

    def __init__(self, handler: Callable[[Request], Response | None], fallback: Callable[[], Any]) -> None:
        super().__init__()
        self._handler, self._fallback = handler, fallback

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        ours = Request.build(request.method or "", request.url or "", request.headers, request.body)
        if response := self._handler(ours):
            return self.build_response(request, raw_response(response, ours.method))
        if request.body is not None:
            request.body = ours.body
        return self._fallback().send(request, *args, **options)
