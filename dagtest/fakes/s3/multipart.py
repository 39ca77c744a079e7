"""Multipart uploads."""

import hashlib
import uuid
from dataclasses import dataclass, field
from datetime import datetime

from dagtest.fakes.aws.documents import AwsError, malformed_xml, parse_xml, xml_response
from dagtest.fakes.listing import MAX_PAGE
from dagtest.fakes.objects import Blob, BucketStore
from dagtest.fakes.s3 import blobs, checksums, metadata
from dagtest.fakes.s3.conditions import etag
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

_MIN_PART_BYTES = 5 * 2**20
_MAX_PARTS = 10_000


@dataclass
class _Upload:
    bucket: str
    key: str
    opening: Request
    began: datetime
    parts: dict[int, Blob] = field(default_factory=dict)


def create(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    store.bucket(bucket)
    upload_id = uuid.uuid4().hex
    store.uploads[upload_id] = _Upload(bucket, key, request, store.now())
    return xml_response("InitiateMultipartUploadResult", {"Bucket": bucket, "Key": key, "UploadId": upload_id})


def upload_part(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    upload, is_copy = _find(store, request, bucket, key), "x-amz-copy-source" in request.headers
    number = int(request.query["partNumber"])
    if not 1 <= number <= _MAX_PARTS:
        raise AwsError(400, "InvalidArgument", f"Part number must be an integer between 1 and {_MAX_PARTS}, inclusive")
    if is_copy:
        extent = request.headers.get("x-amz-copy-source-range")
        data = blobs.select_range(blobs.copy_source(store, request), extent, {}).body
    else:
        data = blobs.payload(request)
    part = Blob(data, 0, store.now())
    store.check_size(part.size + sum(earlier.size for earlier in upload.parts.values()))
    upload.parts[number] = part
    if is_copy:
        return xml_response("CopyPartResult", {"ETag": etag(part), "LastModified": part.created})
    return Response(headers={"ETag": etag(part)} | checksums.chosen(request, data))


def complete(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    upload = _find(store, request, bucket, key)
    parts = _listed_parts(upload, request)
    digest = hashlib.md5(b"".join(part.md5 for part in parts), usedforsecurity=False).hexdigest()
    kept = metadata.attributes(upload.opening) | {"etag": f'"{digest}-{len(parts)}"'}
    data = b"".join(part.data for part in parts)
    blob = blobs.save(store, request, bucket, key, data, upload.opening.headers.get("content-type"), kept)
    del store.uploads[request.query["uploadId"]]
    fields = {"Location": request.origin + request.path, "Bucket": bucket, "Key": key, "ETag": etag(blob)}
    response = xml_response("CompleteMultipartUploadResult", fields)
    response.headers |= metadata.written_headers(store.bucket(bucket), blob)
    return response


def abort(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    _find(store, request, bucket, key)
    del store.uploads[request.query["uploadId"]]
    return Response(204)


def list_parts(store: BucketStore, request: Request, bucket: str, key: str) -> Response:
    after, size = int(request.query.get("part-number-marker", 0)), int(request.query.get("max-parts", MAX_PAGE))
    parts = [
        {"PartNumber": number, "ETag": etag(part), "Size": part.size, "LastModified": part.created}
        for number, part in sorted(_find(store, request, bucket, key).parts.items())
        if number > after
    ]
    last = parts[:size][-1]["PartNumber"] if parts[:size] else None
    paging = {"IsTruncated": len(parts) > size, "NextPartNumberMarker": last}
    return xml_response("ListPartsResult", {"Bucket": bucket, "Key": key, "Part": parts[:size]} | paging)


def list_uploads(store: BucketStore, request: Request, bucket: str) -> Response:
    store.bucket(bucket)
    query = request.query
    uploads = [
        {"Key": upload.key, "UploadId": upload_id, "Initiated": upload.began}
        for upload_id, upload in sorted(store.uploads.items(), key=lambda entry: entry[1].key)
        if upload.bucket == bucket and upload.key.startswith(query.get("prefix", ""))
    ]
    is_paged = query.get("key-marker") or len(uploads) > int(query.get("max-uploads", MAX_PAGE))
    if uploads and (is_paged or query.get("delimiter")):
        raise UsageError("the fake S3 lists unfinished uploads only by prefix, and in one page")
    return xml_response("ListMultipartUploadsResult", {"Bucket": bucket, "IsTruncated": False, "Upload": uploads})


def _find(store: BucketStore, request: Request, bucket: str, key: str) -> _Upload:
    upload = store.uploads.get(request.query["uploadId"])
    if upload and (upload.bucket, upload.key) == (bucket, key):
        return upload
    raise AwsError(404, "NoSuchUpload", "The specified upload does not exist.")


def _listed_parts(upload: _Upload, request: Request) -> list[Blob]:
    entries = parse_xml(request.body).findall("Part")
    numbers = [int(entry.findtext("PartNumber", "0")) for entry in entries]
    if not numbers:
        raise malformed_xml()
    if numbers != sorted(set(numbers)):
        raise AwsError(400, "InvalidPartOrder", "The list of parts was not in ascending order.")
    for number, entry in zip(numbers, entries, strict=True):
        if number not in upload.parts or upload.parts[number].md5.hex() != entry.findtext("ETag", "").strip('"'):
            raise AwsError(400, "InvalidPart", "One or more of the specified parts could not be found.")
    parts = [upload.parts[number] for number in numbers]
    if any(part.size < _MIN_PART_BYTES for part in parts[:-1]):
        raise AwsError(400, "EntityTooSmall", "Your proposed upload is smaller than the minimum allowed size")
    return parts
