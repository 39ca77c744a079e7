"""requests, httplib2 and aiohttp: the three ways in which Google's clients speak HTTP."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dagtest.fakes.google import front
from dagtest.fakes.seams.switch import patches
from dagtest.fakes.web.messages import Request

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes


# `responses` replaces the adapter's `send`, and requests-mock `Session.get_adapter`: the subclass gets past both.
@patches.wraps("requests.sessions:Session.get_adapter", "google.auth.transport.requests:AuthorizedSession.get_adapter")
def _requests(fakes: Fakes, original: Any, _session: Any, args: Any, kwargs: Any) -> Any:
    from dagtest.fakes.web.adapter import InProcessAdapter

    if front.serves(args[0] if args else kwargs["url"]):
        return InProcessAdapter(partial(front.answer, fakes))
    return original(*args, **kwargs)


@patches.wraps("httplib2:Http.request")
def _httplib2(fakes: Fakes, original: Any, _http: Any, args: Any, kwargs: Any) -> Any:
    import httplib2

    call = dict(zip(("uri", "method", "body", "headers"), args, strict=False)) | kwargs
    if not front.serves(call["uri"]):
        return original(*args, **kwargs)
    request = Request.build(call.get("method", "GET"), call["uri"], call.get("headers") or {}, call.get("body"))
    response = front.answer(fakes, request)
    return httplib2.Response({"status": response.status, **response.headers}), response.body


@patches.wraps("aiohttp.client:ClientSession._request")
def _aiohttp(fakes: Fakes, original: Any, _session: Any, args: Any, kwargs: Any) -> Any:
    if len(args) == 2 and front.serves(url := str(args[1])):
        parts = urlsplit(url)
        args = (args[0], fakes.url("google") + parts._replace(scheme="", netloc="").geturl())
    return original(*args, **kwargs)
