"""Paging, patching and entity tags."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar
from zlib import crc32

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.fields import camel_cased
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.web.messages import Request

T = TypeVar("T")


def page(items: Sequence[T], query: Mapping[str, Any], token_key: str = "nextPageToken") -> tuple[Sequence[T], Json]:
    """One page, and the token of the next if there is one."""
    start = int(query.get("pageToken") or query.get("startIndex") or 0)
    end = len(items) if query.get("maxResults") is None else start + int(query["maxResults"])
    return items[start:end], {token_key: str(end)} if end < len(items) else {}


def patched(resource: Json, changes: Json) -> Json:
    """Objects are merged, lists are replaced, and null removes."""
    merged = dict(resource)
    for key, value in changes.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = patched(merged.get(key) or {}, value) if isinstance(value, dict) else value
    return merged


def tagged(resource: Json) -> Json:
    return resource | {"etag": f"{crc32(repr(resource).encode()):08x}"}


def changes_in(request: Request, current: Json) -> Json:
    """What the request would change in a resource, leaving out what the server derives."""
    if request.headers.get("if-match", current["etag"]) != current["etag"]:
        raise BigQueryError("Precondition check failed.", "conditionNotMet")
    return writable(request.json())


def writable(body: Json) -> Json:
    derived = ("kind", "id", "etag", "selfLink", "numRows", "numBytes", "creationTime", "lastModifiedTime", "type")
    return {
        key: value for key, value in camel_cased(body).items() if key not in derived and not key.endswith("Reference")
    }
