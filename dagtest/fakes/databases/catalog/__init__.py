"""information_schema, and the part of pg_catalog that drivers and SQLAlchemy read, built when they are asked for."""

from dagtest.fakes.databases.catalog import information_schema, pg_catalog
from dagtest.fakes.databases.catalog.listing import system_table

__all__ = ["information_schema", "pg_catalog", "system_table"]
