"""Hashes, and bytes as text."""

import base64
import hashlib
import zlib

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t


@scalar("ascii", "text", t.INT, POSTGRES_FAMILY)
def code_point(text: str) -> int:
    return ord(text[0]) if text else 0


scalar("chr", "int", t.TEXT, POSTGRES_FAMILY)(chr)


@scalar("char", "int*", t.BYTES, [MYSQL])
def characters(*codes: int) -> bytes:
    return bytes(codes)


@scalar("md5", "text", t.TEXT)
def md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


@scalar("sha1", "text", t.TEXT, [MYSQL, REDSHIFT])
def sha1(text: str) -> str:
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()


@scalar("sha2", "text int", t.TEXT, [MYSQL, REDSHIFT])
def sha2(text: str, bits: int) -> str:
    return hashlib.new(f"sha{bits or 256}", text.encode()).hexdigest()


@scalar("sha256", "bytes", t.BYTES, [POSTGRES])
def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


@scalar("encode", "bytes text", t.TEXT, [POSTGRES])
def encode(data: bytes, style: str) -> str:
    if style not in ("hex", "base64"):
        raise UnsupportedError(f"the encoding {style}")
    return data.hex() if style == "hex" else base64.encodebytes(data).decode().rstrip("\n")


scalar("crc32", "bytes", t.BIGINT, [MYSQL])(zlib.crc32)
scalar("unhex", "text", t.BYTES, [MYSQL])(bytes.fromhex)


@rule("hex", [MYSQL])
def hexadecimal(call: Call) -> Term:
    return call.context.call(
        _hexadecimal, bound(call, "int" if call.arguments(1)[0].kind in t.NUMBERS else "bytes"), t.TEXT
    )


def _hexadecimal(value: int | bytes) -> str:
    return f"{value % 2**64:X}" if isinstance(value, int) else value.hex().upper()


@scalar("ascii", "bytes", t.BIGINT, [MYSQL])
def first_byte(data: bytes) -> int:
    return data[0] if data else 0


@scalar("to_base64", "bytes", t.TEXT, [MYSQL])
def to_base64(data: bytes) -> str:
    return encode(data, "base64")
