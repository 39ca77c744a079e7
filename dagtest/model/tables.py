"""Table schemas, and what tasks do to tables and objects."""

from __future__ import annotations

import re
from typing import Literal

from msgspec import Struct

from dagtest.model.findings import Location

Service = Literal["bigquery", "gcs", "s3", "mysql", "postgres", "redshift"]

Mode = Literal["read", "create", "replace", "append", "modify", "drop"]
"""`create` leaves an existing table alone; `modify` is UPDATE, DELETE, MERGE, an upsert or ALTER."""

GLOBAL_SCHEMES = ("bigquery://", "s3://", "gs://")
"""These names are the same everywhere. A database table's is so only on a known server."""


class Column(Struct, frozen=True, omit_defaults=True):
    """A column, in the shape of `bq show --schema`. Types are BigQuery's names for every service."""

    name: str
    type: str
    mode: Literal["NULLABLE", "REQUIRED", "REPEATED"] = "NULLABLE"
    fields: tuple[Column, ...] = ()


class Access(Struct, frozen=True, omit_defaults=True):
    """One read or write of `bigquery://p.d.t`, `mysql://db.t`, `redshift://schema.t`, `s3://b/k`, `gs://b/k`, ..."""

    uri: str
    mode: Mode
    location: Location | None = None
    server: str | None = None
    """Tells two databases of one kind apart, where that is known."""
    partition: str | None = None
    metadata_only: bool = False
    """A read that takes no rows and no content: a view's definition, LIKE, a sensor or a listing."""
    keeps_schema: bool = False
    """A `replace` that leaves an existing table its columns, as WRITE_TRUNCATE_DATA does."""


def may_be_same_object(one: str, other: str) -> bool:
    """Each may hold a `*` for any text. Where both do, their fixed starts and ends must agree."""
    if "*" not in one or "*" not in other:
        name, pattern = (one, other) if "*" in other else (other, one)
        return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name, re.DOTALL) is not None
    starts = sorted((uri.partition("*")[0] for uri in (one, other)), key=len)
    ends = sorted((uri.rpartition("*")[2] for uri in (one, other)), key=len)
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])
