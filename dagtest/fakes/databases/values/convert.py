"""Converting a value for a cast, or for the column that will store it."""

import math
from datetime import datetime, time, timedelta
from decimal import ROUND_DOWN, Decimal
from typing import Any

from dagtest.fakes.databases.errors import Fault, SqlError, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT, Flavour
from dagtest.fakes.databases.values.collation import folded
from dagtest.fakes.databases.values.documents import read_json, show_json
from dagtest.fakes.databases.values.intervals import DAY, Interval, time_of_day
from dagtest.fakes.databases.values.read import leading_number, read
from dagtest.fakes.databases.values.show import rounded, show, single
from dagtest.fakes.databases.values.types import MAX_DIGITS, MAX_SCALE, MOMENTS, NUMBERS, SqlType

_MYSQL_TIMESTAMPS = datetime(1970, 1, 1, 0, 0, 1), datetime(2038, 1, 19, 3, 14, 8)


def store(flavour: Flavour, source: SqlType, target: SqlType, value: Any) -> Any:
    """What does not fit is an error."""
    if value is None:
        return None
    if flavour is MYSQL and target.labels and source.kind == "int":
        raise UnsupportedError("storing a number in an ENUM column")
    return fit(_changed(value, source, target, flavour), target, flavour)


def cast(flavour: Flavour, source: SqlType, target: SqlType, value: Any) -> Any:
    """Text is cut to length, and MySQL makes the best of what it cannot read."""
    if target.kind in ("text", "bytes") and not target.labels:
        return fit(_changed(value, source, target, flavour)[: target.size], target, flavour)
    if flavour is not MYSQL or target.kind == "json":
        return store(flavour, source, target, value)
    try:
        if target.kind in NUMBERS and source.kind in ("text", "json") and not source.labels:
            value = leading_number(value.strip('"') if source.kind == "json" else value, target)
            return fit(value, target, flavour)
        return store(flavour, source, target, value)
    except StrictModeError as error:
        raise StrictModeError(error, fit(error.fallback, target, flavour)) from None
    except SqlError as error:
        if error.fault is Fault.OUT_OF_RANGE:
            raise UnsupportedError(f"a cast of {value} that overflows {target}") from None
        raise error if isinstance(error, UnsupportedError) else StrictModeError(error) from None


def _changed(value: Any, source: SqlType, target: SqlType, flavour: Flavour) -> Any:
    """The value in the target's kind, or as a Decimal or datetime that `fit` narrows."""
    old, new = source.kind, target.kind
    if target.name == "bit" and old in ("text", "bytes"):
        return int.from_bytes(value.encode() if old == "text" else value, "big")
    if source.labels and new in NUMBERS and flavour is MYSQL:
        return source.labels.index(value) + 1
    if old in ("text", "unknown"):
        return read(value, target, flavour)
    if new == "text" or (new == "bytes" and old != "bytes" and flavour is MYSQL):
        return read(_as_text(value, source, flavour), target, flavour)
    if old == new == "array":
        return [item if item is None else _changed(item, source.item, target.item, flavour) for item in value]
    if old == new == "json":
        return value if source.name == target.name else show_json(read_json(value))
    if old == "float" and new == "decimal":
        return _float_digits(value, source, flavour)
    if old == new or (old in (*NUMBERS, "bool") and new in (*NUMBERS, "bool")):
        return value
    if old in MOMENTS and new in (*MOMENTS, "time"):
        moment = datetime.combine(value, time()) if old == "date" else value
        return time_of_day(moment) if new == "time" else moment
    if (old, new) == ("time", "interval"):
        return Interval(micros=value)
    if (old, new) == ("interval", "time"):
        return value.micros % DAY
    if old == "json" and new in (*NUMBERS, "bool") and isinstance(scalar := read_json(value), int | Decimal):
        return scalar
    if flavour is MYSQL and old in MOMENTS and new in NUMBERS:
        return Decimal(show(value, source, flavour).translate({ord(mark): None for mark in "-: "}))
    if flavour is MYSQL and ((old == "int" and new in MOMENTS) or old == "bytes"):
        return read(show(value, source, flavour), target, flavour)
    raise UnsupportedError(f"converting {source.name} to {target.name}")


