"""Values as text."""

import math
import re
import struct
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT, Flavour
from dagtest.fakes.databases.values.intervals import show_clock, show_interval, time_of_day
from dagtest.fakes.databases.values.types import MAX_SCALE, VECTOR, SqlType

EXACT = Context(prec=120, rounding=ROUND_HALF_UP)


def rounded(value: Decimal, digits: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    result = value.quantize(Decimal(1).scaleb(-digits), rounding, EXACT)
    return result if result else result.copy_abs()


def single(value: float) -> float:
    """The nearest 32-bit float."""
    return struct.unpack("f", struct.pack("f", value))[0]


def show(value: Any, type_: SqlType, flavour: Flavour) -> str:
    """A value that is not null, as the server sends it to a client."""
    match type_.kind:
        case "bool":
            return ("01" if flavour is MYSQL else "ft")[value]
        case "decimal":
            return f"{shown_decimal(value, type_):f}"
        case "float":
            return _show_float(value, type_, flavour)
        case "text" if type_.padded and type_.size and flavour is not MYSQL:
            return value.ljust(type_.size)
        case "bytes":
            return value.decode(errors="replace") if flavour is MYSQL else "\\x" + value.hex()
        case "timestamp" | "timestamptz":
            clock = _show_time(time_of_day(value), type_, flavour)
            return f"{value.date()} {clock}{'+00' * (type_.kind == 'timestamptz')}"
        case "time":
            return _show_time(value, type_, flavour)
        case "interval":
            return show_interval(value)
        case "array" if type_ == VECTOR:
            return " ".join(map(str, value))
        case "array":
            items = ("NULL" if item is None else _array_item(show(item, type_.item, flavour)) for item in value)
            return "{" + ",".join(items) + "}"
    return str(value)


def shown_row(row: Sequence[Any], types: Sequence[SqlType], flavour: Flavour) -> list[str | None]:
    return [None if value is None else show(value, type_, flavour) for value, type_ in zip(row, types, strict=True)]


def shown_decimal(value: Decimal, type_: SqlType) -> Decimal:
    if type_.scale is None and type_.stored == MAX_SCALE:
        return Decimal(f"{value.normalize(EXACT):f}")
    return rounded(value, type_.stored if type_.scale is None else type_.scale)


def _show_time(micros: int, type_: SqlType, flavour: Flavour) -> str:
    if flavour is not MYSQL:
        return show_clock(micros, None)
    return show_clock(micros, 6 * bool(micros % 1_000_000) if type_.scale is None else type_.scale)


def _show_float(value: float, type_: SqlType, flavour: Flavour) -> str:
    if not math.isfinite(value):
        return str(Decimal(value))
    if type_.scale is not None:
        return f"{value:.{type_.scale}f}"
    text = f"{value:.15g}" if flavour is REDSHIFT else repr(value)
    if type_.size == 32:
        candidates = (f"{value:.{digits}g}" for digits in range(6, 10))
        text = next(short for short in candidates if flavour is MYSQL or single(float(short)) == value)
    number = Decimal(text).normalize(EXACT)
    if flavour is MYSQL:
        return f"{number:f}" if -15 <= number.adjusted() < 15 else f"{number:e}".replace("+", "")
    if -4 <= number.adjusted() < (6 if type_.size == 32 else 15):
        return f"{number:f}"
    return re.sub(r"(e[+-])(\d)$", r"\g<1>0\2", f"{number:e}")


def _array_item(text: str) -> str:
    if text and text.upper() != "NULL" and not re.search(r'[\s{},"\\]', text):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
