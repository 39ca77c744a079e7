"""TRUNCATE."""

from dataclasses import replace

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.dml.foreign_keys import children
from dagtest.fakes.databases.statements.registry import command
from dagtest.fakes.databases.storage.tables import Table


@command("TRUNCATE, TRUNCATE TABLE", "definition")
def truncate(reader: Reader, session: DatabaseSession) -> None:
    if reader.flavour is POSTGRES:
        reader.accept("ONLY")
        targets = reader.several(reader.dotted_name)
        restart = reader.accept("RESTART IDENTITY", "CONTINUE IDENTITY") == "RESTART IDENTITY"
        cascade = reader.accept("CASCADE", "RESTRICT") == "CASCADE"
    else:
        targets, restart, cascade = [reader.dotted_name()], reader.flavour is MYSQL, False
    reader.finish()
    tables = [session.table(parts) for parts in targets]
    if session.checks_foreign_keys and reader.flavour is not REDSHIFT:
        _add_children(tables, cascade, session)
    for table in tables:
        _empty(table, restart, session)
    if reader.flavour is REDSHIFT:
        # Redshift's TRUNCATE commits the transaction that it runs in, and a new one begins.
        session.workspace.commit()


def _add_children(tables: list[Table], cascade: bool, session: DatabaseSession) -> None:
    for table in tables:
        for child, _ in children(table.name, session):
            if all(child.name != other.name for other in tables):
                if not cascade:
                    raise Fault.TRUNCATE_PARENT(child.name)
                tables.append(session.table(child.name))


def _empty(table: Table, restart: bool, session: DatabaseSession) -> None:
    if table.materialized and session.flavour is REDSHIFT:
        raise UnsupportedError("truncating a materialized view")
    if table.query is not None:
        raise Fault.WRONG_OBJECT(table.name.table, "table")
    session.write(replace(table.emptied(), unfilled=False), "replace", removed=len(table.rows))
    counters = session.store.state.counters
    if restart:
        for name in table.sequences:
            session.workspace.assign(counters, name, counters[name].restarted())
