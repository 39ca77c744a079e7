"""A response as urllib3 would deliver it, which is what requests and botocore build on."""

import io
from http.client import responses as reasons

import urllib3

from dagtest.fakes.web.messages import Response


def raw_response(response: Response, method: str) -> urllib3.HTTPResponse:
    return urllib3.HTTPResponse(
        io.BytesIO(b"" if method == "HEAD" else response.body),
        headers=response.wire_headers(),
        status=response.status,
        reason=reasons.get(response.status),
        preload_content=False,
        decode_content=False,
        request_method=method,
    )
