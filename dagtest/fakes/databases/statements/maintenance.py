"""Statements that change no answer: the fake has one user, who may do everything, and runs one statement at a time."""

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.registry import Result, command, statement
from dagtest.fakes.databases.storage.tables import Row
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.values.types import TEXT

_OPTIONS = ("FULL", "ANALYZE", "VERBOSE", "FREEZE", "SORT ONLY", "DELETE ONLY", "REINDEX", "RECLUSTER")


@statement("VACUUM, ANALYZE", "definition", POSTGRES_FAMILY)
def maintain(reader: Reader, scope: QueryScope) -> Result:
    if reader.opening == "VACUUM":
        scope.context.session.require_no_transaction("VACUUM")
    if reader.sees("("):
        reader.skip()
    while reader.accept(*_OPTIONS):
        pass
    if reader.accept("COMPRESSION"):
        raise UnsupportedError("ANALYZE COMPRESSION")
    if not (reader.done or reader.sees("TO", "PREDICATE COLUMNS", "ALL COLUMNS")):
        reader.several(lambda: _check_columns(reader, scope))
    if not reader.sees("TO", "PREDICATE COLUMNS", "ALL COLUMNS", "BOOST"):
        reader.finish()
    return Result(reader.opening)


def _check_columns(reader: Reader, scope: QueryScope) -> None:
    table = scope.context.table(reader.dotted_name())
    if reader.sees("("):
        table.positions(reader.enclosed(reader.name))


@statement("ANALYZE TABLE, OPTIMIZE TABLE", "definition", [MYSQL])
def maintain_and_report(reader: Reader, scope: QueryScope) -> Result:
    operation = reader.opening.split()[0].lower()
    tables = [scope.context.table(parts) for parts in reader.several(reader.dotted_name)]
    rows: list[Row] = [(str(table.name), operation, "status", "OK") for table in tables]
    return Result("SELECT", len(rows), ["Table", "Op", "Msg_type", "Msg_text"], [TEXT] * 4, rows)


@command("LOCK, LOCK TABLE", "definition", POSTGRES_FAMILY)
def lock(reader: Reader, session: DatabaseSession) -> None:
    if reader.flavour is POSTGRES and not (session.in_transaction or session.in_script):
        raise Fault.NO_TRANSACTION("LOCK TABLE")
    reader.accept("ONLY")
    _check_tables(reader, session)


@statement("COMMENT", "definition", POSTGRES_FAMILY)
def comment(reader: Reader, scope: QueryScope) -> Result:
    if reader.accept("ON COLUMN") and not scope.context.session.loading_fixtures:
        *table, column = reader.dotted_name()
        if not table:
            raise Fault.SYNTAX("column name must be qualified")
        scope.context.table(table).position(column)
    elif reader.accept("ON TABLE", "ON VIEW"):
        _check_tables(reader, scope.context.session)
    return Result("COMMENT")


@command("GRANT, REVOKE", "definition", POSTGRES_FAMILY)
def grant(reader: Reader, session: DatabaseSession) -> None:
    if reader.sees("ASSUMEROLE"):
        return
    reader.skip_to("ON")
    # Any other kind of object has a word before its name, such as SCHEMA.
    if reader.accept("ON") and (reader.accept("TABLE") or reader.word(1) in (".", ",", "TO", "FROM")):
        _check_tables(reader, session)


def _check_tables(reader: Reader, session: DatabaseSession) -> None:
    """No row or column of them is used, so a task needs no fixture for them."""
    for parts in reader.several(reader.dotted_name):
        name = session.resolve(parts)
        is_known = not session.on_demand or (session.workspace.was_dropped(name) and not session.loading_fixtures)
        if is_known and str(name) not in session.store.state.counters and not session.workspace.find(name):
            session.table(parts)


@statement("GRANT, REVOKE, LOCK, LOCK TABLES, UNLOCK, UNLOCK TABLES, FLUSH", "definition", [MYSQL])
@statement("DEALLOCATE", "definition")
@statement("ALTER DEFAULT PRIVILEGES", "definition", POSTGRES_FAMILY)
@statement("LISTEN, UNLISTEN, NOTIFY, REINDEX, CLUSTER", "definition", [POSTGRES])
def without_effect(reader: Reader, scope: QueryScope) -> Result:
    return Result(reader.opening)
