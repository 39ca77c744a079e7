"""Google's three ways to upload: plain, with metadata in a multipart body, and resumable in chunks."""

import json
import re
import uuid
from collections.abc import Callable
from typing import NamedTuple

from dagtest.fakes.google.conventions import Json
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.google.multipart import split_parts
from dagtest.fakes.objects import BucketStore
from dagtest.fakes.web.messages import Request, Response

_CONTENT_RANGE = re.compile(r"bytes (?:\*|(?P<start>\d+)--?\d+)/(?:\*|(?P<total>\d+))")
_RESUME_INCOMPLETE, _CANCELLED = 308, 499


class Upload(NamedTuple):
    request: Request
    """The one that began it."""
    metadata: Json
    content_type: str | None
    data: bytes


def receive(store: BucketStore, request: Request, finish: Callable[[Upload], Json]) -> Response:
    """`finish` is called once all the data has come. Until then the store holds it."""
    kind = request.query.get("uploadType", "media")
    if kind == "resumable":
        return _continue(store, request, finish) if "upload_id" in request.query else _open(store, request)
    if kind == "multipart":
        (_, metadata), (headers, data) = split_parts(request)
        upload = Upload(request, json.loads(metadata), headers["Content-Type"], data)
    else:
        upload = Upload(request, {}, request.headers.get("content-type"), request.body)
    return Response.of_json(finish(upload))


def _open(store: BucketStore, request: Request) -> Response:
    upload_id = uuid.uuid4().hex
    store.uploads[upload_id] = request, bytearray()
    return Response(headers={"Location": f"{request.origin}{request.path}?uploadType=resumable&upload_id={upload_id}"})


def _continue(store: BucketStore, request: Request, finish: Callable[[Upload], Json]) -> Response:
    upload_id = request.query["upload_id"]
    if upload_id not in store.uploads:
        raise GoogleError(404, "notFound", "No such upload.")
    if request.method == "DELETE":
        del store.uploads[upload_id]
        return Response(_CANCELLED)
    opening, data = store.uploads[upload_id]
    extent = _CONTENT_RANGE.fullmatch(request.headers.get("content-range", ""))
    start = int(extent["start"]) if extent and extent["start"] else len(data)
    if start > len(data):
        raise GoogleError(400, "invalid", f"The chunk starts at byte {start}, but only {len(data)} were received.")
    store.check_size(start + len(request.body))
    data[start:] = request.body
    if extent and extent["total"] != str(len(data)):
        return Response(_RESUME_INCOMPLETE, headers={"Range": f"bytes=0-{len(data) - 1}"} if data else {})
    del store.uploads[upload_id]
    content_type = opening.headers.get("x-upload-content-type")
    return Response.of_json(finish(Upload(opening, opening.json(), content_type, bytes(data))))
