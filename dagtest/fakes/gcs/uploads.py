"""Simple, multipart and resumable uploads."""

import json
from typing import Any

from dagtest.fakes.gcs.blobs import save
from dagtest.fakes.gcs.multipart import split_parts
from dagtest.fakes.gcs.resources import object_resource
from dagtest.fakes.google import resumable
from dagtest.fakes.objects import ObjectStore
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError


def upload(store: ObjectStore, request: Request, bucket: str) -> Response:
    def finish(opening: Request, data: bytes, body: dict[str, Any]) -> Response:
        key = opening.query.get("name") or body["name"]
        headers = {
            "contentType": opening.headers.get("x-upload-content-type"),
            "contentEncoding": opening.query.get("contentEncoding"),
        }
        return Response.of_json(object_resource(bucket, key, save(store, opening, bucket, key, data, headers | body)))

    store.bucket(bucket)
    kind = request.query.get("uploadType", "media")
    if kind == "resumable":
        return resumable.answer(store, request, finish)
    if kind == "multipart":
        (_, metadata), (headers, data) = split_parts(request)
        return finish(request, data, {"contentType": headers["Content-Type"]} | json.loads(metadata))
    return finish(request, request.body, {"contentType": request.headers.get("content-type")})


def put_plain(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    if "uploadId" in request.query or "x-goog-copy-source" in request.headers:
        raise UsageError("the fake GCS supports only plain reads and writes in the XML API")
    save(store, request, bucket, key, request.body, {"contentType": request.headers.get("content-type")})
    return Response()
