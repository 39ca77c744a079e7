"""The JSON API's methods that read and change the metadata of objects, and copy them."""

from dagtest.fakes.gcs import preconditions, protection
from dagtest.fakes.gcs.buckets import refuse_soft_deleted, refuse_versions
from dagtest.fakes.gcs.resources import object_resource, settable, update
from dagtest.fakes.google.conventions import Json, patched, without_nulls
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.objects import Blob, BucketStore, NotFoundError
from dagtest.fakes.web.messages import Request, Response

_MAX_COMPONENTS = 32
_MAX_NAME_BYTES = 1024
_NOT_COPIED = ("acl", "eventBasedHold", "kmsKeyName", "retention", "storageClass", "temporaryHold")


def find(store: BucketStore, request: Request, bucket: str, key: str) -> Blob:
    refuse_soft_deleted(request)
    blob = _generation(store, bucket, key, request.query.get("generation"))
    preconditions.check_object(request, blob)
    return blob


def save(store: BucketStore, request: Request, bucket: str, key: str, data: bytes, body: Json) -> Blob:
    if key in ("", ".", "..") or "\n" in key or "\r" in key or len(key.encode()) > _MAX_NAME_BYTES:
        raise GoogleError(400, "invalid", f"The specified object name is not valid: {key!r}")
    home = store.bucket(bucket)
    preconditions.check_object(request, home.blobs.get(key))
    protection.check_removable(store, bucket, key)
    implied = {
        "storageClass": home.attributes.get("storageClass"),
        "kmsKeyName": request.query.get("kmsKeyName") or request.query.get("destinationKmsKeyName"),
        "customerEncryption": protection.own_key(request),
    }
    return store.write(bucket, key, data, body.get("contentType"), patched(implied, settable(body)))


def patch(store: BucketStore, request: Request, bucket: str, key: str) -> Json:
    blob, body = find(store, request, bucket, key), request.json()
    update(blob, request, settable(body), store.now())
    blob.content_type = body.get("contentType", blob.content_type)
    return object_resource(bucket, key, blob)


def delete(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    find(store, request, bucket, key)
    protection.check_removable(store, bucket, key)
    store.remove(bucket, key)
    return Response(204)


def get_acl(store: BucketStore, request: Request, bucket: str, key: str) -> Json:
    return {"items": find(store, request, bucket, key).attributes.get("acl", [])}


def compose(store: BucketStore, request: Request, bucket: str, key: str) -> Json:
    body = request.json()
    listed = body.get("sourceObjects") or []
    if not 1 <= len(listed) <= _MAX_COMPONENTS:
        message = f"The number of source components provided ({len(listed)}) must be from 1 to {_MAX_COMPONENTS}"
        raise GoogleError(400, "invalid", message)
    sources = [_component(store, bucket, source) for source in listed]
    store.check_size(sum(source.size for source in sources))
    blob = save(store, request, bucket, key, b"".join(source.data for source in sources), body.get("destination") or {})
    blob.attributes["componentCount"] = sum(source.attributes.get("componentCount", 1) for source in sources)
    if body.get("deleteSourceObjects"):
        for name in {source["name"] for source in listed} - {key}:
            protection.check_removable(store, bucket, name)
            store.remove(bucket, name)
    return object_resource(bucket, key, blob)


def copy(store: BucketStore, request: Request, bucket: str, key: str, to_bucket: str, to_key: str) -> Json:
    source = _generation(store, bucket, key, request.query.get("sourceGeneration"))
    preconditions.check_object(request, source, "Source")
    protection.check_key(request, source, "x-goog-copy-source-")
    store.touch(bucket, key, "read")
    inherited = {"contentType": source.content_type} | source.attributes | dict.fromkeys(_NOT_COPIED)
    body = without_nulls(inherited | (request.json() or {}))
    return object_resource(to_bucket, to_key, save(store, request, to_bucket, to_key, source.data, body))


def rewrite(store: BucketStore, request: Request, bucket: str, key: str, to_bucket: str, to_key: str) -> Json:
    resource = copy(store, request, bucket, key, to_bucket, to_key)
    progress = {"done": True, "totalBytesRewritten": resource["size"], "objectSize": resource["size"]}
    return {"kind": "storage#rewriteResponse", "resource": resource} | progress


def move(store: BucketStore, request: Request, bucket: str, key: str, to_key: str) -> Json:
    if key == to_key:
        raise GoogleError(400, "invalid", "Source and destination object names must be different.")
    protection.check_removable(store, bucket, key)
    resource = copy(store, request, bucket, key, bucket, to_key)
    store.remove(bucket, key)
    return resource


def _component(store: BucketStore, bucket: str, source: Json) -> Blob:
    blob = _generation(store, bucket, source["name"], source.get("generation"))
    wanted = (source.get("objectPreconditions") or {}).get("ifGenerationMatch")
    if wanted is not None and int(wanted) != blob.generation:
        raise preconditions.not_met()
    store.touch(bucket, source["name"], "read")
    return blob


def _generation(store: BucketStore, bucket: str, key: str, generation: str | int | None) -> Blob:
    """The live object, which must be of the given generation if there is one."""
    live = store.bucket(bucket).blobs.get(key)
    if generation and (not live or str(live.generation) != str(generation)):
        refuse_versions(store.bucket(bucket))
        if live:
            raise NotFoundError(store.uri(bucket, key))
    return store.blob(bucket, key)
