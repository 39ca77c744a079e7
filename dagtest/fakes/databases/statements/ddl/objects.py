"""Schemas, sequences, enums and extensions."""

from dataclasses import replace
from typing import Any

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.ddl.drop import drop_tables, unknown_object
from dagtest.fakes.databases.statements.ddl.rename import rename
from dagtest.fakes.databases.statements.registry import Result, command, statement
from dagtest.fakes.databases.storage.tables import Counter, Name
from dagtest.fakes.databases.translate.scope import QueryScope

_HARMLESS_EXTENSIONS = ("uuid-ossp", "pgcrypto", "pg_stat_statements", "pg_trgm", "btree_gin", "btree_gist", "plpgsql")
_OUT_OF_REACH = 2**31 - 1
"""A MAXVALUE that only repeats the range of an integer, as dumps write it."""
_SCHEMA_OPTIONS = ("AUTHORIZATION", "DEFAULT", "CHARACTER SET", "CHARSET", "COLLATE", "QUOTA")


@statement("CREATE SCHEMA", "definition")
@statement("CREATE DATABASE", "definition", [MYSQL])
def create_schema(reader: Reader, scope: QueryScope) -> Result:
    session = scope.context.session
    lenient, name = reader.accept("IF NOT EXISTS"), reader.name()
    if not reader.sees(*_SCHEMA_OPTIONS):
        reader.finish()
    if not (name in session.store.state.schemas and (lenient or session.loading_fixtures)):
        _change_schemas(session, added=name)
    return Result("CREATE SCHEMA", 1 if scope.context.mysql else None)


@command("ALTER SCHEMA", "definition", POSTGRES_FAMILY)
def alter_schema(reader: Reader, session: DatabaseSession) -> None:
    session.require_schema(name := reader.name())
    if reader.expect("RENAME TO", "OWNER TO", "QUOTA") == "RENAME TO":
        _change_schemas(session, new := reader.name(), removed=name)
        reader.finish()
        for table in session.workspace.tables(name):
            rename(session.table(table.name), Name(new, table.name.table), session)


def _change_schemas(session: DatabaseSession, added: str = "", removed: str = "") -> None:
    state = session.store.state
    if added in state.schemas:
        raise Fault.SCHEMA_EXISTS(added)
    session.workspace.assign(vars(state), "schemas", {*state.schemas, added} - {removed, ""})


@command("DROP SCHEMA", "definition")
@command("DROP DATABASE", "definition", [MYSQL])
def drop_schema(reader: Reader, session: DatabaseSession) -> None:
    lenient, names = reader.accept("IF EXISTS"), reader.several(reader.name)
    cascade = reader.flavour is MYSQL or reader.accept("CASCADE", "RESTRICT") == "CASCADE"
    reader.finish()
    for name in names:
        tables = session.workspace.tables(name)
        if tables and not cascade:
            raise Fault.DEPENDED_ON(f"schema {name}", tables[0].name)
        drop_tables(tables, session, cascade=True)
        if name in session.store.state.schemas:
            _change_schemas(session, removed=name)
        elif not (lenient or session.on_demand):
            raise Fault.NO_SCHEMA(name)


@command("CREATE EXTENSION", "definition", [POSTGRES])
def create_extension(reader: Reader, session: DatabaseSession) -> None:
    reader.accept("IF NOT EXISTS")
    if (name := reader.name()) not in _HARMLESS_EXTENSIONS:
        raise UnsupportedError(f"the extension {name}")


@command("CREATE TYPE", "definition", [POSTGRES])
def create_enum(reader: Reader, session: DatabaseSession) -> None:
    name = reader.dotted_name()[-1]
    reader.expect("AS ENUM")
    labels = tuple(reader.enclosed(reader.string))
    reader.finish()
    if name in session.store.state.enums:
        raise Fault.TABLE_EXISTS(name)
    session.workspace.assign(session.store.state.enums, name, labels)


@command("DROP TYPE, DROP SEQUENCE", "definition", [POSTGRES])
def drop_enum_or_sequence(reader: Reader, session: DatabaseSession) -> None:
    lenient, parts = reader.accept("IF EXISTS"), reader.dotted_name()
    cascade = reader.accept("CASCADE", "RESTRICT") == "CASCADE"
    reader.finish()
    is_type = reader.opening == "DROP TYPE"
    objects: dict[str, Any] = session.store.state.enums if is_type else session.store.state.counters
    name = parts[-1] if is_type else str(session.resolve(parts))
    for table in session.workspace.tables():
        if any(field.sequence == name or (field.type.labels and field.type.name == name) for field in table.fields):
            if cascade:
                raise UnsupportedError(f"{reader.opening} of {name}, which {table.name} uses")
            raise Fault.DEPENDED_ON(name, table.name)
    if not (lenient or name in objects):
        raise unknown_object(name, session)
    session.workspace.assign(objects, name, None)


@command("CREATE SEQUENCE", "definition", [POSTGRES])
def create_sequence(reader: Reader, session: DatabaseSession) -> None:
    lenient, name = reader.accept("IF NOT EXISTS"), str(session.new_name(reader.dotted_name()))
    counter = read_counter(reader)
    reader.finish()
    if name not in session.store.state.counters:
        session.workspace.assign(session.store.state.counters, name, counter)
    elif not lenient:
        raise Fault.TABLE_EXISTS(name)


@command("ALTER SEQUENCE", "definition", [POSTGRES])
def alter_sequence(reader: Reader, session: DatabaseSession) -> None:
    counters = session.store.state.counters
    name = str(session.resolve(reader.dotted_name()))
    if name not in counters:
        raise unknown_object(name, session)
    if reader.expect("RESTART", "OWNER TO", "OWNED BY") == "RESTART":
        reader.accept("WITH")
        counter = counters[name].restarted() if reader.done else replace(counters[name], next=reader.integer())
        reader.finish()
        session.workspace.assign(counters, name, counter)


def read_counter(reader: Reader) -> Counter:
    """The options of a sequence or of an identity column."""
    numbers = {"INCREMENT": 1, "MINVALUE": 1}
    if reader.accept("SEQUENCE NAME"):
        reader.dotted_name()
    while word := reader.accept("START", "INCREMENT", "CACHE", "MINVALUE", "MAXVALUE", "NO", "AS"):
        reader.accept("WITH", "BY")
        if word in ("NO", "AS"):
            reader.take()
        else:
            numbers[word] = reader.integer()
    if numbers["INCREMENT"] <= 0 or numbers.get("MAXVALUE", _OUT_OF_REACH) < _OUT_OF_REACH:
        raise UnsupportedError("a sequence that counts down or has a low MAXVALUE")
    start = numbers.get("START", numbers["MINVALUE"])
    return Counter(start, numbers["INCREMENT"], start)
