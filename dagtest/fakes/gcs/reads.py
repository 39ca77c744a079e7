"""Listing objects, and downloading them."""

import gzip
from email.utils import format_datetime

from dagtest.fakes.gcs.blobs import find
from dagtest.fakes.gcs.buckets import refuse_soft_deleted, refuse_versions
from dagtest.fakes.gcs.glob import compile_glob
from dagtest.fakes.gcs.protection import check_key
from dagtest.fakes.gcs.resources import DESCRIBING_HEADERS, checksums, object_resource
from dagtest.fakes.google.conventions import Json, flag
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.listing import MAX_PAGE, page, ranged
from dagtest.fakes.objects import BucketStore
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

_HEADERS = DESCRIBING_HEADERS | {
    "etag": "ETag",
    "generation": "X-Goog-Generation",
    "metageneration": "X-Goog-Metageneration",
    "size": "X-Goog-Stored-Content-Length",
    "storageClass": "X-Goog-Storage-Class",
}


def list_all(store: BucketStore, request: Request, name: str) -> Json:
    bucket, query = store.bucket(name), request.query
    refuse_soft_deleted(request)
    if flag(query, "versions"):
        refuse_versions(bucket)
    if query.get("filter"):
        raise UsageError("the fake GCS cannot list objects by their contexts")
    prefix, delimiter, token = query.get("prefix", ""), query.get("delimiter", ""), query.get("pageToken", "")
    start, end = query.get("startOffset", ""), query.get("endOffset")
    keys = [key for key in bucket.blobs if start <= key and (not end or key < end)]
    glob, size = query.get("matchGlob"), int(query.get("maxResults", MAX_PAGE))
    found = page(keys, prefix, delimiter, token, size, compile_glob(glob or "**").fullmatch)
    if size and not (found.keys or found.prefixes or token):
        store.note_missing(name, glob or f"{prefix}*")
    shown = found.keys
    if flag(query, "includeTrailingDelimiter"):
        shown = sorted([*shown, *(key for key in found.prefixes if key in bucket.blobs)])
    items = [object_resource(name, key, bucket.blobs[key]) for key in shown]
    body = {"kind": "storage#objects", "items": items, "prefixes": found.prefixes, "nextPageToken": found.resume_after}
    return {field: value for field, value in body.items() if value}


def get(store: BucketStore, request: Request, bucket: str, key: str) -> Json | Response:
    if request.query.get("alt") == "media":
        return download(store, request, bucket, key)
    return object_resource(bucket, key, find(store, request, bucket, key))


def download(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    blob = find(store, request, bucket, key)
    check_key(request, blob)
    store.touch(bucket, key, "read")
    resource = object_resource(bucket, key, blob)
    encoding = resource.get("contentEncoding", "identity")
    headers = {header: resource[field] for field, header in _HEADERS.items() if field in resource}
    headers |= {"Last-Modified": format_datetime(blob.created, usegmt=True), "X-Goog-Stored-Content-Encoding": encoding}
    if encoding == "gzip" and "gzip" not in request.headers.get("accept-encoding", ""):
        del headers["Content-Encoding"]
        return Response(200, gzip.decompress(blob.data), headers)
    headers["X-Goog-Hash"] = ",".join(f"{name.removesuffix('Hash')}={value}" for name, value in checksums(blob).items())
    if response := ranged(blob.data, request.headers.get("range"), headers):
        return response
    refusal = GoogleError(416, "requestedRangeNotSatisfiable", "The requested range cannot be satisfied.").response()
    refusal.headers["Content-Range"] = f"bytes */{blob.size}"
    return refusal
