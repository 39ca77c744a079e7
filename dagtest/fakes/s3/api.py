"""Tells S3's operations apart: by method, by whether there is a key, and by the query's subresource."""

import re
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from dagtest.fakes.aws.documents import AwsError, xml_response
from dagtest.fakes.objects import BucketStore, NoBucketError, NotFoundError
from dagtest.fakes.s3 import blobs, buckets, listings, multipart, settings
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

_Routes = dict[tuple[str, str], Callable[..., Response]]
_ON_BUCKETS: _Routes = {
    ("GET", ""): listings.list_objects,
    ("GET", "versions"): listings.list_versions,
    ("GET", "location"): buckets.location,
    ("GET", "uploads"): multipart.list_uploads,
    ("HEAD", ""): buckets.head,
    ("PUT", ""): buckets.create,
    ("DELETE", ""): buckets.delete,
    ("POST", "delete"): blobs.delete_many,
}
_ON_OBJECTS: _Routes = {
    ("GET", ""): blobs.get,
    ("HEAD", ""): blobs.get,
    ("PUT", ""): blobs.put,
    ("DELETE", ""): blobs.delete,
    ("POST", "uploads"): multipart.create,
    ("PUT", "uploadId"): multipart.upload_part,
    ("GET", "uploadId"): multipart.list_parts,
    ("POST", "uploadId"): multipart.complete,
    ("DELETE", "uploadId"): multipart.abort,
}
_PARAMETER = re.compile(
    r"(?i)(?:x-|response-).*|awsaccesskeyid|signature|expires|versionid|partnumber|list-type|prefix|delimiter"
    r"|encoding-type|fetch-owner|start-after|continuation-token|max-.*|.*marker"
)
_CHOICES = {
    "x-amz-acl": (
        "private", "public-read", "public-read-write", "authenticated-read", "aws-exec-read", "bucket-owner-read",
        "bucket-owner-full-control", "log-delivery-write",
    ),
    "x-amz-metadata-directive": ("COPY", "REPLACE"),
    "x-amz-tagging-directive": ("COPY", "REPLACE"),
}  # fmt: skip
"""botocore sends any text in these headers."""
_BUCKET_IN_HOST = re.compile(r"(.+)\.s3[.-](?:[\w-]+\.)*amazonaws\.com(?:\.cn)?")


def answer(store: BucketStore, request: Request) -> Response:
    try:
        return _route(store, request)
    except AwsError as error:
        refusal = error
    except NoBucketError as error:
        refusal = AwsError(404, "NoSuchBucket", "The specified bucket does not exist", BucketName=error.path)
    except NotFoundError as error:
        refusal = AwsError(404, "NoSuchKey", "The specified key does not exist.", Key=error.path.partition("/")[2])
    return xml_response("Error", refusal.fields(), refusal.status)


def _route(store: BucketStore, request: Request) -> Response:
    if failure := store.next_failure(request.method):
        raise AwsError(failure.status, "InternalError" if failure.is_transient else "AccessDenied", failure.message)
    bucket, key = _address(request)
    if not bucket:
        return buckets.list_all(store, request)
    subresource = next((name for name in request.query if not _PARAMETER.fullmatch(name)), "")
    if key and (request.method, subresource) in (("PUT", ""), ("POST", "uploads")):
        store.note_writing(bucket, key)
    _check_headers(request)
    if subresource in (settings.OF_OBJECTS if key else settings.OF_BUCKETS) and request.method in (
        "GET",
        "PUT",
        "DELETE",
    ):
        return settings.answer(store, request, bucket, key, subresource)
    if handler := (_ON_OBJECTS if key else _ON_BUCKETS).get((request.method, subresource)):
        return handler(store, request, bucket, key) if key else handler(store, request, bucket)
    raise UsageError(f"the fake S3 does not support {request.method} {store.uri(bucket, key)}?{subresource}")


def _check_headers(request: Request) -> None:
    for name, value in request.headers.items():
        if value and name in _CHOICES and value not in _CHOICES[name]:
            raise AwsError(400, "InvalidArgument", f"{value!r} is not a valid {name}", ArgumentName=name)
        if "-object-lock-" in name and not name.startswith("x-amz-meta-") and value not in ("false", "OFF"):
            raise UsageError("the fake S3 cannot lock objects")


def _address(request: Request) -> tuple[str, str]:
    """The bucket is in the host's name, or starts the path."""
    path = unquote(request.path).removeprefix("/")
    if hosted := _BUCKET_IN_HOST.fullmatch(urlsplit(request.url).hostname or ""):
        return hosted[1], path
    bucket, _, key = path.partition("/")
    return bucket, key
