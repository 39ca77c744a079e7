"""The JSON API's methods on buckets."""

import re

from dagtest.fakes.gcs.resources import bucket_resource, next_metageneration, patched
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.objects import ObjectStore
from dagtest.fakes.web.messages import Request, Response

_NAME = re.compile(r"(?!goog)[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]")


def list_all(store: ObjectStore, request: Request) -> Response:
    prefix = request.query.get("prefix", "")
    items = [bucket_resource(bucket) for bucket in store.buckets() if bucket.name.startswith(prefix)]
    return Response.of_json({"kind": "storage#buckets", "items": items})


def insert(store: ObjectStore, request: Request) -> Response:
    body = request.json()
    name = body["name"]
    if not _NAME.fullmatch(name):
        raise GoogleError(400, "invalid", f"Invalid bucket name: '{name}'")
    bucket = store.find_bucket(name) or store.create_bucket(name, assumed=True)
    if not bucket.assumed:
        message = "Your previous request to create the named bucket succeeded and you already own it."
        raise GoogleError(409, "conflict", message)
    bucket.assumed = False
    bucket.attributes = patched({}, body) | {"location": (body.get("location") or "US").upper()}
    return Response.of_json(bucket_resource(bucket))


def get(store: ObjectStore, _request: Request, name: str) -> Response:
    return Response.of_json(bucket_resource(store.bucket(name)))


def patch(store: ObjectStore, request: Request, name: str) -> Response:
    bucket = store.bucket(name)
    kept = bucket.attributes if request.method == "PATCH" else {}
    bucket.attributes = patched(kept, request.json()) | next_metageneration(bucket.attributes)
    return Response.of_json(bucket_resource(bucket))


def delete(store: ObjectStore, _request: Request, name: str) -> Response:
    if store.bucket(name).blobs:
        raise GoogleError(409, "conflict", "The bucket you tried to delete is not empty.")
    store.delete_bucket(name)
    return Response(204)


def get_acl(store: ObjectStore, _request: Request, name: str, kind: str) -> Response:
    return Response.of_json({"items": store.bucket(name).attributes.get(kind, [])})


def policy(store: ObjectStore, request: Request, name: str) -> Response:
    attributes = store.bucket(name).attributes
    if request.method == "PUT":
        attributes["iamPolicy"] = request.json()
    empty = {"kind": "storage#policy", "version": 1, "etag": "CAE=", "bindings": []}
    return Response.of_json(empty | attributes.get("iamPolicy", {}))
