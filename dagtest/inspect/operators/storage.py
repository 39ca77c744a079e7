"""Operators that read, write, move and delete objects and buckets in S3 and GCS."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from dagtest.inspect.operators.usage import Usage, object_uri
from dagtest.inspect.values import as_list, known
from dagtest.model.tables import Mode


class Endpoint(NamedTuple):
    """What an operator does to the objects that two of its fields name."""

    mode: Mode | Literal["look"]
    """`look` is a listing, or a test for existence."""
    scheme: str
    bucket: str
    """Empty where the keys are whole URLs."""
    keys: str = ""
    is_prefix: bool = False


def under(mode: Mode | Literal["look"], scheme: str, bucket: str, prefix: str = "") -> Endpoint:
    """All objects under a prefix, or in the whole bucket if the operator has none."""
    return Endpoint(mode, scheme, bucket, prefix, is_prefix=True)


def objects(*places: Endpoint) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        for place in places:
            _check_bucket(use, place)
            _add(use, place)

    return describe


def _check_bucket(use: Usage, place: Endpoint) -> None:
    name = use.get(place.bucket)
    # Some of Google's operators strip the scheme.
    if place.scheme != "s3" or not known(name) or use.facts.runs_own_code or use.scope.may_be_unset(name):
        return
    if "/" in name and not name.startswith("arn:"):
        kind = "a URL" if "://" in name else "a path"
        use.refuse(place.bucket, f"{name!r} is {kind}, and {place.bucket} takes a bucket's name")


def _add(use: Usage, place: Endpoint) -> None:
    keys = as_list(use.get(place.keys))
    field = place.bucket if place.is_prefix and use.get(place.bucket) else place.keys
    for key in keys or ([""] if place.is_prefix else []):
        if not isinstance(key, str):
            continue
        uri = object_uri(place.scheme, use.get(place.bucket), f"{key.rstrip('*')}*" if place.is_prefix else key)
        if place.mode == "look":
            use.mention(field, uri)
        else:
            # Many tasks may fill one folder.
            use.touch(field, uri, "modify" if key.endswith("/") and place.mode == "replace" else place.mode)


def delete_objects(scheme: str, bucket: str, keys: str) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        by_prefix = use.get(keys) is None
        objects(under("drop", scheme, bucket, "prefix") if by_prefix else Endpoint("drop", scheme, bucket, keys))(use)

    return describe


def from_gcs(use: Usage) -> None:
    """A move deletes its source."""
    keys = "source_objects" if use.get("source_objects") else "source_object"
    modes: tuple[Mode, ...] = ("read", "drop") if use.get("move_object") else ("read",)
    objects(*(Endpoint(mode, "gs", "source_bucket", keys) for mode in modes))(use)


def gcs_to_gcs(use: Usage) -> None:
    """The destination may be a prefix, so it is only known to be written."""
    from_gcs(use)
    bucket = "destination_bucket" if use.get("destination_bucket") else "source_bucket"
    target = next(filter(use.get, ("destination_object", "source_objects")), "source_object")
    objects(Endpoint("modify", "gs", bucket, target))(use)


def transform_object(use: Usage) -> None:
    """Without a destination, it writes over its source."""
    bucket = "destination_bucket" if use.get("destination_bucket") else "source_bucket"
    target = "destination_object" if use.get("destination_object") else "source_object"
    objects(Endpoint("read", "gs", "source_bucket", "source_object"), Endpoint("replace", "gs", bucket, target))(use)


def transfer_service(source: Endpoint, target: Endpoint) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        objects(source, target)(use)
        if use.get("transfer_options", "deleteObjectsFromSourceAfterTransfer"):
            objects(source._replace(mode="drop"))(use)

    return describe


def numbered_files(use: Usage) -> str | None:
    """Add the first file of an export whose `filename` has `{}` for the number of each part, and return it."""
    filename = use.get("filename")
    uri = object_uri("gs", use.get("bucket"), filename.replace("{}", "0")) if isinstance(filename, str) else None
    use.touch("filename", uri, "replace")
    return uri


def _each(place: Endpoint, *operators: str) -> dict[str, Callable[[Usage], None]]:
    return dict.fromkeys(operators, objects(place))


_S3: dict[str, Callable[[Usage], object]] = {
    **_each(under("create", "s3", "bucket_name"), "S3CreateBucketOperator"),
    **_each(under("drop", "s3", "bucket_name"), "S3DeleteBucketOperator"),
    **_each(under("modify", "s3", "bucket_name"), "S3PutBucketTaggingOperator", "S3DeleteBucketTaggingOperator"),
    **_each(under("look", "s3", "bucket_name"), "S3GetBucketTaggingOperator"),
    **_each(under("look", "s3", "bucket_name", "prefix"), "S3KeysUnchangedSensor"),
    **_each(under("look", "s3", "bucket", "prefix"), "S3ListOperator", "S3ListPrefixesOperator"),
    **_each(Endpoint("look", "s3", "bucket_name", "bucket_key"), "S3KeySensor"),
    **_each(
        Endpoint("read", "s3", "s3_bucket", "s3_key"),
        "S3ReadObjectOperator", "S3ToFTPOperator", "S3ToSFTPOperator", "S3ToDynamoDBOperator",
    ),
    **_each(
        Endpoint("replace", "s3", "s3_bucket", "s3_key"),
        "S3CreateObjectOperator", "HttpToS3Operator", "SFTPToS3Operator", "FTPToS3Operator", "MongoToS3Operator",
        "ImapAttachmentToS3Operator",
    ),
    **_each(Endpoint("replace", "s3", "dest_bucket", "dest_key"), "LocalFilesystemToS3Operator"),
    **_each(Endpoint("replace", "s3", "s3_bucket_name", "s3_key"), "SalesforceToS3Operator"),
    **_each(Endpoint("replace", "s3", "bucket_name", "key"), "ExasolToS3Operator"),
    **_each(Endpoint("replace", "s3", "", "s3_destination_key"), "GoogleApiToS3Operator"),
    **_each(Endpoint("modify", "s3", "", "dest_s3_key"), "AzureBlobStorageToS3Operator"),
    **_each(under("modify", "s3", "s3_bucket_name", "s3_key_prefix"), "DynamoDBToS3Operator"),
    **_each(under("modify", "s3", "s3_bucket_name", "s3_prefix"), "RdsStartExportTaskOperator"),
    "S3DeleteObjectsOperator": delete_objects("s3", "bucket", "keys"),
    "S3CopyObjectOperator": objects(
        Endpoint("read", "s3", "source_bucket_name", "source_bucket_key"),
        Endpoint("replace", "s3", "dest_bucket_name", "dest_bucket_key"),
    ),
    "S3CopyPrefixOperator": objects(
        under("read", "s3", "source_bucket_name", "source_bucket_prefix"),
        under("modify", "s3", "dest_bucket_name", "dest_bucket_prefix"),
    ),
    "S3FileTransformOperator": objects(
        Endpoint("read", "s3", "", "source_s3_key"), Endpoint("replace", "s3", "", "dest_s3_key")
    ),
    "GCSToS3Operator": objects(
        under("read", "gs", "gcs_bucket", "prefix"), Endpoint("modify", "s3", "", "dest_s3_key")
    ),
}  # fmt: skip

_GCS: dict[str, Callable[[Usage], object]] = {
    **_each(under("create", "gs", "bucket_name"), "GCSCreateBucketOperator"),
    **_each(under("drop", "gs", "bucket_name"), "GCSDeleteBucketOperator"),
    **_each(under("modify", "gs", "bucket"), "GCSBucketCreateAclEntryOperator", "GCSBucketAddIamBindingOperator"),
    **_each(Endpoint("modify", "gs", "bucket", "object_name"), "GCSObjectCreateAclEntryOperator"),
    **_each(
        under("look", "gs", "bucket", "prefix"),
        "GCSListObjectsOperator", "GCSObjectsWithPrefixExistenceSensor", "GCSUploadSessionCompleteSensor",
    ),
    **_each(Endpoint("look", "gs", "bucket", "object"), "GCSObjectExistenceSensor", "GCSObjectUpdateSensor"),
    **_each(Endpoint("read", "gs", "bucket", "object_name"), "GCSToLocalFilesystemOperator"),
    **_each(Endpoint("read", "gs", "bucket_name", "object_name"), "GCSToGoogleSheetsOperator"),
    **_each(Endpoint("replace", "gs", "bucket", "dst"), "LocalFilesystemToGCSOperator"),
    **_each(Endpoint("replace", "gs", "bucket", "obj"), "GoogleAdsToGcsOperator"),
    **_each(Endpoint("replace", "gs", "bucket", "object_name"), "GoogleAdsListAccountsOperator"),
    **_each(
        Endpoint("replace", "gs", "bucket_name", "object_name"),
        "AzureBlobStorageToGCSOperator", "FacebookAdsReportToGcsOperator", "GoogleDriveToGCSOperator",
        "HttpToGCSOperator", "SalesforceToGcsOperator", "GlacierToGCSOperator",
    ),
    **_each(Endpoint("modify", "gs", "bucket_name", "object_name"), "GoogleDisplayVideo360SDFtoGCSOperator"),
    **_each(
        Endpoint("modify", "gs", "bucket_name", "report_name"),
        "GoogleBidManagerDownloadReportOperator", "GoogleCampaignManagerDownloadReportOperator",
    ),
    **_each(Endpoint("replace", "gs", "target_bucket_name", "target_filename"), "CloudTextToSpeechSynthesizeOperator"),
    **_each(Endpoint("modify", "gs", "", "dest_gcs"), "ADLSToGCSOperator", "AzureFileShareToGCSOperator"),
    **_each(
        under("modify", "gs", "destination_bucket", "destination_path"),
        "SFTPToGCSOperator", "GoogleSheetsToGCSOperator", "GoogleCalendarToGCSOperator",
    ),
    **_each(under("modify", "gs", "bucket", "namespace"), "CloudDatastoreExportEntitiesOperator"),
    **_each(Endpoint("read", "gs", "bucket", "file"), "CloudDatastoreImportEntitiesOperator"),
    "S3ToGCSOperator": objects(under("read", "s3", "bucket", "prefix"), Endpoint("modify", "gs", "", "dest_gcs")),
    "GCSDeleteObjectsOperator": delete_objects("gs", "bucket_name", "objects"),
    "GCSToGCSOperator": gcs_to_gcs,
    "GCSToSFTPOperator": from_gcs,
    "GCSToGoogleDriveOperator": from_gcs,
    "GCSFileTransformOperator": transform_object,
    "GCSTimeSpanFileTransformOperator": objects(
        under("read", "gs", "source_bucket", "source_prefix"),
        under("modify", "gs", "destination_bucket", "destination_prefix"),
    ),
    "GCSSynchronizeBucketsOperator": objects(
        under("read", "gs", "source_bucket", "source_object"),
        under("modify", "gs", "destination_bucket", "destination_object"),
    ),
    "CloudDataTransferServiceS3ToGCSOperator": transfer_service(
        under("read", "s3", "s3_bucket", "s3_path"), under("modify", "gs", "gcs_bucket", "gcs_path")
    ),
    "CloudDataTransferServiceGCSToGCSOperator": transfer_service(
        under("read", "gs", "source_bucket", "source_path"),
        under("modify", "gs", "destination_bucket", "destination_path"),
    ),
    "CloudSQLExportInstanceOperator": lambda use: use.touch("body", use.get("body", "exportContext", "uri"), "replace"),
    "CloudSQLImportInstanceOperator": lambda use: use.touch("body", use.get("body", "importContext", "uri"), "read"),
    "CassandraToGCSOperator": numbered_files,
    "MongoToGCSOperator": numbered_files,
}  # fmt: skip

OPERATORS = _S3 | _GCS
