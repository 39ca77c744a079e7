"""How the installed providers behave, where their versions differ."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any


def exported_key(operator: Any) -> Any:
    """The key that SqlToS3Operator writes. Since version 9.13 of the provider, it ends in the format's own suffix."""
    if not (strip_suffixes := getattr(operator, "_strip_suffixes", None)):
        return operator.s3_key
    is_gzip = operator.df_kwargs.get("compression") == "gzip"
    return f"{strip_suffixes(operator.s3_key)}.{operator.file_format.name.lower()}" + (".gz" if is_gzip else "")


def uses_psycopg3() -> bool:
    """Whether PostgresHook connects with psycopg 3, which it prefers where SQLAlchemy 2 is installed too."""
    if not find_spec("psycopg") or not find_spec("airflow.providers.postgres"):
        return False
    return getattr(import_module("airflow.providers.postgres.hooks.postgres"), "USE_PSYCOPG3", False)
