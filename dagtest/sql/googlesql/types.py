"""Types: as model Columns, as SQL text, and as GoogleSQL's messages."""

import re
from functools import lru_cache
from typing import Any, Literal

from msgspec.structs import replace

from dagtest.model.tables import Column
from dagtest.sql.googlesql import protos
from dagtest.sql.googlesql.errors import Refused, Unsupported
from dagtest.sql.googlesql.syntax import SyntaxNode, quote

INTEGER_ALIASES = ("INT", "SMALLINT", "INTEGER", "BIGINT", "TINYINT", "BYTEINT")

_SQL_NAMES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
_API_NAMES = {sql: api for api, sql in _SQL_NAMES.items()} | {"DECIMAL": "NUMERIC", "BIGDECIMAL": "BIGNUMERIC"}
_PLAIN = {"STRING", "BYTES", "DATE", "TIME", "DATETIME", "TIMESTAMP", "NUMERIC", "BIGNUMERIC", "JSON", "INTERVAL"}
_KINDS = {name: name for name in (*_PLAIN, "GEOGRAPHY")} | {"INTEGER": "INT64", "FLOAT": "DOUBLE", "BOOLEAN": "BOOL"}
_TYPES_BY_KIND = {kind: name for name, kind in _KINDS.items()}
_RANGE = re.compile(r"RANGE<(\w+)>")


def api_type(name: str) -> str:
    """A type's name as BigQuery's API reports it: INTEGER for INT64, RECORD for STRUCT."""
    return _API_NAMES.get(name.upper(), name.upper())


def is_type(name: str) -> bool:
    return name in _KINDS or name == "RECORD"


def element(column: Column) -> Column:
    return replace(column, mode="NULLABLE")


def type_sql(column: Column, quoted: bool = True) -> str:
    """The column's type in SQL."""
    if column.mode == "REPEATED":
        return f"ARRAY<{type_sql(element(column), quoted)}>"
    name = api_type(column.type)
    if name != "RECORD":
        return _SQL_NAMES.get(name, name)
    return f"STRUCT<{', '.join(_field_sql(field, quoted) for field in column.fields)}>"


def _field_sql(field: Column, quoted: bool) -> str:
    if not field.name:
        return type_sql(field, quoted)
    return f"{quote(field.name) if quoted else field.name} {type_sql(field, quoted)}"


def is_not_null(schema: SyntaxNode) -> bool:
    return any(attribute.kind == "NotNullColumnAttribute" for attribute in schema.items("attributes"))


def declared_type(node: SyntaxNode, name: str = "") -> Column:
    """The type that a type node or a column's schema node spells out."""
    if inner := node.element_type or node.element_schema:
        item = declared_type(inner, name)
        if node.kind.startswith("Range"):
            return Column(name, f"RANGE<{item.type}>")
        if item.mode == "REPEATED":
            raise Refused("Arrays of arrays are not supported", node.start, "type")
        return replace(item, mode="REPEATED")
    mode: Literal["REQUIRED", "NULLABLE"] = "REQUIRED" if is_not_null(node) else "NULLABLE"
    if node.kind.startswith("Struct"):
        fields = node.struct_fields or ()
        members = (declared_type(one.type or one.schema, one.name.dotted if one.name else "") for one in fields)
        return Column(name, "RECORD", mode, tuple(members))
    written = node.type_name.dotted if node.type_name else node.text
    type_name = "INTEGER" if written.upper() in INTEGER_ALIASES else api_type(written)
    if type_name == "OBJECTREF":
        raise Unsupported("the type ObjectRef is not supported")
    if type_name not in _KINDS or written.upper() == "FLOAT":
        raise Refused(f"Type not found: {written}", node.start, "type")
    return Column(name, type_name, mode)


@lru_cache(maxsize=4096)
def to_proto(column: Column) -> Any:
    name = api_type(column.type)
    if column.mode == "REPEATED":
        fields: dict[str, Any] = {"array_type": {"element_type": to_proto(element(column))}}
        kind = "ARRAY"
    elif name == "RECORD":
        members = [{"field_name": field.name, "field_type": to_proto(field)} for field in column.fields]
        kind, fields = "STRUCT", {"struct_type": {"field": members}}
    elif match := _RANGE.fullmatch(name):
        kind, fields = "RANGE", {"range_type": {"element_type": to_proto(Column("", match[1]))}}
    elif name in _KINDS:
        kind, fields = _KINDS[name], {}
    else:
        raise Unsupported(f"column {column.name} has the unknown type {column.type}")
    return protos.message("TypeProto", type_kind=f"TYPE_{kind}", **fields)


def from_proto(name: str, proto: Any) -> Column:
    """GoogleSQL's own names for unnamed columns, such as `$col1`, become empty."""
    name = "" if name.startswith("$") else name
    kind = proto.DESCRIPTOR.fields_by_name["type_kind"].enum_type.values_by_number[proto.type_kind].name
    kind = kind.removeprefix("TYPE_")
    if kind == "ARRAY":
        return replace(from_proto(name, proto.array_type.element_type), mode="REPEATED")
    if kind == "STRUCT":
        fields = tuple(from_proto(field.field_name, field.field_type) for field in proto.struct_type.field)
        return Column(name, "RECORD", fields=fields)
    if kind == "RANGE":
        return Column(name, f"RANGE<{from_proto('', proto.range_type.element_type).type}>")
    if kind not in _TYPES_BY_KIND:
        raise Unsupported(f"the result has the type {kind}")
    return Column(name, _TYPES_BY_KIND[kind])


def annotated(column: Column, annotations: Any) -> Column:
    """Apply the NOT NULL marks of a resolved column definition."""
    if column.mode == "REPEATED":
        inner = annotated(element(column), annotations.child_list[0]) if annotations.child_list else column
        return replace(inner, mode="REPEATED")
    marked = tuple(map(annotated, column.fields, annotations.child_list))
    mode = "REQUIRED" if annotations.not_null else "NULLABLE"
    return replace(column, mode=mode, fields=marked + column.fields[len(marked) :])
