"""A transport for requests that calls a function instead of opening a socket."""

import io
from http.client import responses as reasons
from typing import Any

import requests
import urllib3

from dagtest.fakes.web.messages import Handler, Request


class InProcessAdapter(requests.adapters.HTTPAdapter):
    def __init__(self, handler: Handler) -> None:
        super().__init__()
        self._handler = handler

    def send(self, request: requests.PreparedRequest, *_args: Any, **_options: Any) -> requests.Response:
        response = self._handler(Request.build(request.method or "", request.url or "", request.headers, request.body))
        raw = urllib3.HTTPResponse(
            io.BytesIO(response.body),
            headers={"Content-Length": str(len(response.body))} | response.headers,
            status=response.status,
            reason=reasons.get(response.status),
            preload_content=False,
            decode_content=False,
            request_method=request.method,
        )
        return self.build_response(request, raw)
