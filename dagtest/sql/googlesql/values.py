"""Python values to and from GoogleSQL's.

A struct is a tuple, an array a list, a range a pair, JSON its text, and a TIMESTAMP a datetime in UTC.
"""

import struct
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from dagtest.model.tables import Column
from dagtest.sql.googlesql.errors import Unsupported
from dagtest.sql.googlesql.types import api_type, element

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
DECIMALS = Context(prec=100, rounding=ROUND_HALF_UP)
"""Wide enough for BIGNUMERIC, and rounds as BigQuery does."""

_EPOCH_DAY = EPOCH.toordinal()
_SCALES = {"NUMERIC": 9, "BIGNUMERIC": 38}
_INTERVAL = struct.Struct("<qiI")
_SCALAR_FIELDS = {
    "INTEGER": "int64_value",
    "FLOAT": "double_value",
    "BOOLEAN": "bool_value",
    "STRING": "string_value",
    "BYTES": "bytes_value",
    "JSON": "json_value",
}

Encoder = Callable[[Any, Any], None]
Decoder = Callable[[Any], Any]


class Interval(NamedTuple):
    months: int
    days: int
    microseconds: int


@lru_cache(maxsize=4096)
def encoder(column: Column) -> Encoder:
    """A function that writes a Python value into an empty ValueProto."""
    write = _writer(column)

    def encode(proto: Any, value: Any) -> None:
        if value is None:
            proto.SetInParent()
        else:
            write(proto, value)

    return encode


@lru_cache(maxsize=4096)
def decoder(column: Column) -> Decoder:
    read = _reader(column)

    def decode(proto: Any) -> Any:
        field = proto.WhichOneof("value")
        return field and read(getattr(proto, field))

    return decode


def _writer(column: Column) -> Encoder:
    name = api_type(column.type)
    if column.mode == "REPEATED":
        item = encoder(element(column))

        def write_array(proto: Any, value: Any) -> None:
            proto.array_value.SetInParent()
            for one in value:
                item(proto.array_value.element.add(), one)

        return write_array
    if name == "RECORD":
        members = [encoder(field) for field in column.fields]

        def write_struct(proto: Any, value: Any) -> None:
            proto.struct_value.SetInParent()
            for member, one in zip(members, value, strict=True):
                member(proto.struct_value.field.add(), one)

        return write_struct
    if name.startswith("RANGE"):
        bound = encoder(Column("", name[6:-1]))

        def write_range(proto: Any, value: Any) -> None:
            bound(proto.range_value.start, value[0])
            bound(proto.range_value.end, value[1])

        return write_range
    if name in _SCALAR_FIELDS:
        field = _SCALAR_FIELDS[name]
        return lambda proto, value: setattr(proto, field, value)
    if name in _SCALES:
        return lambda proto, value: setattr(proto, f"{name.lower()}_value", _pack_decimal(value, _SCALES[name]))
    return _WRITERS.get(name, _refuse_geography)


def _reader(column: Column) -> Decoder:
    name = api_type(column.type)
    if column.mode == "REPEATED":
        item = decoder(element(column))
        return lambda array: [item(one) for one in array.element]
    if name == "RECORD":
        members = [decoder(field) for field in column.fields]
        return lambda record: tuple(member(one) for member, one in zip(members, record.field, strict=True))
    if name.startswith("RANGE"):
        bound = decoder(Column("", name[6:-1]))
        return lambda span: (bound(span.start), bound(span.end))
    if name in _SCALES:
        return lambda packed: _unpack_decimal(packed, _SCALES[name])
    return (lambda value: value) if name in _SCALAR_FIELDS else _READERS.get(name, _refuse_geography)


def _refuse_geography(*_: Any) -> None:
    raise Unsupported("GEOGRAPHY values are not supported")


def _pack_decimal(value: Decimal, scale: int) -> bytes:
    units = int(DECIMALS.to_integral_value(DECIMALS.scaleb(value, scale)))
    return units.to_bytes((units if units >= 0 else ~units).bit_length() // 8 + 1, "little", signed=True)


def _unpack_decimal(packed: bytes, scale: int) -> Decimal:
    units = int.from_bytes(packed, "little", signed=True)
    while scale and units % 10 == 0:
        units, scale = units // 10, scale - 1
    return DECIMALS.scaleb(units, -scale)


def _pack_clock(value: time | datetime) -> int:
    return value.hour << 12 | value.minute << 6 | value.second


def _unpack_clock(bits: int) -> tuple[int, int, int]:
    return bits >> 12 & 31, bits >> 6 & 63, bits & 63


def _write_timestamp(proto: Any, value: datetime) -> None:
    since = value - EPOCH
    proto.timestamp_value.seconds = since.days * 86400 + since.seconds
    proto.timestamp_value.nanos = since.microseconds * 1000


def _write_datetime(proto: Any, value: datetime) -> None:
    day = value.year << 9 | value.month << 5 | value.day
    proto.datetime_value.bit_field_datetime_seconds = day << 17 | _pack_clock(value)
    proto.datetime_value.nanos = value.microsecond * 1000


def _read_datetime(packed: Any) -> datetime:
    bits = packed.bit_field_datetime_seconds
    return datetime(bits >> 26, bits >> 22 & 15, bits >> 17 & 31, *_unpack_clock(bits), packed.nanos // 1000)


def _write_interval(proto: Any, value: Interval) -> None:
    """The last word holds the months' sign in bit 31, and their number from bit 13 up."""
    months = (value.months < 0) << 31 | abs(value.months) << 13
    proto.interval_value = _INTERVAL.pack(value.microseconds, value.days, months)


def _read_interval(packed: bytes) -> Interval:
    microseconds, days, word = _INTERVAL.unpack(packed.ljust(_INTERVAL.size, b"\0"))
    months = (word & 0x7FFFFFFF) >> 13
    return Interval(-months if word >> 31 else months, days, microseconds)


_WRITERS: dict[str, Encoder] = {
    "DATE": lambda proto, value: setattr(proto, "date_value", value.toordinal() - _EPOCH_DAY),
    "TIME": lambda proto, value: setattr(proto, "time_value", _pack_clock(value) << 30 | value.microsecond * 1000),
    "TIMESTAMP": _write_timestamp,
    "DATETIME": _write_datetime,
    "INTERVAL": _write_interval,
}
_READERS: dict[str, Decoder] = {
    "DATE": lambda days: date.fromordinal(days + _EPOCH_DAY),
    "TIME": lambda bits: time(*_unpack_clock(bits >> 30), (bits & (1 << 30) - 1) // 1000),
    "TIMESTAMP": lambda stamp: EPOCH + timedelta(seconds=stamp.seconds, microseconds=stamp.nanos // 1000),
    "DATETIME": _read_datetime,
    "INTERVAL": _read_interval,
}
