"""A real Postgres server. Clients reach it through a relay, which records what they do and supplies what is missing."""

from dagtest.fakes.databases.real.postgres.database import RealPostgres

__all__ = ["RealPostgres"]
