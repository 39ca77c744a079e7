"""S3's operations on whole objects."""

import io
from typing import Any
from urllib.parse import parse_qsl, unquote
from xml.etree.ElementTree import Element

from dagtest.fakes.aws.documents import AwsError, malformed_xml, parse_xml, xml_response
from dagtest.fakes.listing import MAX_PAGE, ranged
from dagtest.fakes.objects import Blob, BucketStore
from dagtest.fakes.s3 import checksums, metadata
from dagtest.fakes.s3.conditions import etag, has_tag, is_wanted, precondition_failed
from dagtest.fakes.s3.settings import NO_VERSIONS, check_version, is_versioned
from dagtest.fakes.web.messages import Request, Response, read_chunks
from dagtest.model.errors import UsageError

_MAX_KEY_BYTES = 1024
_OVERRIDE = "response-"


def get(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    if "partNumber" in request.query:
        raise UsageError("the fake S3 does not keep an object's parts apart")
    check_version(store.bucket(bucket), key, request.query.get("versionId"))
    blob = store.blob(bucket, key) if request.method == "HEAD" else _read(store, bucket, key)
    metadata.check_key(request, blob)
    if not is_wanted(request, blob):
        return Response(304, headers={"etag": etag(blob)})
    headers = metadata.read_headers(store.bucket(bucket), blob)
    headers |= {
        name.removeprefix(_OVERRIDE): text for name, text in request.query.items() if name.startswith(_OVERRIDE)
    }
    if request.headers.get("x-amz-checksum-mode") == "ENABLED" and "range" not in request.headers:
        headers |= blob.attributes.get("checksums", {})
    return select_range(blob, request.headers.get("range"), headers)


def put(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    if "x-amz-copy-source" in request.headers:
        return _copy(store, request, bucket, key)
    if "x-amz-write-offset-bytes" in request.headers:
        raise UsageError("the fake S3 cannot append to an object")
    data = payload(request)
    kept = metadata.attributes(request) | {"checksums": checksums.chosen(request, data)}
    blob = save(store, request, bucket, key, data, request.headers.get("content-type"), kept)
    return Response(headers=metadata.written_headers(store.bucket(bucket), blob) | kept["checksums"])


def delete(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    _delete(store, bucket, key, request.query.get("versionId"), request.headers.get("if-match"))
    return Response(204)


def delete_many(store: BucketStore, request: Request, bucket: str) -> Response:
    document = parse_xml(request.body)
    entries = document.findall("Object")
    if not 1 <= len(entries) <= MAX_PAGE:
        raise malformed_xml()
    outcomes = [_delete_entry(store, bucket, entry) for entry in entries]
    deleted = [] if document.findtext("Quiet") == "true" else [one for one in outcomes if "Code" not in one]
    return xml_response("DeleteResult", {"Deleted": deleted, "Error": [one for one in outcomes if "Code" in one]})


def save(
    store: BucketStore, request: Request, bucket: str, key: str, data: bytes, kind: str | None, kept: dict[str, Any]
) -> Blob:
    if len(key.encode()) > _MAX_KEY_BYTES:
        raise AwsError(400, "KeyTooLongError", "Your key is too long")
    is_conditional = "if-match" in request.headers or key in store.bucket(bucket).blobs
    if is_conditional and not is_wanted(request, store.blob(bucket, key)):
        raise precondition_failed("If-None-Match")
    return store.write(bucket, key, data, kind, kept)


def payload(request: Request) -> bytes:
    """Over HTTPS, and from some SDKs always, the body comes in chunks with a checksum behind."""
    is_chunked = request.headers.get("x-amz-content-sha256", "").startswith("STREAMING-")
    data = read_chunks(io.BytesIO(request.body)) if is_chunked else request.body
    checksums.verify(request, data)
    return data


def copy_source(store: BucketStore, request: Request) -> Blob:
    path, _, query = request.headers["x-amz-copy-source"].partition("?")
    bucket, _, key = unquote(path).removeprefix("/").partition("/")
    check_version(store.bucket(bucket), key, dict(parse_qsl(query)).get("versionId"))
    source = _read(store, bucket, key)
    metadata.check_key(request, source, "x-amz-copy-source-")
    if not is_wanted(request, source, "x-amz-copy-source-if-"):
        raise precondition_failed("x-amz-copy-source-If-None-Match")
    return source


def select_range(blob: Blob, header: str | None, headers: dict[str, str]) -> Response:
    if response := ranged(blob.data, header, headers):
        return response
    details = {"ActualObjectSize": str(blob.size), "RangeRequested": header or ""}
    raise AwsError(416, "InvalidRange", "The requested range is not satisfiable", **details)


def _read(store: BucketStore, bucket: str, key: str) -> Blob:
    blob = store.read(bucket, key)
    metadata.check_readable(blob)
    return blob


def _copy(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    source, kept = copy_source(store, request), metadata.attributes(request)
    replaces, storing = request.headers.get("x-amz-metadata-directive") == "REPLACE", metadata.storing(request.headers)
    if source is store.bucket(bucket).blobs.get(key) and not (replaces or storing):
        message = (
            "This copy request is illegal because it is trying to copy an object to itself without changing the "
            "object's metadata, storage class, website redirect location or encryption attributes."
        )
        raise AwsError(400, "InvalidRequest", message)
    if not replaces:
        kept["headers"] = metadata.describing(metadata.kept_headers(source)) | storing
    if request.headers.get("x-amz-tagging-directive") != "REPLACE":
        kept["tagging"] = source.attributes.get("tagging")
    kept["checksums"] = source.attributes.get("checksums", {})
    content_type = request.headers.get("content-type") if replaces else source.content_type
    blob = save(store, request, bucket, key, source.data, content_type, kept)
    response = xml_response("CopyObjectResult", {"ETag": etag(blob), "LastModified": blob.created})
    response.headers |= metadata.written_headers(store.bucket(bucket), blob)
    return response


def _delete_entry(store: BucketStore, bucket: str, entry: Element) -> dict[str, str | None]:
    key, version = entry.findtext("Key", ""), entry.findtext("VersionId")
    try:
        _delete(store, bucket, key, version, entry.findtext("ETag"))
    except AwsError as error:
        return {"Key": key, **error.fields()}
    return {"Key": key, "VersionId": version}


def _delete(store: BucketStore, bucket: str, key: str, version: str | None, tag: str | None) -> None:
    """Deleting a key that does not exist succeeds."""
    if version and is_versioned(store.bucket(bucket)):
        raise UsageError(NO_VERSIONS)
    check_version(store.bucket(bucket), key, version)
    if not (blob := store.bucket(bucket).blobs.get(key)):
        store.touch(bucket, key, "drop")
    elif tag and not has_tag(blob, tag):
        raise precondition_failed("If-Match")
    else:
        store.remove(bucket, key)
