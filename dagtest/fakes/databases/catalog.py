"""information_schema and the little of pg_catalog that drivers and DAGs look at, built when it is asked for."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.session import Session
from dagtest.fakes.databases.storage.tables import TEMPORARY, Field, Name, Table
from dagtest.fakes.databases.values import types as t

USER = "dagtest"
TYPE_OIDS = {
    "bool": 16, "bytea": 17, "int8": 20, "int2": 21, "int4": 23, "text": 25, "json": 114, "float4": 700, "float8": 701,
    "bpchar": 1042, "varchar": 1043, "date": 1082, "time": 1083, "timestamp": 1114, "timestamptz": 1184,
    "interval": 1186, "numeric": 1700, "uuid": 2950, "jsonb": 3802, "super": 4000,
}  # fmt: skip
ARRAY_OIDS = {
    16: 1000, 20: 1016, 21: 1005, 23: 1007, 25: 1009, 114: 199, 700: 1021, 701: 1022, 1042: 1014, 1043: 1015,
    1082: 1182, 1083: 1183, 1114: 1115, 1184: 1185, 1700: 1231, 2950: 2951, 3802: 3807,
}  # fmt: skip
_INTERNAL_TYPES = {
    "smallint": "int2", "integer": "int4", "bigint": "int8", "real": "float4", "double precision": "float8",
    "boolean": "bool", "character varying": "varchar", "character": "bpchar", "timestamp with time zone": "timestamptz",
    "timestamp without time zone": "timestamp", "time without time zone": "time", "decimal": "numeric",
}  # fmt: skip

_Rows = Callable[[Session], Iterator[tuple[Any, ...]]]
_TABLES: dict[Name, tuple[list[str], _Rows]] = {}


def internal_type_name(type_: t.SqlType) -> str:
    return _INTERNAL_TYPES.get(type_.name, type_.name)


def type_oid(type_: t.SqlType) -> int:
    oid = TYPE_OIDS.get(internal_type_name(type_.item), TYPE_OIDS["text"])
    return ARRAY_OIDS[oid] if type_.element else oid


def relation_oid(name: Name) -> int:
    return zlib.crc32(repr(name).encode()) >> 1


def system_table(parts: Sequence[str], session: Session) -> Table | None:
    schema = parts[-2].lower() if len(parts) > 1 else "pg_catalog"
    name = Name(schema, parts[-1].lower())
    if name not in _TABLES or (session.flavour is MYSQL and schema == "pg_catalog"):
        return None
    columns, rows = _TABLES[name]
    fields = tuple(Field(column.lstrip("#"), t.INT if column[0] == "#" else t.TEXT) for column in columns)
    return Table(name, fields, rows=dict(enumerate(rows(session))), any_case=True)


def _lists(name: str, columns: str) -> Callable[[_Rows], _Rows]:
    """A column that starts with # holds integers."""

    def register(rows: _Rows) -> _Rows:
        _TABLES[Name(*name.split("."))] = columns.split(), rows
        return rows

    return register


def visible_tables(session: Session) -> list[Table]:
    return sorted(
        (table for table in session.workspace.tables() if table.name.schema != TEMPORARY), key=lambda table: table.name
    )


def _schemas(session: Session) -> list[str]:
    return sorted({*session.store.state.schemas, *(table.name.schema for table in session.workspace.tables())})


@_lists("information_schema.schemata", "catalog_name schema_name")
def _schemata(session: Session) -> Iterator[tuple[Any, ...]]:
    return ((session.database, name) for name in sorted(session.store.state.schemas))


@_lists("information_schema.tables", "table_catalog table_schema table_name table_type")
def _tables(session: Session) -> Iterator[tuple[Any, ...]]:
    for table in visible_tables(session):
        if not table.materialized:
            yield session.database, *table.name, "VIEW" if table.is_view else "BASE TABLE"


@_lists(
    "information_schema.columns",
    "table_catalog table_schema table_name column_name #ordinal_position column_default is_nullable data_type "
    "#character_maximum_length #numeric_precision #numeric_scale udt_name column_type column_key extra is_generated "
    "is_identity",
)
def _columns(session: Session) -> Iterator[tuple[Any, ...]]:
    for table in visible_tables(session):
        for position, field in enumerate(table.fields, 1):
            type_, (_, spelt, nullable, key, default, extra) = field.type, describe(table, field, session)
            digits = (type_.size, type_.scale) if type_.kind == "decimal" else (None, None)
            if type_.kind == "int":
                digits = len(str(2 ** ((type_.size or 0) - 1))) if session.flavour is MYSQL else type_.size, 0
            yield (
                *(session.database, *table.name, field.name, position, default, nullable, type_.name),
                *(type_.size if type_.kind == "text" else None, *digits, internal_type_name(type_), spelt, key, extra),
                *("ALWAYS" if field.computed else "NEVER", "YES" if field.always else "NO"),
            )


