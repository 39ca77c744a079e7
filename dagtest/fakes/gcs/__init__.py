"""Google Cloud Storage."""

from dagtest.fakes.objects import ObjectStore


class Gcs(ObjectStore):
    scheme, folder = "gs", "gcs"
