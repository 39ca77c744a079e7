"""MySQL, Postgres and Redshift: a built-in engine with three dialects, and throwaway real servers."""

from dagtest.fakes.databases.errors import QueryError

__all__ = ["QueryError"]
