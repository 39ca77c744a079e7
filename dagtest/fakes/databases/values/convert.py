"""Converting a value for a cast, or for the column that will store it."""

import math
import re
from dataclasses import replace
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from dagtest.fakes.databases.errors import Fault, RefusedError, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT, Flavour
from dagtest.fakes.databases.values.collation import can_hold, codec_of
from dagtest.fakes.databases.values.documents import read_json, show_json
from dagtest.fakes.databases.values.fitting import fit, has_raw_bytes
from dagtest.fakes.databases.values.intervals import DAY, IntervalValue, time_of_day
from dagtest.fakes.databases.values.read import leading_number, read
from dagtest.fakes.databases.values.show import DOUBLE_DIGITS, SINGLE_DIGITS, bit_field, show
from dagtest.fakes.databases.values.types import MOMENTS, NUMBERS, SqlType


def store(flavour: Flavour, source: SqlType, target: SqlType, value: Any) -> Any:
    """What does not fit is an error."""
    if value is None:
        return None
    if flavour is MYSQL and target.labels and source.kind == "int":
        if not 0 < value <= len(target.labels):
            raise Fault.TRUNCATED("enum", value)
        return target.labels[value - 1]
    changed = _changed(value, source, target, flavour)
    if flavour is MYSQL and target.kind == "text":
        _check_mysql_text(changed, source, target)
    return fit(changed, target, flavour)


def _check_mysql_text(text: str, source: SqlType, target: SqlType) -> None:
    if not can_hold(target, text):
        raise Fault.BAD_VALUE("string", text.encode(errors="surrogateescape")[:20])
    if source.kind == "float" and target.size and len(text) > target.size:
        raise UnsupportedError(f"rounding {text} to fit a column of type {target}")


def cast(flavour: Flavour, source: SqlType, target: SqlType, value: Any) -> Any:
    """Text is cut to length, and MySQL makes the best of what it cannot read."""
    if target.kind in ("text", "bytes") and not target.labels:
        text = _changed(value, source, target, flavour)[: target.size]
        if isinstance(text, str) and has_raw_bytes(text):
            raise UnsupportedError("reading bytes that are not UTF-8 as text")
        return fit(text, target, flavour)
    if flavour is not MYSQL or target.kind == "json":
        return store(flavour, source, target, value)
    try:
        if target.kind in NUMBERS and source.kind in ("text", "bytes", "json") and not source.labels:
            return fit(_mysql_number(value, source, target), target, flavour)
        return store(flavour, source, target, value)
    except StrictModeError as error:
        raise StrictModeError(error, fit(error.fallback, target, flavour)) from None
    except RefusedError as error:
        if error.fault is Fault.OUT_OF_RANGE:
            raise UnsupportedError(f"a cast of {value} that overflows {target}") from None
        raise StrictModeError(error) from None


def _mysql_number(value: Any, source: SqlType, target: SqlType) -> int | Decimal:
    if source.kind == "json" and isinstance(scalar := read_json(value), int | Decimal):
        return scalar
    text = show(value, source, MYSQL)
    return leading_number(text.strip('"') if source.kind == "json" else text, target)


def _changed(value: Any, source: SqlType, target: SqlType, flavour: Flavour) -> Any:
    """The value in the target's kind, or as a Decimal or datetime that `fit` narrows."""
    if flavour is MYSQL and (changed := _changed_in_mysql(value, source, target)) is not None:
        return changed
    match source.kind, target.kind:
        case "text" | "unknown", _:
            return read(value, target, flavour)
        case _, "text":
            return _as_text(value, source, flavour)
        case "array", "array":
            return [item if item is None else _changed(item, source.item, target.item, flavour) for item in value]
        case "json", "json" if source.name != target.name:
            return show_json(read_json(value))
        case "float", "decimal":
            return _float_digits(value, source, flavour)
        case ("decimal" | "float", "bool") | ("bool", "decimal" | "float") if flavour is not MYSQL:
            raise Fault.NO_FUNCTION(f"to cast {source.name} to {target.name}")
        case "time", "interval":
            return IntervalValue(micros=value)
        case "interval", "time":
            return value.micros % DAY
        case old, new if old == new or {old, new} <= {*NUMBERS, "bool"}:
            return value
        case old, new if old in MOMENTS and new in (*MOMENTS, "time"):
            moment = datetime.combine(value, time()) if old == "date" else value
            return time_of_day(moment) if new == "time" else moment
        case "json", "int" | "decimal" | "float" | "bool" if isinstance(scalar := read_json(value), int | Decimal):
            return scalar
    raise UnsupportedError(f"converting {source.name} to {target.name}")


def _changed_in_mysql(value: Any, source: SqlType, target: SqlType) -> Any:
    """The conversions that only MySQL has; None for any other."""
    match source.kind, target.kind:
        case "text" | "bytes", "int" if target.name == "bit":
            return int.from_bytes(value.encode() if source.kind == "text" else value, "big")
        case "int", "text" | "bytes" if source.name == "bit":
            return _changed(bit_field(value, source), replace(source, kind="bytes"), target, MYSQL)
        case "text", "int" | "decimal" | "float" if source.labels:
            return source.labels.index(value) + 1
        case "text", "bytes":
            return value.encode(codec_of(source), "surrogateescape")
        case "bytes", "text":
            return value.decode(errors="surrogateescape")
        case "date" | "timestamp" | "time", "int" | "decimal" | "float":
            moment = fit(value, replace(source, scale=0), MYSQL) if target.kind == "int" else value
            return Decimal(re.sub(r"\b[-: ]", "", show(moment, source, MYSQL)))
        case "json", "date" | "timestamp" | "time":
            raise UnsupportedError("converting JSON to a date or a time; unquote it first")
        case "bytes", "json":
            raise UnsupportedError("converting a binary string to JSON")
        case ("int", "date" | "timestamp") | ("bytes", _) | (_, "bytes") if source.kind != target.kind:
            return read(_as_text(value, source, MYSQL), target, MYSQL)
    return None


def _as_text(value: Any, source: SqlType, flavour: Flavour) -> str:
    if source.kind == "bool" and flavour is REDSHIFT:
        raise UnsupportedError("turning a boolean into text, which Redshift may refuse; use CASE")
    if source.kind == "bool" and flavour is not MYSQL:
        return "true" if value else "false"
    if source.item.kind == "decimal" and source.item.scale is None:
        raise UnsupportedError("turning a NUMERIC of no fixed scale into text; round it first")
    return show(value, source, flavour)


def _float_digits(value: float, source: SqlType, flavour: Flavour) -> Decimal:
    if not math.isfinite(value):
        raise UnsupportedError(f"the numeric value {value}")
    digits = SINGLE_DIGITS if source.size == 32 else DOUBLE_DIGITS
    return Decimal(repr(value) if flavour is MYSQL else f"{value:.{digits}g}")
