"""S3's operations on buckets."""

import re

from dagtest.fakes.aws.documents import AwsError, parse_xml, xml_response
from dagtest.fakes.listing import MAX_PAGE, page
from dagtest.fakes.objects import Bucket, BucketStore
from dagtest.fakes.web.messages import Request, Response

OWNER = {"ID": "dagtest", "DisplayName": "dagtest"}
_DEFAULT_REGION = "us-east-1"
_NAME = re.compile(r"(?!.*\.\.)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]")


def list_all(store: BucketStore, request: Request) -> Response:
    query = request.query
    buckets = {one.name: one for one in store.buckets() if query.get("bucket-region") in (None, _region(one))}
    size = int(query.get("max-buckets", MAX_PAGE))
    found = page(buckets, query.get("prefix", ""), "", query.get("continuation-token", ""), size)
    entries = [{"Name": name, "CreationDate": buckets[name].created} for name in found.keys]
    fields = {"Owner": OWNER, "Buckets": {"Bucket": entries}, "ContinuationToken": found.resume_after}
    return xml_response("ListAllMyBucketsResult", fields)


def create(store: BucketStore, request: Request, name: str) -> Response:
    """Creating a bucket that one owns succeeds in us-east-1, which has no location constraint, and nowhere else."""
    if not _NAME.fullmatch(name):
        raise AwsError(400, "InvalidBucketName", "The specified bucket is not valid.", BucketName=name)
    region = parse_xml(request.body).findtext("LocationConstraint") if request.body else None
    if region == _DEFAULT_REGION:
        raise AwsError(400, "InvalidLocationConstraint", "The specified location-constraint is not valid")
    bucket = store.find_bucket(name) or store.create_bucket(name, assumed=True)
    if region and not bucket.assumed:
        message = "Your previous request to create the named bucket succeeded and you already own it."
        raise AwsError(409, "BucketAlreadyOwnedByYou", message, BucketName=name)
    bucket.assumed, bucket.attributes["region"] = False, region
    return Response(headers={"Location": f"/{name}"})


def head(store: BucketStore, _request: Request, name: str) -> Response:
    return Response(headers={"x-amz-bucket-region": _region(store.bucket(name))})


def location(store: BucketStore, _request: Request, name: str) -> Response:
    region = store.bucket(name).attributes.get("region") or ""
    return Response(200, f"<LocationConstraint>{region}</LocationConstraint>".encode())


def delete(store: BucketStore, _request: Request, name: str) -> Response:
    if store.bucket(name).blobs:
        raise AwsError(409, "BucketNotEmpty", "The bucket you tried to delete is not empty", BucketName=name)
    store.delete_bucket(name)
    return Response(204)


def was_created(bucket: Bucket) -> bool:
    """By a request, so that all of its settings are known."""
    return "region" in bucket.attributes


def _region(bucket: Bucket) -> str:
    return bucket.attributes.get("region") or _DEFAULT_REGION
