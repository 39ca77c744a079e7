"""information_schema."""

from collections.abc import Iterator

from dagtest_sqlglot import exp

from dagtest.fakes.databases.catalog.listing import lists, visible_tables
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES_FAMILY
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.storage.tables import Check, Field, ForeignKey, Key, Name, Row, Table
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.oids import internal_type_name

TABLES = "table_catalog table_schema table_name table_type"
COLUMNS = (
    "table_catalog table_schema table_name column_name ordinal_position:int column_default is_nullable data_type"
    " character_maximum_length:int numeric_precision:int numeric_scale:int udt_name column_type column_key extra"
    " is_generated is_identity"
)


@lists("information_schema.schemata", "catalog_name schema_name")
def _schemata(session: DatabaseSession) -> Iterator[Row]:
    return ((session.database, name) for name in sorted(session.store.state.schemas))


@lists("information_schema.tables", f"{TABLES} engine table_rows:int data_length:int index_length:int", [MYSQL])
def _tables_with_sizes(session: DatabaseSession) -> Iterator[Row]:
    """The sizes are those of any small table."""
    for row in tables(session):
        table = session.store.state.unusable.get(Name(*row[1:3])) or row[3] == "VIEW" or session.table(row[1:3])
        yield *row, *(("InnoDB", len(table.rows), 16384, 0) if isinstance(table, Table) else (None,) * 4)


@lists("information_schema.partitions", "table_schema table_name partition_name", [MYSQL])
def _partitions(session: DatabaseSession) -> Iterator[Row]:
    return ((*table.name, name) for table in visible_tables(session) for name in table.partitions or [None])


@lists("information_schema.tables", TABLES, POSTGRES_FAMILY)
def tables(session: DatabaseSession) -> Iterator[Row]:
    for table in visible_tables(session):
        if not table.materialized:
            yield *_place(table, session), "VIEW" if table.is_view else "BASE TABLE"


@lists("information_schema.views", "table_catalog table_schema table_name")
def _views(session: DatabaseSession) -> Iterator[Row]:
    return (_place(table, session) for table in visible_tables(session) if table.is_view)


@lists("information_schema.columns", COLUMNS)
def columns(session: DatabaseSession) -> Iterator[Row]:
    for table in visible_tables(session):
        for position, field in enumerate(table.fields, 1):
            yield *_place(table, session), field.name, position, *_column(table, field, session)


def _place(table: Table, session: DatabaseSession) -> Row:
    return "def" if session.flavour is MYSQL else session.database, *table.name


def _column(table: Table, field: Field, session: DatabaseSession) -> Row:
    _, spelt, nullable, key, default, extra = describe(table, field, session)
    type_, is_enum = field.type, field.type.labels and session.flavour is not MYSQL
    length = type_.size if type_.kind == "text" else None
    internal_name = f"_{internal_type_name(type_.item)}" if type_.element else internal_type_name(type_)
    return (
        *(default, nullable, "USER-DEFINED" if is_enum else type_.name, length, *_digits(type_, session)),
        *(internal_name, spelt, key, extra),
        *("ALWAYS" if field.computed else "NEVER", "YES" if field.sequence and not field.serial else "NO"),
    )


def _digits(type_: t.SqlType, session: DatabaseSession) -> tuple[int | None, int | None]:
    """Precision and scale. Postgres counts the precision of integers and floats in bits."""
    match type_.kind:
        case "decimal":
            return type_.size, type_.scale if type_.size else None
        case "int" if session.flavour is MYSQL:
            return len(str(2 ** ((type_.size or 0) - 1))), 0
        case "int":
            return type_.size, 0
        case "float" if session.flavour is not MYSQL:
            return (24 if type_ == t.REAL else 53), None
    return None, None


def describe(table: Table, field: Field, session: DatabaseSession) -> Row:
    """A row of MySQL's DESCRIBE."""
    nullable, extra = "NO" if field.required else "YES", "auto_increment" if field.sequence else ""
    return field.name, mysql_type(field.type), nullable, _role(table, field), default_text(field, session), extra


def _role(table: Table, field: Field) -> str:
    if field.name in table.primary_key:
        return "PRI"
    keys = [key for key in table.keys if key.columns[:1] == (field.name,)]
    if any(key.unique and len(key.columns) == 1 for key in keys):
        return "UNI"
    return "MUL" if keys else ""


def default_text(field: Field, session: DatabaseSession) -> str | None:
    if field.default is None:
        return f"nextval('{str(field.sequence).removeprefix('public.')}'::regclass)" if field.serial else None
    if session.flavour is MYSQL and field.default.is_string:
        return field.default.name
    if isinstance(field.default, exp.Boolean):
        return str(int(field.default.this)) if session.flavour is MYSQL else str(field.default.this).lower()
    if isinstance(field.default, exp.Null):
        return None
    if field.default.is_string:
        type_name = "bpchar" if field.type.padded else field.type.name
        return f"{field.default.sql(session.flavour.value)}::{type_name}"
    return field.default.sql(session.flavour.value).replace("TIMESTAMP()", "TIMESTAMP")


def mysql_type(type_: t.SqlType) -> str:
    if type_.name == "bit":
        return f"bit({type_.size})"
    return f"{type_.name}({type_.scale})" if type_.scale and type_.kind in ("int", "timestamp", "time") else str(type_)


def constraints_of(tables: list[Table]) -> Iterator[tuple[Table, str, str, tuple[str, ...], Key | ForeignKey | Check]]:
    for table in tables:
        for key in table.keys:
            if key.unique and not key.index_only:
                yield table, key.name, "PRIMARY KEY" if key.primary else "UNIQUE", key.columns, key
        yield from ((table, key.name, "FOREIGN KEY", key.columns, key) for key in table.foreign_keys)
        yield from ((table, check.name, "CHECK", (), check) for check in table.checks)


@lists(
    "information_schema.table_constraints", "constraint_schema constraint_name table_schema table_name constraint_type"
)
def _table_constraints(session: DatabaseSession) -> Iterator[Row]:
    for table, name, kind, _, _ in constraints_of(visible_tables(session)):
        yield table.name.schema, name, *table.name, kind


@lists(
    "information_schema.key_column_usage",
    "constraint_schema constraint_name table_schema table_name column_name ordinal_position:int",
)
def _key_column_usage(session: DatabaseSession) -> Iterator[Row]:
    for table, name, _, names, _ in constraints_of(visible_tables(session)):
        yield from ((table.name.schema, name, *table.name, column, at) for at, column in enumerate(names, 1))


@lists(
    "information_schema.statistics",
    "table_schema table_name non_unique:int index_name seq_in_index:int column_name",
    [MYSQL],
)
def _statistics(session: DatabaseSession) -> Iterator[Row]:
    for table in visible_tables(session):
        for key in table.keys:
            yield from ((*table.name, int(not key.unique), key.name, *column) for column in enumerate(key.columns, 1))
