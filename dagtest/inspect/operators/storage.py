"""Operators that move objects in S3 and GCS."""

from collections.abc import Callable

from dagtest.inspect.operators.usage import Usage, object_uri
from dagtest.inspect.values import as_list
from dagtest.model.tables import Mode

Place = tuple[Mode, str, str, str]
"""What is done, the scheme, and the fields that hold the bucket and the keys."""


def objects(*places: Place) -> Callable[[Usage], None]:
    def describe(use: Usage) -> None:
        for mode, scheme, bucket, keys in places:
            if scheme == "s3" and bucket and str(name := use.get(bucket)).startswith("s3://"):
                use.refuse(bucket, f"{name!r} is a URL, and {bucket} takes a bucket's name")
            for key in as_list(use.get(keys)):
                # Many tasks may fill one folder.
                is_folder = isinstance(key, str) and key.endswith("/")
                uri = object_uri(scheme, use.get(bucket), key)
                use.touch(keys, uri, "modify" if is_folder and mode == "replace" else mode)

    return describe


def gcs_to_gcs(use: Usage) -> None:
    """The destination may be a prefix, so it is only known to be written."""
    bucket = "destination_bucket" if use.get("destination_bucket") else "source_bucket"
    target = "destination_object" if use.get("destination_object") else "source_object"
    objects(("read", "gs", "source_bucket", "source_object"), ("modify", "gs", bucket, target))(use)


OPERATORS: dict[str, Callable[[Usage], None]] = {
    "S3CreateObjectOperator": objects(("replace", "s3", "s3_bucket", "s3_key")),
    "S3DeleteObjectsOperator": objects(("drop", "s3", "bucket", "keys")),
    "S3CopyObjectOperator": objects(
        ("read", "s3", "source_bucket_name", "source_bucket_key"),
        ("replace", "s3", "dest_bucket_name", "dest_bucket_key"),
    ),
    "S3FileTransformOperator": objects(("read", "s3", "", "source_s3_key"), ("replace", "s3", "", "dest_s3_key")),
    "S3ToSqlOperator": objects(("read", "s3", "s3_bucket", "s3_key")),
    "LocalFilesystemToS3Operator": objects(("replace", "s3", "dest_bucket", "dest_key")),
    "HttpToS3Operator": objects(("replace", "s3", "s3_bucket", "s3_key")),
    "SFTPToS3Operator": objects(("replace", "s3", "s3_bucket", "s3_key")),
    "GCSToS3Operator": objects(("modify", "s3", "", "dest_s3_key")),
    "S3ToGCSOperator": objects(("modify", "gs", "", "dest_gcs")),
    "LocalFilesystemToGCSOperator": objects(("replace", "gs", "bucket", "dst")),
    "GCSToLocalFilesystemOperator": objects(("read", "gs", "bucket", "object_name")),
    "GCSDeleteObjectsOperator": objects(("drop", "gs", "bucket_name", "objects")),
    "GCSToGCSOperator": gcs_to_gcs,
}
