"""Values from text, as strictly as each server reads them."""

import re
import uuid
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from dagtest.fakes.databases.errors import Fault, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT, Flavour
from dagtest.fakes.databases.values.documents import read_json, show_json
from dagtest.fakes.databases.values.intervals import read_interval
from dagtest.fakes.databases.values.moments import read_moment, read_time
from dagtest.fakes.databases.values.types import SqlType

_NUMBER = re.compile(r"\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?)\s*", re.ASCII)
_INTEGER = re.compile(r"\s*([+-]?\d+)\s*", re.ASCII)
_ARRAY_ITEM = re.compile(r'\s*(?:"((?:[^"\\]|\\.)*)"|([^,"{}\\]+?))\s*(?:,|$)', re.DOTALL)
_TRUE, _FALSE = ("t", "true", "y", "yes", "on", "1"), ("f", "false", "n", "no", "off", "0")


def read(text: str, target: SqlType, flavour: Flavour) -> Any:
    """The value is not yet fitted to the target's size."""
    reader = _READERS.get(target.kind)
    return reader(text, target, flavour) if reader else text


def leading_number(text: str, target: SqlType, warns: bool = True) -> Decimal:
    """In an expression, MySQL takes the number that a text starts with, or else 0."""
    match = (_INTEGER if target.kind == "int" else _NUMBER).match(text)
    number = Decimal(match[1]) if match else Decimal(0)
    if warns and text[match.end() if match else 0 :].strip():
        expected = {"int": "INTEGER", "float": "DOUBLE"}.get(target.kind, "DECIMAL")
        raise StrictModeError(Fault.TRUNCATED_OPERAND(expected, text), number)
    return number


def _number(text: str, target: SqlType, flavour: Flavour) -> Decimal:
    pattern = _INTEGER if target.kind == "int" and flavour is not MYSQL else _NUMBER
    if match := pattern.fullmatch(text):
        return Decimal(match[1])
    if flavour is MYSQL:
        fault = Fault.TRUNCATED if _NUMBER.match(text) or target.kind == "float" else Fault.BAD_VALUE
        raise fault("integer" if target.kind == "int" else target.name, text)
    if target.kind != "int" and text.strip().lower().lstrip("+-") in ("nan", "inf", "infinity"):
        if target.kind == "decimal":
            raise UnsupportedError(f"the numeric value {text}")
        return Decimal(text)
    raise Fault.BAD_VALUE(target.name, text)


def _boolean(text: str, target: SqlType, flavour: Flavour) -> bool:
    word = text.strip().lower()
    if word not in (*_TRUE, *_FALSE):
        raise Fault.BAD_VALUE("boolean", text)
    return word in _TRUE


def _bytes(text: str, target: SqlType, flavour: Flavour) -> bytes:
    if flavour is MYSQL or "\\" not in text:
        return text.encode(errors="surrogateescape")
    if re.fullmatch(r"\\x([0-9a-fA-F]{2})*", text):
        return bytes.fromhex(text[2:])
    raise UnsupportedError("the escape format of bytea")


def _json(text: str, target: SqlType, flavour: Flavour) -> str:
    if flavour is REDSHIFT:
        raise UnsupportedError("converting text to SUPER")
    value = read_json(text)
    return show_json(value, floats=flavour is MYSQL) if flavour is MYSQL or target.name == "jsonb" else text


def _uuid(text: str, target: SqlType, flavour: Flavour) -> str:
    try:
        return str(uuid.UUID(text))
    except ValueError:
        raise Fault.BAD_VALUE("uuid", text) from None


def _array(text: str, target: SqlType, flavour: Flavour) -> list[Any]:
    text = text.strip()
    if not (text.startswith("{") and text.endswith("}")):
        raise Fault.BAD_VALUE("array", text)
    items, position, inner = [], 0, text[1:-1].strip()
    while position < len(inner):
        match = _ARRAY_ITEM.match(inner, position)
        if match is None:
            raise UnsupportedError(f"the array '{text}'")
        item = match[2] or re.sub(r"\\(.)", r"\1", match[1])
        items.append(None if match[2] and item.upper() == "NULL" else read(item, target.item, flavour))
        position = match.end()
    return items


_READERS: dict[str, Callable[[str, SqlType, Flavour], Any]] = {
    "int": _number,
    "decimal": _number,
    "float": _number,
    "bool": _boolean,
    "bytes": _bytes,
    "date": read_moment,
    "timestamp": read_moment,
    "timestamptz": read_moment,
    "time": read_time,
    "interval": lambda text, target, flavour: read_interval(text),
    "json": _json,
    "uuid": _uuid,
    "array": _array,
}
