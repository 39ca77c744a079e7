"""Columns whose values are in the files' paths, as in `day=2024-01-31/`."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files import autodetect
from dagtest.fakes.bigquery.files.options import File, HiveOptions
from dagtest.fakes.bigquery.storage import parsing, schemas
from dagtest.model.tables import Column
from dagtest.sql.googlesql.scope import Row

_KEY = re.compile(r"([^/=]+)=([^/]*)/")
_TYPED_KEY = re.compile(r"\{(\w+):(\w+)\}")
_NULL = "__HIVE_DEFAULT_PARTITION__"
_DETECTED = ("INTEGER", "DATE", "TIMESTAMP")


def key_columns(files: Sequence[File], hive: HiveOptions | None, known: Sequence[Column]) -> list[Column]:
    """A key has the type that a schema or the prefix gives it, or else one that fits its values."""
    if not hive or not files:
        return []
    typed = {column.name.lower(): column for column in (*known, *stated_keys(hive))}
    start = len(hive.source_uri_prefix.partition("{")[0])
    paths = [_values(file.uri[start:]) for file in files]
    return [typed.get(name.lower()) or _detected(name, paths, hive) for name in paths[0]]


def stated_keys(hive: HiveOptions) -> list[Column]:
    in_prefix = [{"name": name, "type": kind} for name, kind in _TYPED_KEY.findall(hive.source_uri_prefix)]
    return list(schemas.to_columns([*schemas.accept_fields({"fields": in_prefix}), *hive.declared]))


def key_cells(file: File, keys: Sequence[Column]) -> Row:
    try:
        return parsing.from_object(_values(file.uri), keys, ignore_unknown=True)
    except ValueError as error:
        raise BigQueryError(f"Error while reading {file.uri}: {error}") from None


def _values(path: str) -> dict[str, str | None]:
    return {name: None if value == _NULL else unquote(value) for name, value in _KEY.findall(path)}


def _detected(name: str, paths: Sequence[dict[str, str | None]], hive: HiveOptions) -> Column:
    kind = autodetect.text_type(value for path in paths if (value := path.get(name)))
    return Column(name, kind if kind in _DETECTED and hive.mode != "STRINGS" else "STRING")
