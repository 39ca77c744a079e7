"""Between the engine's values and the plain Python ones of fixtures and tests."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, time, timedelta, timezone
from typing import Any

from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.fitting import fit
from dagtest.fakes.databases.values.intervals import DAY, DAYS_A_MONTH, time_of_day
from dagtest.fakes.databases.values.read import read
from dagtest.fakes.databases.values.show import show, shown_decimal
from dagtest.fakes.databases.values.typenames import type_named
from dagtest.fakes.databases.values.types import SqlType
from dagtest.model.tables import Column

_COLUMN_TYPES = {
    "bool": "BOOLEAN", "int": "INTEGER", "decimal": "BIGNUMERIC", "float": "FLOAT", "bytes": "BYTES", "date": "DATE",
    "timestamp": "DATETIME", "timestamptz": "TIMESTAMP", "time": "TIME", "json": "JSON",
}  # fmt: skip
_DECLARED = {
    "STRING": ("longtext", "text", "varchar(max)"),
    "INTEGER": ("bigint",) * 3,
    "FLOAT": ("double precision",) * 3,
    "NUMERIC": ("decimal(38,9)", "numeric", "numeric(38,9)"),
    "BIGNUMERIC": ("decimal(38,9)", "numeric", "numeric(38,9)"),
    "BOOLEAN": ("boolean",) * 3,
    "BYTES": ("longblob", "bytea", "varbyte"),
    "DATE": ("date",) * 3,
    "TIME": ("time(6)",) * 3,
    "DATETIME": ("datetime(6)", "timestamp", "timestamp"),
    "TIMESTAMP": ("datetime(6)", "timestamptz", "timestamptz"),
    "JSON": ("json", "jsonb", "super"),
}
"""The type that a fixture's column gets in MySQL, Postgres and Redshift."""
_NUMERIC_SCALE = 9


def to_column(name: str, type_: SqlType, required: bool = False) -> Column:
    named = _COLUMN_TYPES.get(type_.item.kind, "STRING")
    if named == "BIGNUMERIC" and type_.item.stored <= _NUMERIC_SCALE:
        named = "NUMERIC"
    if type_.element:
        return Column(name, named, "REPEATED")
    return Column(name, named, "REQUIRED" if required else "NULLABLE")


def optional(columns: Iterable[Column]) -> list[Column]:
    """For rows that a default or a counter may complete."""
    return [Column(own.name, own.type, fields=own.fields) if own.mode == "REQUIRED" else own for own in columns]


def type_of_column(column: Column, flavour: Flavour) -> SqlType:
    nested = column.type == "RECORD" or (column.mode == "REPEATED" and flavour is not POSTGRES)
    spellings = _DECLARED.get("JSON" if nested else column.type, _DECLARED["STRING"])
    type_ = type_named(spellings[(MYSQL, POSTGRES, REDSHIFT).index(flavour)], flavour)
    if type_.kind in ("timestamp", "time"):
        type_ = replace(type_, scale=None)
    return t.array(type_) if column.mode == "REPEATED" and not nested else type_


def from_plain(value: Any, type_: SqlType, flavour: Flavour) -> Any:
    if value is None:
        return None
    if type_.kind == "json":
        value = json.dumps(value, default=str, ensure_ascii=False)
        return value if flavour is REDSHIFT else read(value, type_, flavour)
    if isinstance(value, list):
        return [from_plain(item, type_.item, flavour) for item in value]
    if isinstance(value, str):
        value = read(value, type_, flavour)
    elif isinstance(value, time):
        value = time_of_day(datetime.combine(datetime.min, value))
    elif isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(timezone.utc).replace(tzinfo=None)
    return fit(value, type_, flavour)


def to_plain(value: Any, type_: SqlType, flavour: Flavour) -> Any:
    if value is None:
        return None
    match type_.kind:
        case "bool" if flavour is MYSQL:
            return int(value)
        case "decimal":
            return shown_decimal(value, type_)
        case "float":
            return float(show(value, type_, flavour)) if type_.size == 32 else value
        case "timestamptz":
            return value.replace(tzinfo=timezone.utc)
        case "time":
            span = timedelta(microseconds=value)
            return (datetime.min + span).time() if 0 <= value < DAY else span
        case "interval":
            return timedelta(days=value.months * DAYS_A_MONTH + value.days, microseconds=value.micros)
        case "json":
            return json.loads(value)
        case "array":
            return [to_plain(item, type_.item, flavour) for item in value]
    return value
