"""Bytes and numbers as text in MySQL."""

import re
import zlib
from decimal import Decimal
from ipaddress import IPv4Address

from dagtest.fakes.databases.errors import Fault, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.encodings import encode
from dagtest.fakes.databases.functions.registry import Call, bound, in_duckdb, rule, scalar
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.show import rounded

_WORD = 2**64

scalar("crc32", "bytes", t.BIGINT, [MYSQL])(zlib.crc32)
in_duckdb("from_base64", "text", t.BYTES, r"from_base64(regexp_replace({}, '\s', '', 'g'))", [MYSQL])
in_duckdb("uuid_to_bin", "text other?", t.BYTES, "unhex(replace({}::UUID::VARCHAR, '-', ''))", [MYSQL])
in_duckdb("bin_to_uuid", "bytes other?", t.TEXT, "hex({})::UUID", [MYSQL])


@scalar("char", "int int*", t.BYTES, [MYSQL], takes_nulls=True)
def characters(*codes: int | None) -> bytes:
    return bytes(code for code in codes if code is not None)


@scalar("ascii", "bytes", t.BIGINT, [MYSQL])
def first_byte(data: bytes) -> int:
    return data[0] if data else 0


@rule("hex", [MYSQL])
def hexadecimal(call: Call) -> Term:
    numeric = call.arguments(1)[0].kind in (*t.NUMBERS, "bool")
    return call.context.call(_hexadecimal, bound(call, "number" if numeric else "bytes"), t.TEXT)


def _hexadecimal(value: float | Decimal | bytes) -> str:
    return value.hex().upper() if isinstance(value, bytes) else f"{int(rounded(Decimal(value), 0)) % _WORD:X}"


@scalar("unhex", "text", t.BYTES, [MYSQL])
def unhex(text: str) -> bytes:
    if not re.fullmatch("[0-9a-fA-F]*", text):
        raise StrictModeError(Fault.BAD_ARGUMENT(f"Incorrect string value: '{text}' for function unhex"))
    return bytes.fromhex("0" * (len(text) % 2) + text)


@scalar("conv", "text int int", t.TEXT, [MYSQL])
def conv(text: str, source: int, target: int) -> str:
    number, layouts = int(text, source), {2: "b", 8: "o", 10: "d", 16: "X"}
    if target not in layouts or not text.isalnum() or number >= _WORD:
        raise UnsupportedError(f"CONV of {text!r} from base {source} to base {target}")
    return format(number, layouts[target])


@scalar("to_base64", "bytes", t.TEXT, [MYSQL])
def to_base64(data: bytes) -> str:
    return encode(data, "base64")


@scalar("inet_aton", "text", t.UNSIGNED, [MYSQL])
def inet_aton(text: str) -> int:
    return int(IPv4Address(text))


@scalar("inet_ntoa", "int", t.TEXT, [MYSQL])
def inet_ntoa(number: int) -> str:
    return str(IPv4Address(number))
