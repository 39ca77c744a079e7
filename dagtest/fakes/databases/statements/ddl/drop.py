"""DROP, of tables and views."""

from dataclasses import replace

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.ddl.views import dependent_views
from dagtest.fakes.databases.statements.dml.foreign_keys import children
from dagtest.fakes.databases.statements.registry import command
from dagtest.fakes.databases.storage.tables import TEMPORARY, Name, Table


@command("DROP TABLE, DROP VIEW, DROP MATERIALIZED VIEW", "definition")
@command("DROP TEMPORARY TABLE", "definition", [MYSQL])
def drop(reader: Reader, session: DatabaseSession) -> None:
    temporary, kind = "TEMPORARY" in reader.opening, reader.opening.removeprefix("DROP ").removeprefix("TEMPORARY ")
    lenient, targets = bool(reader.accept("IF EXISTS")), reader.several(reader.dotted_name)
    cascade = reader.accept("CASCADE", "RESTRICT") == "CASCADE" and reader.flavour is not MYSQL
    reader.finish()
    names = [Name(TEMPORARY, parts[-1]) if temporary else session.resolve(parts) for parts in targets]
    tables = [table for name in names if (table := _existing(name, kind, lenient, session))]
    drop_tables(tables, session, cascade=cascade)


def _existing(name: Name, kind: str, lenient: bool, session: DatabaseSession) -> Table | None:
    table = session.workspace.find(name)
    if table is None and not (lenient or name in session.store.state.unusable):
        is_explained = session.workspace.was_dropped(name) or name.schema == TEMPORARY
        raise Fault.NO_TABLE_TO_DROP(name).lacking(None if is_explained else name)
    # A data file may stand in for a view.
    if table and table.kind != kind and not table.undeclared:
        if session.flavour is MYSQL and lenient:
            return None
        raise Fault.WRONG_OBJECT(name.table, kind.lower())
    session.workspace.assign(session.store.state.unusable, name, None)
    if table is None:
        session.drop(name)
    return table


def drop_tables(tables: list[Table], session: DatabaseSession, *, cascade: bool) -> None:
    for table in tables:
        session.drop(table.name)
    for table in tables:
        views = dependent_views(table.name, session)
        referring = [child for child, _ in children(table.name, session)] if session.checks_foreign_keys else []
        if not cascade and (blocking := views + referring):
            raise Fault.DEPENDED_ON(table.name.table, blocking[0].name.table)
        for child in referring:
            kept = tuple(key for key in child.foreign_keys if key.parent != table.name)
            session.workspace.put(child.name, replace(child, foreign_keys=kept))
        drop_tables(views, session, cascade=cascade)


@command("DROP FUNCTION IF EXISTS, DROP PROCEDURE IF EXISTS, DROP TRIGGER IF EXISTS", "definition", [POSTGRES])
def drop_routine(reader: Reader, session: DatabaseSession) -> None:
    """The fake holds none, and setup scripts often begin by dropping theirs."""


def unknown_object(name: str, session: DatabaseSession) -> SqlError:
    """Fixtures often leave out indexes and the like, so a task is not blamed for naming one."""
    if session.on_demand:
        return UnsupportedError(f"changing {name}, which nobody created; add it to the fixtures")
    return Fault.NO_OBJECT(name)
