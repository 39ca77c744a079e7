"""Postgres's numbers and internal names for types."""

from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.values.typenames import type_named
from dagtest.fakes.databases.values.types import VECTOR, SqlType, array

TYPE_OIDS = {
    "bool": 16, "bytea": 17, "int8": 20, "int2": 21, "int4": 23, "text": 25, "json": 114, "float4": 700, "float8": 701,
    "bpchar": 1042, "varchar": 1043, "date": 1082, "time": 1083, "timestamp": 1114, "timestamptz": 1184,
    "interval": 1186, "numeric": 1700, "uuid": 2950, "jsonb": 3802, "super": 4000,
}  # fmt: skip
ARRAY_OIDS = {
    16: 1000, 20: 1016, 21: 1005, 23: 1007, 25: 1009, 114: 199, 700: 1021, 701: 1022, 1042: 1014, 1043: 1015,
    1082: 1182, 1083: 1183, 1114: 1115, 1184: 1185, 1700: 1231, 2950: 2951, 3802: 3807,
}  # fmt: skip
_SCALARS = {oid: type_named(name, POSTGRES) for name, oid in TYPE_OIDS.items() if name != "super"}
TYPES_BY_OID = _SCALARS | {own: array(_SCALARS[oid]) for oid, own in ARRAY_OIDS.items()}
_INTERNAL_NAMES = {
    "smallint": "int2", "integer": "int4", "bigint": "int8", "real": "float4", "double precision": "float8",
    "boolean": "bool", "character varying": "varchar", "character": "bpchar", "timestamp with time zone": "timestamptz",
    "timestamp without time zone": "timestamp", "time without time zone": "time", "decimal": "numeric",
    "regclass": "int4",
}  # fmt: skip
_HEADER_BYTES = 4


def internal_type_name(type_: SqlType) -> str:
    return _INTERNAL_NAMES.get(type_.name, type_.name)


def type_oid(type_: SqlType) -> int:
    if type_ == VECTOR:
        return TYPE_OIDS["text"]
    oid = TYPE_OIDS.get(internal_type_name(type_.item), TYPE_OIDS["text"])
    return ARRAY_OIDS[oid] if type_.element else oid


def type_modifier(type_: SqlType) -> int:
    """A length, or a precision and scale, packed as Postgres does."""
    if not type_.size or type_.kind not in ("decimal", "text"):
        return -1
    return _HEADER_BYTES + (type_.size << 16 | type_.stored if type_.kind == "decimal" else type_.size)