def _as_text(value: Any, source: SqlType, flavour: Flavour) -> str:
    if source.kind == "bool" and flavour is not MYSQL:
        return "true" if value else "false"
    if source.item.kind == "decimal" and source.item.scale is None:
        raise UnsupportedError("turning a NUMERIC of no fixed scale into text; round it first")
    return show(value, source, flavour)


def _float_digits(value: float, source: SqlType, flavour: Flavour) -> Decimal:
    if not math.isfinite(value):
        raise UnsupportedError(f"the numeric value {value}")
    return Decimal(repr(value) if flavour is MYSQL else f"{value:.{6 if source.size == 32 else 15}g}")


def fit(value: Any, target: SqlType, flavour: Flavour) -> Any:
    """Round a value to its type, and check its range or length."""
    match target.kind:
        case "bool":
            return bool(value)
        case "int":
            return _fit_integer(value, target)
        case "decimal":
            return _fit_decimal(Decimal(value), target)
        case "float":
            value = float(value) if target.scale is None else round(float(value), target.scale)
            return single(value) if target.size == 32 else value
        case "text":
            return _fit_label(value, target, flavour) if target.labels else _fit_text(value, target, flavour)
        case "bytes" if target.size:
            if len(value) > target.size:
                raise Fault.TOO_LONG(target)
            return value.ljust(target.size, b"\0") if target.name == "binary" else value
        case "date":
            return value.date() if isinstance(value, datetime) else value
        case "timestamp" | "timestamptz":
            return _fit_moment(value, target)
        case "time":
            return _round_micros(value, target.scale)
        case "array":
            return [item if item is None else fit(item, target.item, flavour) for item in value]
    return value


def _fit_integer(value: int | float | Decimal, target: SqlType) -> int:
    if isinstance(value, float) and not math.isfinite(value):
        raise Fault.OUT_OF_RANGE(target)
    whole = int(rounded(value, 0)) if isinstance(value, Decimal) else round(value)
    if target.name == "year" and not 1901 <= whole <= 2155:
        raise UnsupportedError(f"storing {whole} as a YEAR")
    span = 1 << (target.size or 64)
    if not (0 <= whole < span if target.unsigned else -span <= whole * 2 < span):
        raise Fault.OUT_OF_RANGE(target)
    return whole


def _fit_decimal(value: Decimal, target: SqlType) -> Decimal:
    if value and target.size and value.adjusted() >= target.size - target.stored:
        raise Fault.OUT_OF_RANGE(target)
    if value.adjusted() >= MAX_DIGITS - target.stored:
        raise UnsupportedError(f"numbers of more than {MAX_DIGITS - target.stored} digits before the point here")
    if target.scale is None and target.stored == MAX_SCALE and value and not rounded(value, MAX_SCALE, ROUND_DOWN):
        raise UnsupportedError(f"numbers that need more than {MAX_SCALE} digits after the point")
    value = rounded(value, target.stored)
    if (value and target.size and value.adjusted() >= target.size - target.stored) or (target.unsigned and value < 0):
        raise Fault.OUT_OF_RANGE(target)
    return value


def _fit_text(value: str, target: SqlType, flavour: Flavour) -> str:
    if target.padded:
        value = value.rstrip(" ")
    if not value.isascii() and any("\udc80" <= letter <= "\udcff" for letter in value):
        raise Fault.BAD_VALUE("string", value.encode(errors="surrogateescape")[:20])
    if target.size is None:
        return value
    bare = value.rstrip(" ")
    in_bytes = flavour is REDSHIFT or target.name.endswith("text")
    if len(bare.encode() if in_bytes else bare) > target.size:
        raise Fault.TOO_LONG(target)
    return value[: target.size]


def _fit_label(value: str, target: SqlType, flavour: Flavour) -> str:
    for label in target.labels:
        if label == value or (flavour is MYSQL and folded(label) == folded(value.rstrip(" "))):
            return label
    raise Fault.TRUNCATED("enum", value)


def _fit_moment(value: datetime, target: SqlType) -> datetime:
    if value.microsecond:
        value += timedelta(microseconds=_round_micros(value.microsecond, target.scale) - value.microsecond)
    if target.name == "timestamp" and not _MYSQL_TIMESTAMPS[0] <= value < _MYSQL_TIMESTAMPS[1]:
        raise Fault.DATE_RANGE("datetime", value)
    return value


def _round_micros(micros: int, digits: int | None) -> int:
    return micros if digits is None else int(rounded(Decimal(micros), digits - 6))
