"""Column definitions and types, in BigQuery's names."""

import re

from dagtest_sqlglot import exp
from msgspec.structs import replace

from dagtest.model.tables import Column
from dagtest.sql.text.lexer import Token, unquote
from dagtest.sql.text.statements import Statement
from dagtest.sql.trees.parsing import parse

COMMON_TYPES = (
    "INT", "INTEGER", "BIGINT", "SMALLINT", "VARCHAR", "TEXT", "DATE", "DATETIME", "TIMESTAMP", "BOOLEAN", "DECIMAL",
    "NUMERIC", "FLOAT",
)  # fmt: skip

_COLUMN_LIST = re.compile(r"^ CREATE (?:\w+ ){0,3}TABLE (?:IF NOT EXISTS )?\S+ (?:\. \S+ )*(\() ")
_MORE_COLUMNS = re.compile(r" (?:SELECT|INHERITS|PARTITIONED BY|[(,] LIKE) ")
_CONSTRAINTS = ("CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "EXCLUDE")
_MYSQL_INDEXES = ("KEY", "INDEX", "FULLTEXT", "SPATIAL")

_Type = exp.DataType.Type
_TYPES = {
    **dict.fromkeys(exp.DataType.REAL_TYPES, "NUMERIC"),
    **dict.fromkeys(exp.DataType.FLOAT_TYPES, "FLOAT"),
    **dict.fromkeys((*exp.DataType.INTEGER_TYPES, _Type.SERIAL, _Type.BIGSERIAL, _Type.SMALLSERIAL), "INTEGER"),
    **dict.fromkeys((_Type.BINARY, _Type.VARBINARY, _Type.BLOB, _Type.MEDIUMBLOB, _Type.LONGBLOB), "BYTES"),
    **dict.fromkeys((_Type.DATETIME, _Type.TIMESTAMP, _Type.TIMESTAMPNTZ), "DATETIME"),
    **dict.fromkeys((_Type.TIMESTAMPTZ, _Type.TIMESTAMPLTZ), "TIMESTAMP"),
    **dict.fromkeys((_Type.JSON, _Type.JSONB, _Type.SUPER, _Type.VARIANT, _Type.OBJECT), "JSON"),
    _Type.BIGDECIMAL: "BIGNUMERIC",
    _Type.GEOGRAPHY: "GEOGRAPHY",
    _Type.INTERVAL: "INTERVAL",
    _Type.BOOLEAN: "BOOLEAN",
    _Type.DATE: "DATE",
    _Type.TIME: "TIME",
}


def type_name(data_type: exp.Expr | None) -> str:
    return _TYPES.get(data_type.this, "STRING") if data_type else "STRING"


def column_of(definition: exp.Expr) -> Column:
    return typed_column(definition.name, definition.args.get("kind"))


def typed_column(name: str, data_type: exp.Expr | None) -> Column:
    if data_type and data_type.this == _Type.ARRAY and data_type.expressions:
        return replace(typed_column(name, data_type.expressions[0]), mode="REPEATED")
    if data_type and data_type.this == _Type.STRUCT and data_type.expressions:
        return Column(name, "RECORD", fields=tuple(map(column_of, data_type.expressions)))
    return Column(name, type_name(data_type))


def parse_column(name: str, written: str, dialect: str) -> Column | None:
    """A column whose type is written in a database's own words. None if that is no type, or no whole one."""
    tree = parse(f"CREATE TABLE t (c {written})", dialect)
    definition = None if isinstance(tree, int) else tree.find(exp.ColumnDef)
    data_type = definition and definition.args.get("kind")
    if data_type and dialect == "snowflake" and data_type.this == _Type.ARRAY:
        return Column(name, "JSON")
    if not data_type or (data_type.this in (_Type.ARRAY, _Type.STRUCT) and not data_type.expressions):
        return None
    return typed_column(name, data_type)


def listed_columns(statement: Statement, dialect: str) -> tuple[Column, ...]:
    """Read a CREATE TABLE that has no tree column by column, so that one unknown type or option costs little."""
    start = statement.find(_COLUMN_LIST)
    if start is None or _MORE_COLUMNS.search(statement.outline):
        return ()
    items: list[list[Token]] = [[]]
    depth = 0
    for token in statement.tokens[start + 1 :]:
        depth += (token.key == "(") - (token.key == ")")
        if depth < 0:
            break
        if depth == 0 and token.key == ",":
            items.append([])
        else:
            items[-1].append(token)
    if depth >= 0 or any(len(item) < 2 for item in items):
        return ()
    return tuple(_listed_column(item, dialect) for item in items if not _is_constraint(item, dialect))


def _is_constraint(tokens: list[Token], dialect: str) -> bool:
    return tokens[0].key in _CONSTRAINTS or (dialect == "mysql" and tokens[0].key in _MYSQL_INDEXES)


def _listed_column(tokens: list[Token], dialect: str) -> Column:
    name, is_array = unquote(tokens[0]), any(token.key == "[" for token in tokens)
    kind = "timestamptz" if [token.key for token in tokens[1:3]] == ["TIMESTAMP", "WITH"] else tokens[1].text
    column = parse_column(name, kind, dialect) or Column(name, "STRING")
    return replace(column, mode="REPEATED") if is_array else column


def primary_key(schema: exp.Expr) -> tuple[str, ...]:
    found = schema.find(exp.PrimaryKey, exp.PrimaryKeyColumnConstraint)
    if isinstance(found, exp.PrimaryKey):
        return tuple(name.name.lower() for part in found.expressions for name in part.find_all(exp.Identifier))
    definition = found and found.find_ancestor(exp.ColumnDef)
    return (definition.name.lower(),) if definition else ()
