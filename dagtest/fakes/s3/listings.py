"""ListObjects in both versions, and ListObjectVersions."""

import re
from typing import Any
from urllib.parse import quote

from dagtest.fakes.aws.documents import AwsError, xml_response
from dagtest.fakes.listing import MAX_PAGE, Page, page
from dagtest.fakes.objects import BucketStore
from dagtest.fakes.s3.buckets import OWNER
from dagtest.fakes.s3.conditions import etag
from dagtest.fakes.s3.metadata import storage_class
from dagtest.fakes.s3.settings import NO_VERSIONS, is_versioned
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError


def list_objects(store: BucketStore, request: Request, bucket: str) -> Response:
    version = _version_2 if request.query.get("list-type") == "2" else _version_1
    return xml_response("ListBucketResult", version(store, request, bucket))


def _version_1(store: BucketStore, request: Request, bucket: str) -> dict[str, Any]:
    marker = request.query.get("marker", "")
    found, fields = _list(store, request, bucket, marker)
    resume_after = found.resume_after if request.query.get("delimiter") else None
    return fields | {"Marker": _encode(request, marker), "NextMarker": _encode(request, resume_after)}


def _version_2(store: BucketStore, request: Request, bucket: str) -> dict[str, Any]:
    query, token = request.query, request.query.get("continuation-token")
    after = query.get("start-after", "") if token is None else _read_token(token)
    found, fields = _list(store, request, bucket, after)
    if query.get("fetch-owner", "").lower() != "true":
        fields["Contents"] = [entry | {"Owner": None} for entry in fields["Contents"]]
    return fields | {
        "KeyCount": len(found.keys) + len(found.prefixes),
        "StartAfter": _encode(request, query.get("start-after")),
        "ContinuationToken": token,
        "NextContinuationToken": found.resume_after and found.resume_after.encode().hex(),
    }


def _read_token(token: str) -> str:
    if not re.fullmatch("(?:[0-9a-f]{2})+", token):
        raise AwsError(400, "InvalidArgument", "The continuation token provided is incorrect")
    return bytes.fromhex(token).decode(errors="replace")


def list_versions(store: BucketStore, request: Request, bucket: str) -> Response:
    if is_versioned(store.bucket(bucket)):
        raise UsageError(NO_VERSIONS)
    found, fields = _list(store, request, bucket, request.query.get("key-marker", ""))
    versions = [entry | {"VersionId": "null", "IsLatest": True} for entry in fields.pop("Contents")]
    fields |= {"Version": versions, "NextKeyMarker": _encode(request, found.resume_after)}
    return xml_response("ListVersionsResult", fields)


def _list(store: BucketStore, request: Request, bucket: str, after: str) -> tuple[Page, dict[str, Any]]:
    blobs, query = store.bucket(bucket).blobs, request.query
    prefix, size = query.get("prefix", ""), int(query.get("max-keys", MAX_PAGE))
    found = page(blobs, prefix, query.get("delimiter", ""), after, size)
    if size and not (found.keys or found.prefixes or after):
        store.note_missing(bucket, f"{prefix}*")
    contents = [
        {
            "Key": _encode(request, key),
            "LastModified": blobs[key].created,
            "ETag": etag(blobs[key]),
            "Size": blobs[key].size,
            "StorageClass": storage_class(blobs[key]),
            "Owner": OWNER,
        }
        for key in found.keys
    ]
    return found, {
        "Name": bucket,
        "Prefix": _encode(request, prefix),
        "Delimiter": _encode(request, query.get("delimiter") or None),
        "MaxKeys": size,
        "EncodingType": query.get("encoding-type"),
        "IsTruncated": found.resume_after is not None,
        "Contents": contents,
        "CommonPrefixes": [{"Prefix": _encode(request, name)} for name in found.prefixes],
    }


def _encode(request: Request, name: str | None) -> str | None:
    return quote(name) if name and request.query.get("encoding-type") == "url" else name
