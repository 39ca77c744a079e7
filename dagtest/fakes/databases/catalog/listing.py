"""The table of system tables."""

from collections.abc import Callable, Iterable, Sequence

from dagtest.fakes.databases.flavour import ALL, POSTGRES_FAMILY, Flavour
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.storage.tables import TEMPORARY, Field, Name, Row, Table
from dagtest.fakes.databases.values import types as t

USER = "dagtest"
Rows = Callable[[DatabaseSession], Iterable[Row]]

_TYPES = {
    "": t.TEXT,
    "int": t.INT,
    "bool": t.BOOL,
    "ints": t.array(t.INT),
    "vector": t.VECTOR,
    "texts": t.array(t.TEXT),
    "timestamp": t.TIMESTAMP,
}
_TABLES: dict[tuple[Name, Flavour], tuple[tuple[Field, ...], Rows]] = {}


def lists(name: str, columns: str, flavours: Sequence[Flavour] = ()) -> Callable[[Rows], Rows]:
    """Register the function that gives a table's rows. A column is text unless written as `name:type`."""

    everywhere = ALL if name.startswith("information_schema.") else POSTGRES_FAMILY

    def register(rows: Rows) -> Rows:
        parts = (column.partition(":") for column in columns.split())
        fields = tuple(Field(column, _TYPES[type_]) for column, _, type_ in parts)
        _TABLES.update({(Name(*name.split(".")), flavour): (fields, rows) for flavour in flavours or everywhere})
        return rows

    return register


def system_table(parts: Sequence[str], session: DatabaseSession) -> Table | None:
    name = Name(parts[-2].lower() if len(parts) > 1 else "pg_catalog", parts[-1].lower())
    if (name, session.flavour) not in _TABLES:
        return None
    for table in session.workspace.tables():
        # A table that has only a data file gets its columns when that is read.
        if table.guessed and table.unfilled and table.name not in session.store.state.unusable:
            session.table(table.name)
    fields, rows = _TABLES[name, session.flavour]
    return Table(name, fields, rows=dict(enumerate(rows(session))), any_case=True)


def visible_tables(session: DatabaseSession) -> list[Table]:
    lasting = (table for table in session.workspace.tables() if table.name.schema != TEMPORARY)
    return sorted(lasting, key=lambda table: table.name)
