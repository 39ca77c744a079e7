"""Table schemas, and what tasks do to tables and objects."""

from __future__ import annotations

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
