"""Between the server's text and the plain Python values of fixtures and tests."""

import json
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from dagtest.fakes.databases.errors import SqlError
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.link import Message, literal, rows_in
from dagtest.fakes.databases.values.oids import TYPE_OIDS, TYPES_BY_OID
from dagtest.fakes.databases.values.plain import from_plain, to_plain
from dagtest.fakes.databases.wire.stream import MessageBody

_READERS: dict[str, Callable[[str], Any]] = {
    "int2": int, "int4": int, "int8": int, "float4": float, "float8": float, "numeric": Decimal,
    "json": json.loads, "jsonb": json.loads, "text": str, "varchar": str, "bpchar": str.rstrip,
}  # fmt: skip
_READERS_BY_OID = {TYPE_OIDS[name]: reader for name, reader in _READERS.items()}


def dicts_in(answers: Sequence[Message]) -> list[dict[str, Any]]:
    body = MessageBody(next((data for kind, data in answers if kind == b"T"), bytes(2)))
    columns = [(body.text(), body.unpack("!6xI8x")[0]) for _ in range(body.unpack("!H")[0])]
    return [
        {name: None if text is None else _plain(text, oid) for (name, oid), text in zip(columns, row, strict=True)}
        for row in rows_in(answers)
    ]


def _plain(text: str, oid: int) -> Any:
    """What Python has no type for, such as a range or the date `infinity`, stays text."""
    if reader := _READERS_BY_OID.get(oid):
        return reader(text)
    if type_ := TYPES_BY_OID.get(oid):
        try:
            return to_plain(from_plain(text, type_, POSTGRES), type_, POSTGRES)
        except SqlError:
            return text
    return text


def to_literal(value: Any, is_json: bool) -> str:
    if value is None:
        return "NULL"
    return literal(json.dumps(value, default=str, ensure_ascii=False) if is_json else _text(value))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "{" + ",".join(map(_array_item, value)) + "}"
    if isinstance(value, dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def _array_item(value: Any) -> str:
    return "NULL" if value is None else '"{}"'.format(_text(value).replace("\\", "\\\\").replace('"', '\\"'))
