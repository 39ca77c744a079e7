"""Tags, ACLs, policies and their kin: documents that are kept and given back, and have no effect."""

from urllib.parse import parse_qsl

from dagtest.fakes.aws.documents import AwsError, xml_response
from dagtest.fakes.objects import Bucket, BucketStore
from dagtest.fakes.s3.buckets import OWNER, was_created
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError
from dagtest.model.obstacles import Obstacle

_ERROR_WHEN_UNSET = {
    "cors": "NoSuchCORSConfiguration",
    "lifecycle": "NoSuchLifecycleConfiguration",
    "policy": "NoSuchBucketPolicy",
    "publicAccessBlock": "NoSuchPublicAccessBlockConfiguration",
    "tagging": "NoSuchTagSet",
    "website": "NoSuchWebsiteConfiguration",
}
_EMPTY_WHEN_UNSET: dict[str, tuple[str, dict[str, object]]] = {
    "acl": ("AccessControlPolicy", {"Owner": OWNER, "AccessControlList": {}}),
    "encryption": (
        "ServerSideEncryptionConfiguration",
        {"Rule": {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}},
    ),
    "logging": ("BucketLoggingStatus", {}),
    "notification": ("NotificationConfiguration", {}),
    "versioning": ("VersioningConfiguration", {}),
}
OF_BUCKETS = {*_ERROR_WHEN_UNSET, *_EMPTY_WHEN_UNSET}
OF_OBJECTS = {"acl", "tagging"}
NO_VERSIONS = "the fake S3 keeps no old versions of objects"


def answer(store: BucketStore, request: Request, bucket: str, key: str, name: str) -> Response:
    check_version(store.bucket(bucket), key, request.query.get("versionId"))
    attributes = (store.blob(bucket, key) if key else store.bucket(bucket)).attributes
    if request.method != "GET":
        attributes[name] = request.body
        is_quiet = request.method == "DELETE" or (not key and name in ("policy", "tagging"))
        return Response(204 if is_quiet else 200)
    if document := attributes.get(name):
        return Response(200, document)
    if not key and name not in attributes and not was_created(store.bucket(bucket)):
        reason = f"it reads the {name} setting of s3://{bucket}, which only the real bucket has"
        store.stage.gap(Obstacle("missing", reason))
    if key and name == "tagging":
        return Response(200, tag_document(""))
    if name in _ERROR_WHEN_UNSET:
        raise AwsError(404, _ERROR_WHEN_UNSET[name], f"The {name} configuration does not exist", BucketName=bucket)
    return xml_response(*_EMPTY_WHEN_UNSET[name])


def tag_document(header: str) -> bytes:
    tags = [{"Key": key, "Value": value} for key, value in parse_qsl(header, keep_blank_values=True)]
    return xml_response("Tagging", {"TagSet": {"Tag": tags}}).body


def is_versioned(bucket: Bucket) -> bool:
    return b"Enabled" in bucket.attributes.get("versioning", b"")


def check_version(bucket: Bucket, key: str, version: str | None) -> None:
    """Only an object's live version can be named."""
    blob = bucket.blobs.get(key)
    live = str(blob.generation) if blob and is_versioned(bucket) else "null"
    if version and version != live:
        raise UsageError(NO_VERSIONS)
