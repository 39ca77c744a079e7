"""S3's operations on whole objects."""

import io
import re
from email.utils import format_datetime, parsedate_to_datetime
from typing import Any
from urllib.parse import parse_qs, unquote

from dagtest.fakes.aws.documents import AwsError, malformed_xml, parse_xml, xml_response
from dagtest.fakes.listing import MAX_PAGE, ranged
from dagtest.fakes.objects import Blob, ObjectStore
from dagtest.fakes.s3.settings import refuse_versions, tag_document
from dagtest.fakes.web.messages import Request, Response, read_chunks
from dagtest.model.errors import UsageError

_MAX_KEY_BYTES = 1024
_KEPT_HEADER = re.compile(
    r"x-amz-(?:meta-.*|storage-class|server-side-encryption(?:-aws-kms-key-id)?|website-redirect-location)"
    r"|cache-control|content-(?:disposition|encoding|language)|expires"
)


def get(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    if "partNumber" in request.query:
        raise UsageError("the fake S3 does not keep an object's parts apart")
    if "versionId" in request.query:
        refuse_versions(store, bucket, request.query["versionId"])
    blob = store.blob(bucket, key) if request.method == "HEAD" else store.read(bucket, key)
    if not _is_fresh(request, blob, "if-"):
        return Response(304)
    headers = {
        "accept-ranges": "bytes",
        "content-type": blob.content_type or "binary/octet-stream",
        "etag": etag(blob),
        "last-modified": format_datetime(blob.created, usegmt=True),
    } | blob.attributes.get("headers", {})
    overrides = {name.removeprefix("response-"): v for name, v in request.query.items() if name.startswith("response-")}
    return select_range(blob, request.headers.get("range"), headers | overrides)


def put(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    if "x-amz-copy-source" in request.headers:
        return _copy(store, request, bucket, key)
    blob = save(store, request, bucket, key, payload(request), request.headers.get("content-type"), attributes(request))
    return Response(headers={"ETag": etag(blob)})


def delete(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    _delete(store, bucket, key, request.query.get("versionId"))
    return Response(204)


def delete_many(store: ObjectStore, request: Request, bucket: str) -> Response:
    document = parse_xml(request.body)
    entries = document.findall("Object")
    if not 1 <= len(entries) <= MAX_PAGE:
        raise malformed_xml()
    for entry in entries:
        _delete(store, bucket, entry.findtext("Key", ""), entry.findtext("VersionId"))
    deleted = [] if document.findtext("Quiet") == "true" else [{"Key": entry.findtext("Key")} for entry in entries]
    return xml_response("DeleteResult", {"Deleted": deleted})


def save(
    store: ObjectStore, request: Request, bucket: str, key: str, data: bytes, kind: str | None, kept: dict[str, Any]
) -> Blob:
    if len(key.encode()) > _MAX_KEY_BYTES:
        raise AwsError(400, "KeyTooLongError", "Your key is too long")
    is_conditional = "if-match" in request.headers or key in store.bucket(bucket).blobs
    if is_conditional and not _is_fresh(request, store.blob(bucket, key), "if-"):
        raise _precondition_failed()
    return store.write(bucket, key, data, kind, kept)


def etag(blob: Blob) -> str:
    return blob.attributes.get("etag") or f'"{blob.md5.hex()}"'


def payload(request: Request) -> bytes:
    """Over HTTPS, and from some SDKs always, the body comes in chunks with a checksum behind."""
    is_chunked = request.headers.get("x-amz-content-sha256", "").startswith("STREAMING-")
    return read_chunks(io.BytesIO(request.body)) if is_chunked else request.body


def attributes(request: Request) -> dict[str, Any]:
    headers = {name: value for name, value in request.headers.items() if _KEPT_HEADER.fullmatch(name)}
    if encoding := re.sub(r",? ?aws-chunked,?", "", headers.pop("content-encoding", "")):
        headers["content-encoding"] = encoding
    tags = request.headers.get("x-amz-tagging")
    return {"headers": headers, "tagging": tags and tag_document(tags)}


def copy_source(store: ObjectStore, request: Request) -> Blob:
    path, _, query = request.headers["x-amz-copy-source"].partition("?")
    bucket, _, key = unquote(path).removeprefix("/").partition("/")
    for version in parse_qs(query).get("versionId", ()):
        refuse_versions(store, bucket, version)
    source = store.read(bucket, key)
    if not _is_fresh(request, source, "x-amz-copy-source-if-"):
        raise _precondition_failed()
    return source


def select_range(blob: Blob, header: str | None, headers: dict[str, str]) -> Response:
    if response := ranged(blob.data, header, headers):
        return response
    raise AwsError(416, "InvalidRange", "The requested range is not satisfiable", ActualObjectSize=str(blob.size))


def _copy(store: ObjectStore, request: Request, bucket: str, key: str) -> Response:
    source, given = copy_source(store, request), attributes(request)
    replaces = request.headers.get("x-amz-metadata-directive") == "REPLACE"
    storage = {name: value for name, value in given["headers"].items() if name.startswith("x-amz-s")}
    if source is store.bucket(bucket).blobs.get(key) and not (replaces or storage):
        message = (
            "This copy request is illegal because it is trying to copy an object to itself without changing the "
            "object's metadata, storage class, website redirect location or encryption attributes."
        )
        raise AwsError(400, "InvalidRequest", message)
    if not replaces:
        given["headers"] = source.attributes.get("headers", {}) | storage
    if request.headers.get("x-amz-tagging-directive") != "REPLACE":
        given["tagging"] = source.attributes.get("tagging")
    kind = request.headers.get("content-type") if replaces else source.content_type
    blob = save(store, request, bucket, key, source.data, kind, given)
    return xml_response("CopyObjectResult", {"ETag": etag(blob), "LastModified": blob.created})


def _delete(store: ObjectStore, bucket: str, key: str, version: str | None) -> None:
    """Deleting a key that does not exist succeeds."""
    if version:
        refuse_versions(store, bucket, version)
    if key in store.bucket(bucket).blobs:
        store.remove(bucket, key)
    else:
        store.touch(bucket, key, "drop")


def _is_fresh(request: Request, blob: Blob, prefix: str) -> bool:
    """Apply HTTP's conditional headers: raise if a precondition fails, and say False for "not modified"."""

    def has_tag(name: str) -> bool | None:
        tag = request.headers.get(prefix + name)
        return None if tag is None else tag.strip('"') in ("*", etag(blob).strip('"'))

    def is_newer(name: str) -> bool | None:
        date = request.headers.get(prefix + name)
        return None if date is None else blob.created.replace(microsecond=0) > parsedate_to_datetime(date)

    if has_tag("match") is False or (has_tag("match") is None and is_newer("unmodified-since")):
        raise _precondition_failed()
    return not has_tag("none-match") if has_tag("none-match") is not None else is_newer("modified-since") is not False


def _precondition_failed() -> AwsError:
    return AwsError(412, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold")
