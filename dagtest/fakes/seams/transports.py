"""The HTTP libraries. Those that block are answered in process, and aiohttp through a loopback port."""

from __future__ import annotations

import weakref
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from dagtest.fakes import routing
from dagtest.fakes.aws import front as aws
from dagtest.fakes.google import front as google
from dagtest.fakes.seams.switch import patches
from dagtest.fakes.web.messages import Request, Response

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

_GOOGLE_REQUESTS = "google.auth.transport.requests"


# `responses` replaces the usual adapter's `send`, so it gets whatever is not answered here.
@patches.wraps("requests.sessions:Session.get_adapter")
def _requests(fakes: Fakes, original: Any, _session: Any, args: Any, kwargs: Any) -> Any:
    from dagtest.fakes.web.adapter import InProcessAdapter

    if routing.may_answer(fakes, args[0] if args else kwargs["url"]):
        return InProcessAdapter(partial(routing.answer, fakes), partial(original, *args, **kwargs))
    return original(*args, **kwargs)


@patches.wraps("requests.sessions:get_environ_proxies")
def _proxies(_fakes: Fakes, original: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    """To search the environment for a proxy takes as long as a fake's answer, which needs none."""
    return {} if args and google.serves(args[0]) else original(*args, **kwargs)


@patches.wraps(f"{_GOOGLE_REQUESTS}:AuthorizedSession.request", f"{_GOOGLE_REQUESTS}:Request.__call__")
def _google_session(_fakes: Fakes, original: Any, caller: Any, args: Any, kwargs: Any) -> Any:
    """requests-mock replaces `Session.send`, which a session's own attribute comes before."""
    session = getattr(caller, "session", caller)
    # Not through vars(): Python 3.11 corrupts an object whose __dict__ two threads first ask for at once.
    if session.send == session.__class__.send.__get__(session):
        session.send = partial(_send, weakref.proxy(session))
    return original(*args, **kwargs)


def _send(session: Any, request: Any, **options: Any) -> Any:
    if patches.state and google.serves(request.url):
        return session.get_adapter(request.url).send(request, **options)
    return session.__class__.send(session, request, **options)


@patches.wraps("httplib2:Http.request")
def _httplib2(fakes: Fakes, original: Any, _http: Any, args: Any, kwargs: Any) -> Any:
    import httplib2

    call = dict(zip(("uri", "method", "body", "headers"), args, strict=False)) | kwargs
    if routing.may_answer(fakes, call["uri"]):
        request = Request.build(call.get("method", "GET"), call["uri"], call.get("headers") or {}, call.get("body"))
        if response := routing.answer(fakes, request):
            return httplib2.Response({"status": response.status, **response.wire_headers()}), response.body
    return original(*args, **kwargs)


@patches.wraps("botocore.httpsession:URLLib3Session.send")
def _botocore(fakes: Fakes, _original: Any, _session: Any, args: Any, kwargs: Any) -> Any:
    """Whatever endpoint the client was given."""
    from botocore.awsrequest import AWSResponse

    from dagtest.fakes.web.raw import raw_response

    sent = args[0] if args else kwargs["request"]
    raw = raw_response(aws.answer(fakes, Request.build(sent.method, sent.url, sent.headers, sent.body)), sent.method)
    return AWSResponse(sent.url, raw.status, raw.headers, raw)


@patches.wraps("aiohttp.client:ClientSession._request")
def _aiohttp(fakes: Fakes, original: Any, session: Any, args: Any, kwargs: Any) -> Any:
    from yarl import URL

    method, url = args[0], session._build_url(args[1] if len(args) > 1 else kwargs.pop("str_or_url"))
    if url.port in fakes.ports or not routing.may_answer(fakes, str(url)):
        return original(method, url, **kwargs)
    asked = url.update_query(kwargs.pop("params", None) or {})
    return original(
        method, URL(fakes.url("proxy") + routing.ORIGINAL_URL + quote(str(asked), safe=""), encoded=True), **kwargs
    )


@patches.wraps("httpx:HTTPTransport.handle_request")
def _httpx(fakes: Fakes, original: Any, _transport: Any, args: Any, kwargs: Any) -> Any:
    import httpx

    sent = args[0] if args else kwargs["request"]
    if response := routing.answer(fakes, Request.build(sent.method, str(sent.url), sent.headers, sent.read())):
        return httpx.Response(response.status, headers=response.headers, content=response.body)
    return original(*args, **kwargs)


@patches.wraps("urllib.request:AbstractHTTPHandler.do_open")
def _urllib(fakes: Fakes, original: Any, _handler: Any, args: Any, kwargs: Any) -> Any:
    """pandas reads URLs this way."""
    sent = args[1]
    if routing.may_answer(fakes, sent.full_url):
        request = Request.build(sent.get_method(), sent.full_url, dict(sent.header_items()), sent.data)
        if response := routing.answer(fakes, request):
            return _for_urllib(response, sent.full_url)
    return original(*args, **kwargs)


def _for_urllib(response: Response, url: str) -> Any:
    from http.client import HTTPMessage, responses
    from io import BytesIO
    from urllib.response import addinfourl

    headers = HTTPMessage()
    for name, value in response.wire_headers().items():
        headers[name] = value
    opened = addinfourl(BytesIO(response.body), headers, url, response.status)
    vars(opened).update(dict.fromkeys(("msg", "reason"), responses.get(response.status, "")))
    return opened
