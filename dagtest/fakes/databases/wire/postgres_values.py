"""Values in the Postgres protocol's text and binary formats."""

import struct
import uuid
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, Flavour
from dagtest.fakes.databases.translate.terms import Term, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.convert import store
from dagtest.fakes.databases.values.intervals import IntervalValue, micros_of
from dagtest.fakes.databases.values.oids import TYPE_OIDS, TYPES_BY_OID, type_oid
from dagtest.fakes.databases.values.show import show, shown_decimal
from dagtest.fakes.databases.values.types import SqlType
from dagtest.fakes.databases.wire.postgres_messages import read_value, with_length
from dagtest.fakes.databases.wire.stream import MessageBody

_EPOCH = datetime(2000, 1, 1)
_NEGATIVE = 0x4000
_JSONB_VERSION = b"\1"
_PACKED = {"bool": "?", "int2": "h", "int4": "i", "int8": "q", "float4": "f", "float8": "d", "time": "q"}
_FORMATS = {TYPE_OIDS[name]: "!" + code for name, code in _PACKED.items()}


def encode(value: Any, type_: SqlType, binary: bool, flavour: Flavour) -> bytes:
    if not binary:
        return show(value, type_, flavour).encode()
    if packing := _FORMATS.get(type_oid(type_)):
        return struct.pack(packing, value)
    match type_.kind:
        case "bytes":
            return value
        case "date":
            return struct.pack("!i", (value - _EPOCH.date()).days)
        case "timestamp" | "timestamptz":
            return struct.pack("!q", micros_of(value - _EPOCH))
        case "interval":
            return struct.pack("!qii", value.micros, value.days, value.months)
        case "uuid":
            return uuid.UUID(value).bytes
        case "decimal":
            return _encode_numeric(shown_decimal(value, type_))
        case "array":
            items = b"".join(
                with_length(item if item is None else encode(item, type_.item, True, flavour)) for item in value
            )
            return struct.pack("!5i", 1, None in value, type_oid(type_.item), len(value), 1) + items
    text = show(value, type_, flavour).encode()
    return _JSONB_VERSION + text if type_ == t.JSONB else text


def _encode_numeric(value: Decimal) -> bytes:
    """Digits in base 10,000."""
    whole, _, fraction = f"{value.copy_abs():f}".partition(".")
    text = "0" * (-len(whole) % 4) + whole + fraction + "0" * (-len(fraction) % 4)
    digits = [int(text[at : at + 4]) for at in range(0, len(text), 4)]
    return struct.pack(
        f"!hhHh{len(digits)}h",
        len(digits),
        (len(whole) - 1) // 4,
        _NEGATIVE if value < 0 else 0,
        len(fraction),
        *digits,
    )


def parameter(data: bytes | None, oid: int, binary: bool, flavour: Flavour) -> Term:
    """A bound value. One of no stated type is a literal, which takes the type of its surroundings."""
    type_ = TYPES_BY_OID.get(oid, t.UNKNOWN)
    if data is None:
        return constant(None, t.NULL if type_ == t.UNKNOWN else type_)
    if binary and oid and oid not in TYPES_BY_OID:
        raise UnsupportedError(f"a binary parameter of the type numbered {oid}")
    value = _decode(data, type_) if binary else store(flavour, t.UNKNOWN, type_, data.decode())
    if type_.kind == "decimal":
        type_ = t.decimal(min(max(-int(Decimal(data.decode()).as_tuple().exponent), 0), t.MAX_SCALE))
    return constant(value, type_)


def _decode(data: bytes, type_: SqlType) -> Any:
    if packing := _FORMATS.get(type_oid(type_)):
        return struct.unpack(packing, data)[0]
    match type_.kind:
        case "bytes":
            return data
        case "date":
            return _EPOCH.date() + timedelta(days=struct.unpack("!i", data)[0])
        case "timestamp" | "timestamptz":
            return _EPOCH + timedelta(microseconds=struct.unpack("!q", data)[0])
        case "interval":
            return IntervalValue(*reversed(struct.unpack("!qii", data)))
        case "uuid":
            return str(uuid.UUID(bytes=data))
        case "decimal":
            raise UnsupportedError("a NUMERIC parameter in binary")
        case "array":
            return _decode_array(data, type_.item)
    return store(POSTGRES, t.UNKNOWN, type_, (data.removeprefix(_JSONB_VERSION) if type_ == t.JSONB else data).decode())


def _decode_array(data: bytes, item: SqlType) -> list[Any]:
    body = MessageBody(data)
    dimensions, _has_nulls, _item_oid = body.unpack("!3i")
    if dimensions > 1:
        raise UnsupportedError("arrays of several dimensions")
    count, _lower_bound = body.unpack("!2i") if dimensions else (0, 1)
    values = (read_value(body) for _ in range(count))
    return [value if value is None else _decode(value, item) for value in values]
