"""Tables that no fixture supplies: from the repository's DDL, from its other schemas, or guessed from a statement."""

from dataclasses import replace

from dagtest.fakes.databases.ddl_search import find_ddl
from dagtest.fakes.databases.errors import SqlError
from dagtest.fakes.databases.execution import execute
from dagtest.fakes.databases.given import columns_of, table_from
from dagtest.fakes.databases.recording import uri
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.storage.tables import Name, Table
from dagtest.fakes.databases.values.plain import optional
from dagtest.model.tables import Column


def supply(session: DatabaseSession, name: Name, sql: str | None) -> bool:
    """Make a missing table, or guess a guessed one's columns again. Tells whether anything changed."""
    state, old = session.store.state, session.workspace.find(name)
    if old is None and _define(session, name):
        return True

    def known_columns(dotted: str) -> list[Column] | None:
        table = session.workspace.find(session.resolve(dotted.split(".")))
        return columns_of(table if table.fields else session.table(table.name)) if table else None

    stand_in = session.store.stage.stand_in(uri(session.flavour, name), sql, known_columns)
    if stand_in is None:
        return False
    table = table_from(name, optional(stand_in.columns), session.flavour, guessed=True)
    table = replace(table, unfilled=stand_in.origin is not None, assumed=stand_in.origin is None)
    if old is None:
        state.tables[name] = table
        state.schemas.update(filter(None, [name.schema]))
    elif table.fields != old.fields:
        session.workspace.put(name, _with_rows_of(old, table))
    return old is None or table.fields != old.fields


def _with_rows_of(old: Table, table: Table) -> Table:
    kept = [old.fields.index(field) if field in old.fields else None for field in table.fields]
    rows = {key: tuple(None if at is None else row[at] for at in kept) for key, row in old.rows.items()}
    return replace(table, rows=rows)


def _define(asking: DatabaseSession, name: Name) -> bool:
    store, session = asking.store, DatabaseSession(asking.store, loads=True)
    steps, is_certain = find_ddl(store.stage, store.flavour, "table", name)
    activity, store.stage.activity = store.stage.activity, None
    try:
        for step in steps:
            session.use(step.schema)
            execute(session, step.statement)
    except SqlError:
        # The stage may still know its columns.
        is_certain = False
    finally:
        store.stage.activity = activity
    if not is_certain:
        store.state.tables.pop(name, None)
    store.state.dropped.discard(name)
    return name in store.state.tables
