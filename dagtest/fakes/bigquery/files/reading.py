"""Rows from files, for load jobs and external tables."""

import gzip
import io
from collections.abc import Sequence
from typing import NamedTuple

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files import hive
from dagtest.fakes.bigquery.files.formats import format_named
from dagtest.fakes.bigquery.files.options import TYPED, BadRecord, File, FileOptions
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.objects import BucketStore, NotFoundError
from dagtest.model.tables import Column
from dagtest.repo.fixtures.records import MAX_FILE_BYTES
from dagtest.sql.googlesql import Unsupported
from dagtest.sql.googlesql.scope import Row

_GZIP_MAGIC = b"\x1f\x8b"
_MAX_LISTED_PROBLEMS = 5


class Read(NamedTuple):
    columns: Sequence[Column]
    """Those in the files, and then those in their paths."""
    rows: list[Row]
    """Each ends with its file's URI."""
    problems: list[str]


def fetch(gcs: BucketStore, options: FileOptions, has_schema: bool = False) -> list[File]:
    """Where the reader has its own schema, a dry run may take a file that nobody supplied to be empty."""
    format_named(options.format)  # No test data would help a format that cannot be read.
    patterns = [options.source_uris] if isinstance(options.source_uris, str) else options.source_uris
    return [_fetch(gcs, uri, has_schema) for pattern in patterns for uri in _expand(gcs, pattern)]


def unpacked(uri: str, data: bytes) -> File:
    if data.startswith(_GZIP_MAGIC):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise Unsupported(f"{uri} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return File(uri, data)


def detect_columns(files: Sequence[File], options: FileOptions) -> list[Column]:
    """BigQuery asks the last Avro or Parquet file by name, and any one text file."""
    reader = format_named(options.format)
    candidates = sorted((file for file in files if file.data), reverse=options.format in TYPED)
    columns = next(filter(None, (reader.detect(file.data, options) for file in candidates)), [])
    keys = hive.key_columns(files, options.hive_partitioning_options, ())
    return [*_without(columns, keys), *keys]


def read_files(files: Sequence[File], options: FileOptions, columns: Sequence[Column]) -> Read:
    reader, keys = format_named(options.format), hive.key_columns(files, options.hive_partitioning_options, columns)
    inside = _without(columns, keys)
    rows, problems = [], []
    for file in (file for file in files if file.data):
        tail = (*hive.key_cells(file, keys), file.uri)
        for line, record in reader.read(file.data, options, inside):
            if isinstance(record, BadRecord):
                problems.append(f"Error while reading data, error message: {record.problem}; line {line} of {file.uri}")
            else:
                rows.append(record + tail)
    if len(problems) > options.max_bad_records:
        counts = f"Rows: {len(rows) + len(problems)}; errors: {len(problems)}"
        details = tuple(problems[:_MAX_LISTED_PROBLEMS])
        raise BigQueryError(f"{problems[0]}. Too many errors, giving up. {counts}.", details=details)
    return Read([*inside, *keys], rows, problems)


def _without(columns: Sequence[Column], others: Sequence[Column]) -> list[Column]:
    return [column for column in columns if schemas.position(others, column.name) is None]


def _expand(gcs: BucketStore, pattern: str) -> list[str]:
    """A pattern that matches nothing stands for itself, so that it is named as missing."""
    if pattern.startswith(("https://", "s3://", "azure://")):
        raise Unsupported(f"reading {pattern}")
    if not pattern.startswith("gs://"):
        raise BigQueryError(f"Source URI must be a Google Cloud Storage location: {pattern}")
    prefix, star, suffix = pattern.partition("*")
    if "*" in suffix:
        raise BigQueryError(f"Using multiple asterisks in Google Cloud Storage source URI is not supported: {pattern}")
    uris = gcs.keys(prefix) if star else []
    return [uri for uri in uris if uri.removeprefix(prefix).endswith(suffix) and not uri.endswith("/")] or [pattern]


def _fetch(gcs: BucketStore, uri: str, may_be_empty: bool) -> File:
    try:
        return unpacked(uri, gcs.get(uri))
    except NotFoundError:
        if may_be_empty and gcs.stage.assume_empty(uri):
            return File(uri, b"")
        raise BigQueryError(f"Not found: URI {uri}", "notFound") from None
