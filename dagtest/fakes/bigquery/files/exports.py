"""Writing a table to GCS."""

import gzip

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files.formats import format_named
from dagtest.fakes.bigquery.files.options import PARQUET, FileOptions
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.fakes.objects import BucketStore, NoBucketError

_FIRST_NUMBER = "0" * 12


def first_file(uri: str) -> str:
    return uri.replace("*", _FIRST_NUMBER)


def export(gcs: BucketStore, table: WarehouseTable, uri: str, name: str, options: FileOptions) -> None:
    """All rows go in one file of the named format, which takes the first number of a wildcard."""
    bucket, _, key = uri.removeprefix("gs://").partition("/")
    if not uri.startswith("gs://") or not key or "*" in bucket or key.count("*") > 1:
        raise BigQueryError(
            f"Invalid extract destination URI '{uri}'. Must be a valid Google Cloud Storage path and filename/pattern."
        )
    writer, compression = format_named(name), options.compression.upper() or "NONE"
    if compression not in ("NONE", *writer.COMPRESSIONS):
        raise BigQueryError(f"Compression type {compression} is not supported for the format {name}.")
    data = writer.write(table, options)
    if compression == "GZIP" and name != PARQUET:
        data = gzip.compress(data, mtime=0)
    try:
        with gcs.lock:
            gcs.write(bucket, first_file(key), data, None, {})
    except NoBucketError:
        raise BigQueryError(f"Not found: URI {uri}", "notFound") from None
