"""The names that BigQuery, GCS and S3 accept."""

import re

_PROJECT = re.compile(r"[^a-z0-9-]")
_DATASET = re.compile(r"\W", re.ASCII)
_BUCKETS = {
    "gs": (re.compile(r"[^a-z0-9._-]"), "lower-case letters, digits and .-_"),
    # S3 takes capitals and underscores in the names of its oldest buckets.
    "s3": (re.compile(r"[^A-Za-z0-9._-]"), "letters, digits and .-_"),
}


def why_illegal(uri: str) -> str | None:
    """Say which project, dataset or bucket of a URI holds a character that its service refuses."""
    scheme, _, rest = uri.partition("://")
    if scheme in _BUCKETS and not rest.startswith("arn:"):
        bucket, (illegal, allowed) = rest.partition("/")[0], _BUCKETS[scheme]
        return f"{bucket!r} is not a legal bucket name: it may hold only {allowed}" if illegal.search(bucket) else None
    parts = rest.split(".")
    # A longer name has a domain before its project, or is in an Iceberg catalog.
    if scheme != "bigquery" or len(parts) not in (2, 3) or "INFORMATION_SCHEMA" in rest.upper() or ":" in rest:
        return None
    if len(parts) == 3 and _PROJECT.search(parts[0]):
        return f"{parts[0]!r} is not a legal project id: it may hold only lower-case letters, digits and hyphens"
    if _DATASET.search(parts[-2]):
        return f"{parts[-2]!r} is not a legal dataset name: it may hold only letters, digits and underscores"
    return None


def why_unreadable(uri: str) -> str | None:
    """Say why BigQuery would refuse a URI as the source of a load or of an external table."""
    if uri.startswith("gs://") and uri.count("*") > 1:
        return f"{uri} has more than one wildcard, and BigQuery takes one asterisk in a URI"
    return None
