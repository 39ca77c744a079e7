"""Buckets and objects as the JSON API shows them."""

import base64
import operator
from datetime import datetime
from typing import Any
from urllib.parse import quote

from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.objects import Blob, Bucket
from dagtest.fakes.web.messages import Request

_HOST = "https://storage.googleapis.com"
_SETTABLE = (
    "acl", "cacheControl", "contentDisposition", "contentEncoding", "contentLanguage", "customTime", "eventBasedHold",
    "kmsKeyName", "metadata", "storageClass", "temporaryHold",
)  # fmt: skip
_CONDITIONS = {"Match": operator.eq, "NotMatch": operator.ne}


def bucket_resource(bucket: Bucket) -> dict[str, Any]:
    return {
        "kind": "storage#bucket",
        "id": bucket.name,
        "name": bucket.name,
        "selfLink": f"{_HOST}/storage/v1/b/{bucket.name}",
        "projectNumber": "1",
        "metageneration": "1",
        "location": "US",
        "locationType": "multi-region",
        "storageClass": "STANDARD",
        "etag": "CAE=",
        "timeCreated": _timestamp(bucket.created),
        "updated": _timestamp(bucket.created),
    } | bucket.attributes


def object_resource(bucket: str, key: str, blob: Blob) -> dict[str, Any]:
    path = f"storage/v1/b/{bucket}/o/{quote(key, safe='')}"
    resource = {
        "kind": "storage#object",
        "id": f"{bucket}/{key}/{blob.generation}",
        "selfLink": f"{_HOST}/{path}",
        "mediaLink": f"{_HOST}/download/{path}?generation={blob.generation}&alt=media",
        "name": key,
        "bucket": bucket,
        "generation": str(blob.generation),
        "metageneration": "1",
        "contentType": blob.content_type or "application/octet-stream",
        "storageClass": "STANDARD",
        "size": str(blob.size),
        "etag": _base64(str(blob.generation).encode()),
        "timeCreated": _timestamp(blob.created),
        "updated": _timestamp(blob.created),
    }
    return resource | checksums(blob) | blob.attributes


def checksums(blob: Blob) -> dict[str, str]:
    """A composed object has no MD5."""
    import google_crc32c  # It comes with Google's clients, and `put` and `get` must work without them.

    crc = {"crc32c": _base64(google_crc32c.value(blob.data).to_bytes(4, "big"))}
    return crc if "componentCount" in blob.attributes else crc | {"md5Hash": _base64(blob.md5)}


def settable(body: dict[str, Any]) -> dict[str, Any]:
    return {name: body[name] for name in _SETTABLE if name in body}


def patched(current: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Google's PATCH merges objects, and null removes a field."""
    merged = dict(current)
    for name, value in changes.items():
        merged[name] = patched(merged.get(name) or {}, value) if isinstance(value, dict) else value
    return {name: value for name, value in merged.items() if value is not None}


def next_metageneration(attributes: dict[str, Any]) -> dict[str, str]:
    return {"metageneration": str(int(attributes.get("metageneration", 1)) + 1)}


def check_preconditions(request: Request, blob: Blob | None, of: str = "") -> None:
    """Generation 0 stands for an object that does not exist."""
    actual = {
        "Generation": blob.generation if blob else 0,
        "Metageneration": int(blob.attributes.get("metageneration", 1)) if blob else 0,
    }
    for field, value in actual.items():
        for condition, holds in _CONDITIONS.items():
            wanted = request.query.get(f"if{of}{field}{condition}")
            if wanted and not holds(value, int(wanted)):
                status = 304 if condition == "NotMatch" and request.method == "GET" else 412
                message = "At least one of the pre-conditions you specified did not hold."
                raise GoogleError(status, "conditionNotMet", message)


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
