"""Google's protocol for uploads in chunks."""

import re
import uuid
from collections.abc import Callable
from typing import Any

from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.objects import ObjectStore
from dagtest.fakes.web.messages import Request, Response

_CONTENT_RANGE = re.compile(r"bytes (?:\*|(?P<start>\d+)--?\d+)/(?:\*|(?P<total>\d+))")


def answer(
    store: ObjectStore, request: Request, finish: Callable[[Request, bytes, dict[str, Any]], Response]
) -> Response:
    """Open or continue an upload. `finish` gets the request that opened it, the data, and that request's JSON."""
    if not (upload_id := request.query.get("upload_id")):
        upload_id = uuid.uuid4().hex
        store.uploads[upload_id] = request, bytearray()
        return Response(
            headers={"Location": f"{request.origin}{request.path}?uploadType=resumable&upload_id={upload_id}"}
        )
    if upload_id not in store.uploads:
        raise GoogleError(404, "notFound", "No such upload.")
    if request.method == "DELETE":
        del store.uploads[upload_id]
        return Response(499)
    opening, data = store.uploads[upload_id]
    extent = _CONTENT_RANGE.fullmatch(request.headers.get("content-range", ""))
    start = int(extent["start"]) if extent and extent["start"] else len(data)
    if start > len(data):
        raise GoogleError(400, "invalid", f"The chunk starts at byte {start}, but only {len(data)} were received.")
    store.check_size(start + len(request.body))
    data[start:] = request.body
    if extent and extent["total"] != str(len(data)):
        return Response(308, headers={"Range": f"bytes=0-{len(data) - 1}"} if data else {})
    del store.uploads[upload_id]
    return finish(opening, bytes(data), opening.json())
