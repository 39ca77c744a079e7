"""The SQL functions. Importing a module registers its own; a function that none registers is unsupported."""

from dagtest.fakes.databases.functions import (
    aggregates,
    arrays,
    catalog,
    conditional,
    documents,
    formats,
    mysql_dates,
    mysql_json,
    numbers,
    patterns,
    postgres_dates,
    syntax,
    system,
    text,
    windows,
)

__all__ = [
    "aggregates", "arrays", "catalog", "conditional",
    "documents", "formats", "mysql_dates", "mysql_json", "numbers", "patterns",
    "postgres_dates", "syntax", "system", "text", "windows",
]  # fmt: skip
