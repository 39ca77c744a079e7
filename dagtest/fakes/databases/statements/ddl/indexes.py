"""CREATE INDEX and DROP INDEX."""

from dataclasses import replace

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.ddl.definition import Definition
from dagtest.fakes.databases.statements.ddl.drop import unknown_object
from dagtest.fakes.databases.statements.ddl.validation import check_expression, validated
from dagtest.fakes.databases.statements.registry import Result, command, statement
from dagtest.fakes.databases.storage.tables import Key, Table
from dagtest.fakes.databases.translate.scope import QueryScope


@statement("CREATE INDEX, CREATE UNIQUE INDEX", "definition", [MYSQL, POSTGRES])
def create_index(reader: Reader, scope: QueryScope) -> Result:
    context, session = scope.context, scope.context.session
    unique = reader.opening == "CREATE UNIQUE INDEX"
    if reader.accept("CONCURRENTLY"):
        session.require_no_transaction("CREATE INDEX CONCURRENTLY")
    lenient = not context.mysql and reader.accept("IF NOT EXISTS")
    name = "" if reader.sees("ON") else reader.name()
    reader.expect("ON ONLY", "ON")
    table = context.table(reader.dotted_name())
    # An index's name must be unique in its table in MySQL, and in its schema in Postgres.
    neighbours = session.workspace.tables(table.name.schema)
    if any(key.name == name for other in ([table] if context.mysql else neighbours) for key in other.keys):
        if lenient:
            return Result("CREATE INDEX")
        raise Fault.INDEX_EXISTS(name)
    if reader.accept("USING"):
        reader.take()
    definition = Definition(table, reader, context)
    definition.add_key(Key(name, definition.key_columns(unique), unique, index_only=not context.mysql))
    if reader.accept("INCLUDE"):
        table.positions(reader.enclosed(reader.name))
    if reader.accept("WITH"):
        reader.skip()
    if not unique and reader.accept("WHERE"):
        check_expression(reader.expression(), table, context)
    reader.finish()
    session.workspace.put(table.name, validated(definition.table, list(table.rows.values()), context))
    return Result("CREATE INDEX")


@command("DROP INDEX", "definition", [MYSQL, POSTGRES])
def drop_index(reader: Reader, session: DatabaseSession) -> None:
    if reader.accept("CONCURRENTLY"):
        session.require_no_transaction("DROP INDEX CONCURRENTLY")
    lenient, targets = reader.accept("IF EXISTS"), reader.several(reader.dotted_name)
    owner = session.table(reader.dotted_name()) if reader.flavour is MYSQL and reader.accept("ON") else None
    reader.accept("CASCADE", "RESTRICT")
    reader.finish()
    for *schema, name in targets:
        tables = [owner] if owner else session.workspace.tables(*schema[-1:])
        if found := _find(name, tables):
            table, key = found
            if reader.flavour is POSTGRES and not key.index_only:
                raise Fault.DEPENDED_ON(f"index {name}", f"constraint {name}")
            session.workspace.put(table.name, replace(table, keys=tuple(own for own in table.keys if own != key)))
        elif not lenient:
            raise unknown_object(name, session)


def _find(name: str, tables: list[Table]) -> tuple[Table, Key] | None:
    return next(((table, key) for table in tables for key in table.keys if key.name == name), None)
