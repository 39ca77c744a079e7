"""Renaming tables and views."""

from dataclasses import replace

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.ddl.views import follow_rename
from dagtest.fakes.databases.statements.dml.foreign_keys import children
from dagtest.fakes.databases.statements.registry import command
from dagtest.fakes.databases.storage.tables import TEMPORARY, Name, Table


@command("RENAME TABLE", "definition", [MYSQL])
def rename_tables(reader: Reader, session: DatabaseSession) -> None:
    reader.several(lambda: _rename_next(reader, session))
    reader.finish()


def _rename_next(reader: Reader, session: DatabaseSession) -> None:
    table = session.table(reader.dotted_name())
    reader.expect("TO")
    rename(table, session.new_name(reader.dotted_name()), session)


def read_new_name(table: Table, reader: Reader, session: DatabaseSession) -> Name | None:
    """The name that an ALTER TABLE gives, if it is of that kind."""
    if reader.flavour is POSTGRES and reader.accept("SET SCHEMA"):
        return session.new_name([reader.name(), table.name.table])
    if reader.flavour is MYSQL and reader.accept("RENAME TO", "RENAME AS"):
        return session.new_name(reader.dotted_name(), temporary=table.name.schema == TEMPORARY)
    if not reader.accept("RENAME TO"):
        return None
    name = reader.name()
    if reader.sees("."):
        raise Fault.SYNTAX("the new name of a table cannot have a schema")
    return Name(table.name.schema, name)


def rename(table: Table, name: Name, session: DatabaseSession) -> None:
    if session.workspace.find(name):
        raise Fault.TABLE_EXISTS(name.table)
    session.drop(table.name)
    session.write(replace(table, name=name, unfilled=False), "replace", added=len(table.rows))
    follow_rename(table.name, name, session)
    for child, _ in children(table.name, session):
        keys = tuple(replace(key, parent=name) if key.parent == table.name else key for key in child.foreign_keys)
        session.workspace.put(child.name, replace(child, foreign_keys=keys))
