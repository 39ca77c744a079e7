"""ListObjects in both versions, and ListObjectVersions."""

from typing import Any
from urllib.parse import quote

from dagtest.fakes.aws.documents import xml_response
from dagtest.fakes.listing import MAX_PAGE, Page, page
from dagtest.fakes.objects import ObjectStore
from dagtest.fakes.s3.blobs import etag
from dagtest.fakes.s3.buckets import OWNER
from dagtest.fakes.s3.settings import refuse_versions
from dagtest.fakes.web.messages import Request, Response


def list_objects(store: ObjectStore, request: Request, bucket: str) -> Response:
    query = request.query
    if query.get("list-type") != "2":
        found, fields = _list(store, request, bucket, query.get("marker", ""))
        resume_after = found.resume_after if query.get("delimiter") else None
        fields |= {"Marker": _encode(request, query.get("marker", "")), "NextMarker": _encode(request, resume_after)}
        return xml_response("ListBucketResult", fields)
    token = query.get("continuation-token")
    after = bytes.fromhex(token).decode() if token else query.get("start-after", "")
    found, fields = _list(store, request, bucket, after)
    if query.get("fetch-owner", "").lower() != "true":
        fields["Contents"] = [entry | {"Owner": None} for entry in fields["Contents"]]
    fields |= {
        "KeyCount": len(found.keys) + len(found.prefixes),
        "StartAfter": _encode(request, query.get("start-after")),
        "ContinuationToken": token,
        "NextContinuationToken": found.resume_after and found.resume_after.encode().hex(),
    }
    return xml_response("ListBucketResult", fields)


def list_versions(store: ObjectStore, request: Request, bucket: str) -> Response:
    refuse_versions(store, bucket)
    found, fields = _list(store, request, bucket, request.query.get("key-marker", ""))
    versions = [entry | {"VersionId": "null", "IsLatest": True} for entry in fields.pop("Contents")]
    fields |= {"Version": versions, "NextKeyMarker": _encode(request, found.resume_after)}
    return xml_response("ListVersionsResult", fields)


def _list(store: ObjectStore, request: Request, bucket: str, after: str) -> tuple[Page, dict[str, Any]]:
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
            "StorageClass": blobs[key].attributes.get("headers", {}).get("x-amz-storage-class", "STANDARD"),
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
