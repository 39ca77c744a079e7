"""The JSON API's methods on objects, other than uploads."""

import gzip
from email.utils import format_datetime
from typing import Any

from dagtest.fakes.gcs import resources
from dagtest.fakes.gcs.glob import compile_glob
from dagtest.fakes.gcs.resources import check_preconditions, object_resource, settable
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.listing import MAX_PAGE, page, ranged
from dagtest.fakes.objects import Blob, NotFoundError, ObjectStore
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

_MAX_COMPONENTS = 32
_MAX_NAME_BYTES = 1024


def list_all(store: ObjectStore, request: Request, name: str) -> Response:
    bucket, query = store.bucket(name), request.query
    if query.get("versions", "").lower() == "true" and bucket.attributes.get("versioning", {}).get("enabled"):
        raise UsageError("the fake GCS keeps no old versions of objects")
    if query.get("filter") or query.get("softDeleted", "").lower() == "true":
        raise UsageError("the fake GCS cannot list by context, or list soft-deleted objects")
    prefix, delimiter, token = query.get("prefix", ""), query.get("delimiter", ""), query.get("pageToken", "")
    start, end = query.get("startOffset", ""), query.get("endOffset")
    keys = [key for key in bucket.blobs if start <= key and (not end or key < end)]
    glob, size = query.get("matchGlob"), int(query.get("maxResults", MAX_PAGE))
    found = page(keys, prefix, delimiter, token, size, compile_glob(glob or "**").fullmatch)
    if not (found.keys or found.prefixes or token):
        store.note_missing(name, glob or f"{prefix}*")
    shown = found.keys
    if query.get("includeTrailingDelimiter", "").lower() == "true":
        shown = sorted([*shown, *(key for key in found.prefixes if key in bucket.blobs)])
    items = [object_resource(name, key, bucket.blobs[key]) for key in shown]
    body = {"kind": "storage#objects", "items": items, "prefixes": found.prefixes, "nextPageToken": found.resume_after}
    return Response.of_json({field: value for field, value in body.items() if value})


def get(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    if request.query.get("alt") == "media":
        return download(store, request, bucket, key)
    return Response.of_json(object_resource(bucket, key, _find(store, request, bucket, key)))


def download(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    _find(store, request, bucket, key)
    blob = store.read(bucket, key)
    resource = object_resource(bucket, key, blob)
    encoding = resource.get("contentEncoding", "identity")
    headers = {
        "Content-Type": resource["contentType"],
        "ETag": resource["etag"],
        "Last-Modified": format_datetime(blob.created, usegmt=True),
        "X-Goog-Generation": resource["generation"],
        "X-Goog-Metageneration": resource["metageneration"],
        "X-Goog-Storage-Class": resource["storageClass"],
        "X-Goog-Stored-Content-Encoding": encoding,
        "X-Goog-Stored-Content-Length": resource["size"],
    }
    if encoding == "gzip" and "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(200, gzip.decompress(blob.data), headers)
    if encoding != "identity":
        headers["Content-Encoding"] = encoding
    sums = resources.checksums(blob)
    headers["X-Goog-Hash"] = ",".join(f"{name.removesuffix('Hash')}={value}" for name, value in sums.items())
    if response := ranged(blob.data, request.headers.get("range"), headers):
        return response
    message = "The requested range cannot be satisfied."
    refusal = GoogleError(416, "requestedRangeNotSatisfiable", message).response()
    refusal.headers["Content-Range"] = f"bytes */{blob.size}"
    return refusal


def patch(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    blob, body = _find(store, request, bucket, key), request.json()
    kept = blob.attributes if request.method == "PATCH" else {}
    blob.attributes = resources.patched(kept, settable(body)) | resources.next_metageneration(blob.attributes)
    blob.content_type = body.get("contentType", blob.content_type)
    return Response.of_json(object_resource(bucket, key, blob))


def delete(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    _find(store, request, bucket, key)
    store.remove(bucket, key)
    return Response(204)


def get_acl(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    return Response.of_json({"items": _find(store, request, bucket, key).attributes.get("acl", [])})


def compose(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    body = request.json()
    if not 1 <= len(body["sourceObjects"]) <= _MAX_COMPONENTS:
        raise ValueError(f"compose takes 1 to {_MAX_COMPONENTS} source objects, not {len(body['sourceObjects'])}")
    sources = [store.read(bucket, source["name"]) for source in body["sourceObjects"]]
    store.check_size(sum(source.size for source in sources))
    blob = save(store, request, bucket, key, b"".join(source.data for source in sources), body.get("destination") or {})
    blob.attributes["componentCount"] = sum(source.attributes.get("componentCount", 1) for source in sources)
    if body.get("deleteSourceObjects"):
        for name in {source["name"] for source in body["sourceObjects"]} - {key}:
            store.remove(bucket, name)
    return Response.of_json(object_resource(bucket, key, blob))


def copy(store: ObjectStore, request: Request, bucket: str, key: str, to_bucket: str, to_key: str) -> Response:
    return Response.of_json(_copy(store, request, bucket, key, to_bucket, to_key))


def rewrite(store: ObjectStore, request: Request, bucket: str, key: str, to_bucket: str, to_key: str) -> Response:
    resource = _copy(store, request, bucket, key, to_bucket, to_key)
    progress = {"done": True, "totalBytesRewritten": resource["size"], "objectSize": resource["size"]}
    return Response.of_json({"kind": "storage#rewriteResponse", "resource": resource} | progress)


def move(store: ObjectStore, request: Request, bucket: str, key: str, to_key: str) -> Response:
    if key == to_key:
        raise ValueError("the source and the destination are the same object")
    resource = _copy(store, request, bucket, key, bucket, to_key)
    store.remove(bucket, key)
    return Response.of_json(resource)


def save(store: ObjectStore, request: Request, bucket: str, key: str, data: bytes, body: dict[str, Any]) -> Blob:
    if key in ("", ".", "..") or "\n" in key or "\r" in key or len(key.encode()) > _MAX_NAME_BYTES:
        raise GoogleError(400, "invalid", f"The specified object name is not valid: {key!r}")
    check_preconditions(request, store.bucket(bucket).blobs.get(key))
    return store.write(bucket, key, data, body.get("contentType"), resources.patched({}, settable(body)))


def _copy(store: ObjectStore, request: Request, bucket: str, key: str, to_bucket: str, to_key: str) -> dict[str, Any]:
    source = store.read(bucket, key)
    check_preconditions(request, source, of="Source")
    body = {"contentType": source.content_type} | source.attributes | (request.json() or {})
    return object_resource(to_bucket, to_key, save(store, request, to_bucket, to_key, source.data, body))


def _find(store: ObjectStore, request: Request, bucket: str, key: str) -> Blob:
    blob = store.blob(bucket, key)
    if request.query.get("generation") not in (None, "", str(blob.generation)):
        raise NotFoundError(store.uri(bucket, key))
    check_preconditions(request, blob)
    return blob
