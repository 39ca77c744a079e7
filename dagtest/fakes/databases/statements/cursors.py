"""Server-side cursors, which drivers use to read a large result in parts."""

from dataclasses import replace

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import POSTGRES_FAMILY
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.registry import Result, command, statement
from dagtest.fakes.databases.statements.select import select
from dagtest.fakes.databases.translate.scope import QueryScope


@statement("DECLARE", "query", POSTGRES_FAMILY)
def declare(reader: Reader, scope: QueryScope) -> Result:
    session = scope.context.session
    reader.expect("DECLARE")
    name = reader.name()
    reader.expect("NO SCROLL CURSOR", "SCROLL CURSOR", "CURSOR")
    if reader.accept("WITH HOLD", "WITHOUT HOLD") != "WITH HOLD" and not session.in_transaction:
        raise Fault.NO_TRANSACTION("DECLARE CURSOR")
    reader.expect("FOR")
    session.cursors[name] = select(reader, scope)
    return Result("DECLARE CURSOR")


@statement("FETCH, FETCH FORWARD, FETCH NEXT", "session", POSTGRES_FAMILY)
def fetch(reader: Reader, scope: QueryScope) -> Result:
    count = _read_count(reader)
    reader.accept("FROM", "IN")
    cursor = scope.context.session.cursors[_read_name(reader, scope.context.session)]
    rows = [] if scope.context.describing else cursor.rows[:count]
    del cursor.rows[: len(rows)]
    return replace(cursor, tag="FETCH", count=len(rows), rows=rows)


def _read_count(reader: Reader) -> int | None:
    if reader.accept("ALL"):
        return None
    return reader.integer() if reader.word().isdigit() else 1


@command("CLOSE", "session", POSTGRES_FAMILY)
def close(reader: Reader, session: DatabaseSession) -> None:
    del session.cursors[_read_name(reader, session)]


def _read_name(reader: Reader, session: DatabaseSession) -> str:
    name = reader.name()
    reader.finish()
    if name not in session.cursors:
        raise Fault.NO_OBJECT(name)
    return name
