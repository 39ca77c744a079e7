"""The JSON API's methods on buckets."""

import re
from urllib.parse import parse_qs, urlsplit

from dagtest.fakes.gcs import preconditions
from dagtest.fakes.gcs.resources import bucket_resource, update
from dagtest.fakes.google.conventions import Json, flag, patched, without_nulls
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.google.identity import default_account
from dagtest.fakes.listing import MAX_PAGE, page
from dagtest.fakes.objects import Bucket, BucketStore
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

# A name has 3 to 222 characters, and at most 63 between dots.
_NAME = re.compile(r"(?!goog)(?!.*[^.]{64})[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]")


def list_all(store: BucketStore, request: Request) -> Json:
    refuse_soft_deleted(request)
    query, buckets = request.query, {bucket.name: bucket for bucket in store.buckets()}
    found = page(
        buckets, query.get("prefix", ""), "", query.get("pageToken", ""), int(query.get("maxResults", MAX_PAGE))
    )
    items = [bucket_resource(buckets[name]) for name in found.keys]
    return without_nulls({"kind": "storage#buckets", "items": items, "nextPageToken": found.resume_after})


def insert(store: BucketStore, request: Request) -> Json:
    body = request.json()
    name = body.get("name") or ""
    if not _NAME.fullmatch(name):
        raise GoogleError(400, "invalid", f"Invalid bucket name: '{name}'")
    bucket = store.find_bucket(name) or store.create_bucket(name, assumed=True)
    if not bucket.assumed:
        message = "Your previous request to create the named bucket succeeded and you already own it."
        raise GoogleError(409, "conflict", message)
    bucket.assumed = False
    bucket.attributes = patched({}, body) | {"location": (body.get("location") or "US").upper()}
    return bucket_resource(bucket)


def get(store: BucketStore, request: Request, name: str) -> Json:
    refuse_soft_deleted(request)
    return bucket_resource(_find(store, request, name))


def patch(store: BucketStore, request: Request, name: str) -> Json:
    bucket = _find(store, request, name)
    update(bucket, request, request.json(), store.now())
    return bucket_resource(bucket)


def delete(store: BucketStore, request: Request, name: str) -> Response:
    if _find(store, request, name).blobs:
        raise GoogleError(409, "conflict", "The bucket you tried to delete is not empty.")
    store.delete_bucket(name)
    return Response(204)


def get_acl(store: BucketStore, _request: Request, name: str, kind: str) -> Json:
    return {"items": store.bucket(name).attributes.get(kind, [])}


def policy(store: BucketStore, request: Request, name: str) -> Json:
    attributes = store.bucket(name).attributes
    if request.method == "PUT":
        attributes["iamPolicy"] = request.json()
    return {"kind": "storage#policy", "version": 1, "etag": "CAE=", "bindings": []} | attributes.get("iamPolicy", {})


def granted_permissions(store: BucketStore, request: Request, name: str) -> Json:
    store.bucket(name)
    return {"permissions": parse_qs(urlsplit(request.url).query).get("permissions", [])}


def service_account(_store: BucketStore, _request: Request, project: str) -> Json:
    return {"kind": "storage#serviceAccount", "email_address": default_account(project)}


def refuse_versions(bucket: Bucket) -> None:
    """Called where the answer would depend on old versions of objects."""
    if bucket.attributes.get("versioning", {}).get("enabled"):
        raise UsageError("the fake GCS keeps no old versions of objects")


def refuse_soft_deleted(request: Request) -> None:
    if flag(request.query, "softDeleted"):
        raise UsageError("the fake GCS keeps nothing that was deleted")


def _find(store: BucketStore, request: Request, name: str) -> Bucket:
    bucket = store.bucket(name)
    preconditions.check_bucket(request, bucket)
    return bucket
