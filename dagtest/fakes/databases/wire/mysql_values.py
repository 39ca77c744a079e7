"""Columns and values in the MySQL protocol's text and binary formats."""

import struct
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.storage.tables import Row
from dagtest.fakes.databases.translate.terms import ColumnOrigin
from dagtest.fakes.databases.values.intervals import DAY, HOUR, MINUTE, SECOND, clock_parts, show_clock
from dagtest.fakes.databases.values.show import bit_field, show
from dagtest.fakes.databases.values.types import SqlType
from dagtest.fakes.databases.wire.stream import MessageBody

UTF8 = 255
_BINARY = 63
_TINY, _SHORT, _LONG, _FLOAT, _DOUBLE, _NULL, _TIMESTAMP, _LONGLONG, _MEDIUM, _DATE, _TIME, _DATETIME = range(1, 13)
_YEAR, _BIT, _JSON, _DECIMAL, _BLOB, _VARCHAR, _CHAR = 13, 16, 245, 246, 252, 253, 254
_CODES = {
    "tinyint": _TINY, "smallint": _SHORT, "mediumint": _MEDIUM, "float": _FLOAT, "timestamp": _TIMESTAMP, "char": _CHAR,
    "enum": _CHAR, "bit": _BIT, "int": _LONG, "year": _YEAR, "binary": _CHAR, "varbinary": _VARCHAR,
}  # fmt: skip
_KIND_CODES = {
    "bool": _LONGLONG, "int": _LONGLONG, "decimal": _DECIMAL, "float": _DOUBLE, "date": _DATE, "time": _TIME,
    "timestamp": _DATETIME, "json": _JSON, "bytes": _BLOB, "null": _NULL,
}  # fmt: skip
_PACKED = {_TINY: "b", _SHORT: "h", _YEAR: "h", _MEDIUM: "i", _LONG: "i", _LONGLONG: "q", _FLOAT: "f", _DOUBLE: "d"}
_NOT_NULL_FLAG, _UNSIGNED_FLAG, _BINARY_FLAG = 1, 32, 128
_LONG_INTEGER = 251
_INTEGER_SIZES = {252: 2, 253: 3, 254: 8}
"""From 251 on, an integer starts with a mark that tells how many bytes follow."""


def integer(value: int) -> bytes:
    if value < _LONG_INTEGER:
        return bytes([value])
    mark = next(mark for mark, size in _INTEGER_SIZES.items() if value < 256**size)
    return bytes([mark]) + value.to_bytes(_INTEGER_SIZES[mark], "little")


def counted(data: bytes) -> bytes:
    return integer(len(data)) + data


def read_counted(body: MessageBody) -> bytes:
    (size,) = body.unpack("B")
    if size in _INTEGER_SIZES:
        size = int.from_bytes(body.read(_INTEGER_SIZES[size]), "little")
    return body.read(size)


def _code(type_: SqlType) -> int:
    return _CODES.get(type_.name) or _KIND_CODES.get(type_.kind, _VARCHAR)


def column_definition(name: str, type_: SqlType, origin: ColumnOrigin | None = None) -> bytes:
    """Clients tell two columns of one name apart by their tables, and exports take their schema from the flags."""
    text, code = type_.kind in ("text", "json"), _code(type_)
    flags = _UNSIGNED_FLAG * type_.unsigned | _BINARY_FLAG * (not text)
    if origin and origin.field:
        flags |= _NOT_NULL_FLAG * origin.field.required
        code = _BLOB if type_.name.endswith("text") else code
    table = origin.source if origin else ""
    names = b"".join(counted(part.encode(errors="replace")) for part in ("def", "", table, table, name, name))
    scale = 0 if type_.kind == "int" else type_.scale or 0
    return names + struct.pack("<BHIBHBxx", 12, UTF8 if text else _BINARY, _width(type_), code, flags, scale)


def _width(type_: SqlType) -> int:
    """Text counts four bytes a letter. Clients take an integer of width 1 for a boolean."""
    if type_.kind in ("text", "json"):
        return (type_.size or 255) * 4
    return 1 if (type_.kind, type_.scale) == ("int", 1) else 20


def _text(value: Any, type_: SqlType) -> bytes:
    if type_.name == "bit":
        return counted(bit_field(value, type_))
    return counted(value if type_.kind == "bytes" else show(value, type_, MYSQL).encode())


def text_row(row: Row, types: Sequence[SqlType]) -> bytes:
    return b"".join(b"\xfb" if value is None else _text(value, type_) for value, type_ in zip(row, types, strict=True))


def binary_row(row: Row, types: Sequence[SqlType]) -> bytes:
    # The first two bits of the map of nulls are reserved.
    nulls = sum(4 << at for at, value in enumerate(row) if value is None)
    values = (_binary(value, type_) for value, type_ in zip(row, types, strict=True) if value is not None)
    return b"\0" + nulls.to_bytes((len(row) + 9) // 8, "little") + b"".join(values)


def _binary(value: Any, type_: SqlType) -> bytes:
    if packing := _PACKED.get(_code(type_)):
        return struct.pack("<" + (packing.upper() if type_.unsigned and type_.kind == "int" else packing), value)
    if type_.kind == "date":
        return counted(struct.pack("<HBB", *value.timetuple()[:3]))
    if type_.kind == "timestamp":
        return counted(struct.pack("<H5BI", *value.timetuple()[:6], value.microsecond))
    if type_.kind == "time":
        hours, *rest = clock_parts(value)
        return counted(struct.pack("<?I3BI", value < 0, *divmod(hours, 24), *rest))
    return _text(value, type_)


def parameter_literal(body: MessageBody, code: int, unsigned: bool) -> str:
    """Read a bound value, and write it as SQL."""
    if packing := _PACKED.get(code):
        (number,) = body.unpack("<" + (packing.upper() if unsigned and packing not in "fd" else packing))
        return f"{number:.17e}" if isinstance(number, float) else str(number)
    data = read_counted(body)
    if code in (_DATE, _DATETIME, _TIMESTAMP):
        moment = datetime(*struct.unpack("<H5BI", data.ljust(11, b"\0")))
        return f"'{moment.date() if code == _DATE else moment}'"
    if code == _TIME:
        negative, days, hours, minutes, seconds, micros = struct.unpack("<?I3BI", data.ljust(12, b"\0"))
        total = days * DAY + hours * HOUR + minutes * MINUTE + seconds * SECOND + micros
        return f"'{show_clock(-total if negative else total, None)}'"
    return string_literal(data)


def string_literal(data: bytes) -> str:
    return "'" + data.decode(errors="surrogateescape").replace("\\", "\\\\").replace("'", "''") + "'"
