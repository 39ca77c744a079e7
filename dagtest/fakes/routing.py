"""Which fake answers an HTTP request."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from dagtest.fakes.aws import front as aws
from dagtest.fakes.google import front as google
from dagtest.fakes.web.messages import Request, Response
from dagtest.sandbox.checks.network import connects_to
from dagtest.sandbox.guard import note_blocked, unguarded

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

ORIGINAL_URL = "/dagtest-original/"
"""On the proxy's port, this path prefix carries the URL that a redirected client asked for."""
_S3_HOST = re.compile(r"https?://(?:[^/]+\.)?s3(?:[.-][\w-]+)*\.amazonaws\.com/")


def may_answer(fakes: Fakes, url: str) -> bool:
    return google.serves(url) or bool(_S3_HOST.match(url)) or fakes.has_http_stubs


def answer(fakes: Fakes, request: Request) -> Response | None:
    """Answer a request by its real URL. A stub comes first, so that it can stand in for a public bucket."""
    if not google.is_api(request.url) and fakes.has_http_stubs:
        with unguarded():
            if response := fakes.http.answer(request):
                return response
    if google.serves(request.url):
        return google.answer(fakes, request)
    return aws.answer(fakes, request) if _S3_HOST.match(request.url) else None


def answer_on_port(fakes: Fakes, name: str, request: Request) -> Response:
    if name != "proxy":
        return (aws if name == "aws" else google).answer(fakes, request)
    if request.method == "CONNECT":
        return _refuse(f"//{request.url}")
    if request.path.startswith(ORIGINAL_URL):
        request = replace(request, url=unquote(request.path.removeprefix(ORIGINAL_URL)))
    return answer(fakes, request) or _refuse(request.url)


def _refuse(url: str) -> Response:
    """Hang up: to curl, any reply at all would count as success."""
    target = urlsplit(url)
    note_blocked(connects_to(target.hostname, target.port))
    raise ConnectionAbortedError
