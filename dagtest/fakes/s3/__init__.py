"""Amazon S3."""

from dagtest.fakes.objects import ObjectStore


class S3(ObjectStore):
    scheme = folder = "s3"
