"""The routes of the JSON API, and of the XML API's plain reads and writes, which signed and public URLs use."""

from dagtest.fakes.gcs import batch, blobs, buckets, reads, uploads
from dagtest.fakes.google.conventions import Json, Route, find_route
from dagtest.fakes.google.errors import GoogleError
from dagtest.fakes.objects import BucketStore, NoBucketError, NotFoundError
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

_BUCKET = "/storage/v1/b/([^/]+)"
_OBJECT = f"{_BUCKET}/o/([^/]+)"
_TARGET = "b/([^/]+)/o/([^/]+)"
_PLAIN = "/(?!(?:upload/|download/)?storage/v|v\\d/)([^/]+)/(.+)"
_XML_SUBRESOURCES = {"acl", "compose", "encryption", "retention", "uploadId"}
_ROUTES: list[Route] = [
    ("GET", "/storage/v1/b", buckets.list_all),
    ("POST", "/storage/v1/b", buckets.insert),
    ("GET", _BUCKET, buckets.get),
    ("PATCH PUT", _BUCKET, buckets.patch),
    ("DELETE", _BUCKET, buckets.delete),
    ("GET", f"{_BUCKET}/(acl|defaultObjectAcl)", buckets.get_acl),
    ("GET PUT", f"{_BUCKET}/iam", buckets.policy),
    ("GET", f"{_BUCKET}/iam/testPermissions", buckets.granted_permissions),
    ("GET", "/storage/v1/projects/([^/]+)/serviceAccount", buckets.service_account),
    ("GET", f"{_BUCKET}/o", reads.list_all),
    ("GET HEAD", f"(?:/download)?{_OBJECT}", reads.get),
    ("PATCH PUT", _OBJECT, blobs.patch),
    ("DELETE", _OBJECT, blobs.delete),
    ("GET", f"{_OBJECT}/acl", blobs.get_acl),
    ("POST", f"{_OBJECT}/compose", blobs.compose),
    ("POST", f"{_OBJECT}/copyTo/{_TARGET}", blobs.copy),
    ("POST", f"{_OBJECT}/rewriteTo/{_TARGET}", blobs.rewrite),
    ("POST", f"{_OBJECT}/moveTo/o/([^/]+)", blobs.move),
    ("POST PUT DELETE", f"(?:/resumable)?/upload{_BUCKET}/o", uploads.insert),
    ("POST", "/batch/storage/v1", lambda store, request: batch.answer(request, lambda part: answer(store, part))),
    ("GET HEAD", _PLAIN, reads.download),
    ("PUT", _PLAIN, uploads.put_plain),
]


def answer(store: BucketStore, request: Request) -> Response:
    try:
        result = _route(store, request)
    except GoogleError as error:
        return error.response()
    except NoBucketError:
        return GoogleError(404, "notFound", "The specified bucket does not exist.").response()
    except NotFoundError as error:
        return GoogleError(404, "notFound", f"No such object: {error.path}").response()
    return result if isinstance(result, Response) else Response.of_json(result)


def _route(store: BucketStore, request: Request) -> Json | Response:
    if not (route := find_route(_ROUTES, request)):
        raise UsageError(f"the fake GCS does not support {request.method} {request.path}")
    handler, names = route
    is_plain = not (_XML_SUBRESOURCES & request.query.keys() or "x-goog-copy-source" in request.headers)
    if handler in (reads.download, uploads.put_plain) and not is_plain:
        raise UsageError("the fake GCS supports only plain reads and writes in the XML API")
    # The client fetches a bucket's metadata of its own accord, in the background.
    if handler is not buckets.get and (failure := store.next_failure(request.method)):
        raise GoogleError(failure.status, "backendError" if failure.is_transient else "forbidden", failure.message)
    return handler(store, request, *names)
