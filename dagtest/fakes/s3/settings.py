"""Tags, ACLs, policies and their kin: documents that are kept and given back, and have no effect."""

from urllib.parse import parse_qsl

from dagtest.fakes.aws.documents import AwsError, xml_response
from dagtest.fakes.objects import ObjectStore
from dagtest.fakes.s3.buckets import OWNER
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import UsageError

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
NAMES = {*_ERROR_WHEN_UNSET, *_EMPTY_WHEN_UNSET}


def answer(store: ObjectStore, request: Request, bucket: str, key: str, name: str) -> Response:
    attributes = (store.blob(bucket, key) if key else store.bucket(bucket)).attributes
    if request.method != "GET":
        attributes[name] = request.body
        return Response(200 if request.method == "PUT" else 204)
    if document := attributes.get(name) or (key and name == "tagging" and tag_document("")):
        return Response(200, document)
    if name in _ERROR_WHEN_UNSET:
        raise AwsError(404, _ERROR_WHEN_UNSET[name], f"The {name} configuration does not exist", BucketName=bucket)
    return xml_response(*_EMPTY_WHEN_UNSET[name])


def tag_document(header: str) -> bytes:
    tags = [{"Key": key, "Value": value} for key, value in parse_qsl(header, keep_blank_values=True)]
    return xml_response("Tagging", {"TagSet": {"Tag": tags}}).body


def refuse_versions(store: ObjectStore, bucket: str, version: str | None = None) -> None:
    """Called where the answer would depend on versions of objects."""
    if version not in (None, "null") or b"Enabled" in store.bucket(bucket).attributes.get("versioning", b""):
        raise UsageError("the fake S3 keeps no old versions of objects")
