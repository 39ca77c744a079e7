"""information_schema."""

from collections.abc import Iterator

from dagtest.fakes.databases.catalog.listing import lists, visible_tables
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.session import Session
from dagtest.fakes.databases.storage.tables import Field, Row, Table
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.oids import internal_type_name


@lists("information_schema.schemata", "catalog_name schema_name")
def _schemata(session: Session) -> Iterator[Row]:
    return ((session.database, name) for name in sorted(session.store.state.schemas))


@lists("information_schema.tables", "table_catalog table_schema table_name table_type")
def _tables(session: Session) -> Iterator[Row]:
    for table in visible_tables(session):
        if not table.materialized:
            yield session.database, *table.name, "VIEW" if table.is_view else "BASE TABLE"


@lists(
    "information_schema.columns",
    "table_catalog table_schema table_name column_name ordinal_position:int column_default is_nullable data_type"
    " character_maximum_length:int numeric_precision:int numeric_scale:int udt_name column_type column_key extra"
    " is_generated is_identity",
)
def _columns(session: Session) -> Iterator[Row]:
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


def describe(table: Table, field: Field, session: Session) -> Row:
    """A row of MySQL's DESCRIBE."""
    keys = [key for key in table.keys if key.columns[:1] == (field.name,)]
    role = "UNI" if any(key.unique and len(key.columns) == 1 for key in keys) else "MUL" if keys else ""
    default = default_text(field, session)
    nullable, extra = "NO" if field.required else "YES", "auto_increment" if field.sequence else ""
    return (
        field.name,
        mysql_type(field.type),
        nullable,
        "PRI" if field.name in table.primary_key else role,
        default,
        extra,
    )


def default_text(field: Field, session: Session) -> str | None:
    if field.default is None:
        serial = field.sequence and session.flavour is not MYSQL and not field.always
        return f"nextval('{str(field.sequence).removeprefix('public.')}'::regclass)" if serial else None
    if session.flavour is MYSQL and field.default.is_string:
        return field.default.name
    return field.default.sql(session.flavour.value).replace("TIMESTAMP()", "TIMESTAMP")


def mysql_type(type_: t.SqlType) -> str:
    return f"{type_.name}({type_.scale})" if type_.scale and type_.kind in ("int", "timestamp", "time") else str(type_)


def _constraints(session: Session) -> Iterator[tuple[Table, str, str, tuple[str, ...]]]:
    for table in visible_tables(session):
        for key in table.keys:
            if key.unique:
                yield table, key.name, "PRIMARY KEY" if key.primary else "UNIQUE", key.columns
        yield from ((table, key.name, "FOREIGN KEY", key.columns) for key in table.foreign_keys)


@lists(
    "information_schema.table_constraints", "constraint_schema constraint_name table_schema table_name constraint_type"
)
def _table_constraints(session: Session) -> Iterator[Row]:
    return ((table.name.schema, name, *table.name, kind) for table, name, kind, _ in _constraints(session))


@lists(
    "information_schema.key_column_usage",
    "constraint_schema constraint_name table_schema table_name column_name ordinal_position:int",
)
def _key_column_usage(session: Session) -> Iterator[Row]:
    for table, name, _, columns in _constraints(session):
        yield from ((table.name.schema, name, *table.name, column, at) for at, column in enumerate(columns, 1))


@lists(
    "information_schema.statistics", "table_schema table_name non_unique:int index_name seq_in_index:int column_name"
)
def _statistics(session: Session) -> Iterator[Row]:
    for table in visible_tables(session):
        for key in table.keys:
            yield from ((*table.name, int(not key.unique), key.name, *column) for column in enumerate(key.columns, 1))
