"""Fake MySQL, Postgres and Redshift: one engine under three dialects."""

from dagtest.fakes.databases.errors import QueryError
from dagtest.fakes.databases.fake import MySql, Postgres, Redshift

__all__ = ["MySql", "Postgres", "QueryError", "Redshift"]
