"""Uploads through the JSON API, and to signed URLs."""

from dagtest.fakes.gcs.blobs import save
from dagtest.fakes.gcs.resources import DESCRIBING_HEADERS, checksums, object_resource
from dagtest.fakes.google import uploads
from dagtest.fakes.google.conventions import Json, without_nulls
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.objects import Blob, BucketStore
from dagtest.fakes.web.messages import Request, Response

_METADATA_HEADER = "x-goog-meta-"


def insert(store: BucketStore, request: Request, bucket: str) -> Response:
    store.bucket(bucket)
    return uploads.receive(store, request, lambda upload: _save(store, bucket, upload))


def put_plain(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    metadata = {
        name.removeprefix(_METADATA_HEADER): value
        for name, value in request.headers.items()
        if name.startswith(_METADATA_HEADER)
    }
    body = {field: request.headers.get(header.lower()) for field, header in DESCRIBING_HEADERS.items()}
    save(store, request, bucket, key, request.body, body | {"metadata": metadata or None})
    return Response()


def _save(store: BucketStore, bucket: str, upload: uploads.Upload) -> Json:
    query = upload.request.query
    if not (key := query.get("name") or upload.metadata.get("name")):
        raise GoogleError(400, "required", "Required parameter: name")
    store.note_writing(bucket, key)
    for name, actual in checksums(Blob(upload.data, 0, store.now())).items():
        if (claimed := upload.metadata.get(name)) and claimed != actual:
            raise GoogleError(400, "invalid", f'Provided {name} "{claimed}" doesn\'t match calculated "{actual}".')
    defaults = {"contentType": upload.content_type, "contentEncoding": query.get("contentEncoding")}
    blob = save(store, upload.request, bucket, key, upload.data, defaults | without_nulls(upload.metadata))
    return object_resource(bucket, key, blob)
