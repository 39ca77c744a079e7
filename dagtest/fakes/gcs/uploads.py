"""Simple, multipart and resumable uploads."""

import json
import re
import uuid
from dataclasses import dataclass, field
from typing import Any

from dagtest.fakes.gcs.blobs import save
from dagtest.fakes.gcs.multipart import split_parts
from dagtest.fakes.gcs.resources import object_resource
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.objects import ObjectStore
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

_CONTENT_RANGE = re.compile(r"bytes (?:\*|(?P<start>\d+)--?\d+)/(?:\*|(?P<total>\d+))")


@dataclass
class _Session:
    opening: Request
    body: dict[str, Any]
    data: bytearray = field(default_factory=bytearray)


def upload(store: ObjectStore, request: Request, bucket: str) -> Response:
    store.bucket(bucket)
    if "upload_id" in request.query:
        return _continue(store, request, bucket)
    kind = request.query.get("uploadType", "media")
    if kind == "resumable":
        return _open(store, request)
    if kind == "multipart":
        (_, metadata), (headers, data) = split_parts(request)
        return _finish(store, request, bucket, data, {"contentType": headers["Content-Type"]} | json.loads(metadata))
    return _finish(store, request, bucket, request.body, {"contentType": request.headers.get("content-type")})


def put_plain(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    if "uploadId" in request.query or "x-goog-copy-source" in request.headers:
        raise UsageError("the fake GCS supports only plain reads and writes in the XML API")
    save(store, request, bucket, key, request.body, {"contentType": request.headers.get("content-type")})
    return Response()


def _open(store: ObjectStore, request: Request) -> Response:
    upload_id = uuid.uuid4().hex
    body = {"contentType": request.headers.get("x-upload-content-type")} | (request.json() or {})
    store.uploads[upload_id] = _Session(request, body)
    return Response(headers={"Location": f"{request.origin}{request.path}?uploadType=resumable&upload_id={upload_id}"})


def _continue(store: ObjectStore, request: Request, bucket: str) -> Response:
    upload_id = request.query["upload_id"]
    if upload_id not in store.uploads:
        raise GoogleError(404, "notFound", "No such upload.")
    if request.method == "DELETE":
        del store.uploads[upload_id]
        return Response(499)
    session: _Session = store.uploads[upload_id]
    extent = _CONTENT_RANGE.fullmatch(request.headers.get("content-range", ""))
    start = int(extent["start"]) if extent and extent["start"] else len(session.data)
    if start > len(session.data):
        raise ValueError(f"the chunk starts at byte {start}, but only {len(session.data)} were received")
    store.check_size(start + len(request.body))
    session.data[start:] = request.body
    if extent and extent["total"] != str(len(session.data)):
        return Response(308, headers={"Range": f"bytes=0-{len(session.data) - 1}"} if session.data else {})
    del store.uploads[upload_id]
    return _finish(store, session.opening, bucket, bytes(session.data), session.body)


def _finish(store: ObjectStore, request: Request, bucket: str, data: bytes, body: dict[str, Any]) -> Response:
    key = request.query.get("name") or body["name"]
    if "contentEncoding" in request.query:
        body["contentEncoding"] = request.query["contentEncoding"]
    return Response.of_json(object_resource(bucket, key, save(store, request, bucket, key, data, body)))
