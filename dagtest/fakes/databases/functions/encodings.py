"""Hashes, and bytes as text."""

import base64
import hashlib

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import in_duckdb, scalar
from dagtest.fakes.databases.values import types as t

in_duckdb("ascii", "text", t.INT, "ascii({})", POSTGRES_FAMILY)
in_duckdb("md5", "bytes", t.TEXT, "md5({})", [MYSQL, POSTGRES])
in_duckdb("md5", "text", t.TEXT, "md5({})", POSTGRES_FAMILY)
in_duckdb("sha1 sha", "bytes", t.TEXT, "sha1({})", [MYSQL])
in_duckdb("sha1 func_sha1", "text", t.TEXT, "sha1({})", [REDSHIFT])
in_duckdb("sha256", "bytes", t.BYTES, "unhex(sha256({}))", [POSTGRES])
scalar("chr", "int", t.TEXT, POSTGRES_FAMILY)(chr)


@scalar("sha2", "text int", t.TEXT, [REDSHIFT])
@scalar("sha2", "bytes int", t.TEXT, [MYSQL])
def sha2(data: str | bytes, bits: int) -> str:
    if bits not in (0, 224, 256, 384, 512):
        raise UnsupportedError(f"SHA2 of {bits} bits")
    return hashlib.new(f"sha{bits or 256}", data.encode() if isinstance(data, str) else data).hexdigest()


@scalar("encode", "bytes text", t.TEXT, [POSTGRES])
def encode(data: bytes, style: str) -> str:
    if style not in ("hex", "base64"):
        raise UnsupportedError(f"the encoding {style}")
    return data.hex() if style == "hex" else base64.encodebytes(data).decode().rstrip("\n")