def describe(table: Table, field: Field, session: Session) -> tuple[Any, ...]:
    """A row of MySQL's DESCRIBE."""
    keys = [key for key in table.keys if key.columns[0] == field.name]
    role = "UNI" if any(key.unique and len(key.columns) == 1 for key in keys) else "MUL" if keys else ""
    default = None
    if field.default:
        bare = session.flavour is MYSQL and field.default.is_string
        default = field.default.name if bare else field.default.sql(session.flavour.value).removesuffix("()")
    elif field.sequence and session.flavour is not MYSQL and not field.always:
        default = f"nextval('{field.sequence.removeprefix('public.')}'::regclass)"
    nullable, extra = "NO" if field.required else "YES", "auto_increment" if field.sequence else ""
    return (
        field.name,
        mysql_type(field.type),
        nullable,
        "PRI" if field.name in table.primary_key else role,
        default,
        extra,
    )


def mysql_type(type_: t.SqlType) -> str:
    return f"{type_.name}({type_.scale})" if type_.scale and type_.kind in ("int", "timestamp", "time") else str(type_)


def _constraints(session: Session) -> Iterator[tuple[Table, str, str, tuple[str, ...]]]:
    for table in visible_tables(session):
        for key in table.keys:
            if key.unique:
                yield table, key.name, "PRIMARY KEY" if key.primary else "UNIQUE", key.columns
        yield from ((table, key.name, "FOREIGN KEY", key.columns) for key in table.foreign_keys)


@_lists(
    "information_schema.table_constraints", "constraint_schema constraint_name table_schema table_name constraint_type"
)
def _table_constraints(session: Session) -> Iterator[tuple[Any, ...]]:
    return ((table.name.schema, name, *table.name, kind) for table, name, kind, _ in _constraints(session))


@_lists(
    "information_schema.key_column_usage",
    "constraint_schema constraint_name table_schema table_name column_name #ordinal_position",
)
def _key_column_usage(session: Session) -> Iterator[tuple[Any, ...]]:
    for table, name, _, columns in _constraints(session):
        yield from ((table.name.schema, name, *table.name, column, at) for at, column in enumerate(columns, 1))


@_lists("information_schema.statistics", "table_schema table_name #non_unique index_name #seq_in_index column_name")
def _statistics(session: Session) -> Iterator[tuple[Any, ...]]:
    for table in visible_tables(session):
        for key in table.keys:
            yield from ((*table.name, int(not key.unique), key.name, *column) for column in enumerate(key.columns, 1))


@_lists("pg_catalog.pg_tables", "schemaname tablename tableowner")
def _pg_tables(session: Session) -> Iterator[tuple[Any, ...]]:
    return ((*table.name, USER) for table in visible_tables(session) if table.query is None)


@_lists("pg_catalog.pg_namespace", "#oid nspname")
def _pg_namespace(session: Session) -> Iterator[tuple[Any, ...]]:
    return ((relation_oid(Name(name, "")), name) for name in ("pg_catalog", *_schemas(session)))


@_lists("pg_catalog.pg_class", "#oid relname #relnamespace relkind relpersistence")
def _pg_class(session: Session) -> Iterator[tuple[Any, ...]]:
    for table in session.workspace.tables():
        kind = "v" if table.is_view else "m" if table.materialized else "r"
        namespace = relation_oid(Name(table.name.schema, ""))
        yield (
            relation_oid(table.name),
            table.name.table,
            namespace,
            kind,
            "t" if table.name.schema == TEMPORARY else "p",
        )


@_lists("pg_catalog.pg_type", "#oid typname #typnamespace #typarray typdelim")
def _pg_type(session: Session) -> Iterator[tuple[Any, ...]]:
    namespace = relation_oid(Name("pg_catalog", ""))
    return ((oid, name, namespace, ARRAY_OIDS.get(oid, 0), ",") for name, oid in TYPE_OIDS.items())
