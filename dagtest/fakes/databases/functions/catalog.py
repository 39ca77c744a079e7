"""Functions that look things up in pg_catalog, and Postgres's sequences."""

from collections.abc import Hashable
from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.catalog.pg_catalog import constraints, field_type, oid_of
from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, POSTGRES_FAMILY
from dagtest.fakes.databases.functions.registry import Call, bound, in_duckdb, rule
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.storage.store import Store
from dagtest.fakes.databases.storage.tables import Counter, Name
from dagtest.fakes.databases.translate.coercion import typed
from dagtest.fakes.databases.translate.terms import Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.oids import TYPE_OIDS

in_duckdb("pg_type_is_visible pg_collation_is_visible", "any", t.BOOL, "true", [POSTGRES])
in_duckdb("pg_get_expr", "text any any?", t.TEXT, "{}", POSTGRES_FAMILY)
# With three arguments it is asked about indexes on expressions, of which the catalog lists none.
in_duckdb("pg_get_indexdef", "any any any", t.TEXT, "NULL", [POSTGRES])


def _looked_up(key: Term, answers: dict[Any, Any], result: t.SqlType) -> Term:
    if key.constant and isinstance(key.value, Hashable):
        return constant(answers.get(key.value), result)
    keys, values = constant(list(answers), t.array(key.type)), constant(list(answers.values()), t.array(result))
    return native(f"list_extract({values.sql}, list_position({keys.sql}, {key.sql}))", result)


def _name_parts(text: str) -> list[str]:
    return [part.strip('"') if part.startswith('"') else part.lower() for part in text.split(".")]


def _named(call: Call) -> Name:
    """The relation that the first argument spells, past any cast to regclass."""
    if call.nodes and isinstance(call.nodes[0], exp.Cast):
        call.nodes[0] = call.nodes[0].this
    if not call.terms or not isinstance(call.terms[0].value, str):
        raise call.unsupported()
    return call.context.session.resolve(_name_parts(call.terms[0].value))


def _shown_names(session: DatabaseSession) -> dict[Name, str]:
    names = (table.name for table in session.workspace.tables())
    return {name: name.table if session.resolve([name.table]) == name else str(name) for name in names}


@rule("to_regclass", POSTGRES_FAMILY)
def to_regclass(call: Call) -> Term:
    return constant(_shown_names(call.context.session).get(_named(call)), t.TEXT)


@rule("::regclass", POSTGRES_FAMILY)
def as_regclass(call: Call) -> Term:
    (term,) = call.terms
    if term.kind == "int":
        return term.retyped(t.REGCLASS)
    if term.constant:
        name = _named(call)
        return constant(oid_of(*name if name.table.startswith("pg_") else call.context.table(name).name), t.REGCLASS)
    return _looked_up(
        term, {shown: oid_of(*name) for name, shown in _shown_names(call.context.session).items()}, t.REGCLASS
    )


@rule("regclass::text", POSTGRES_FAMILY)
def regclass_name(call: Call) -> Term:
    names = _shown_names(call.context.session)
    return _looked_up(call.terms[0], {oid_of(*name): shown for name, shown in names.items()}, t.TEXT)


@rule("to_regtype ::regtype", [POSTGRES])
def to_regtype(call: Call) -> Term:
    term = typed(call.arguments(1)[0], call.context)
    return term if term.kind == "int" else _looked_up(term, TYPE_OIDS, t.INT)


@rule("pg_table_is_visible", POSTGRES_FAMILY)
def table_is_visible(call: Call) -> Term:
    names = _shown_names(call.context.session)
    return _looked_up(
        bound(call, "int")[0], {oid_of(*name): shown == name.table for name, shown in names.items()}, t.BOOL
    )


@rule("format_type", POSTGRES_FAMILY)
def format_type(call: Call) -> Term:
    oid, modifier = bound(call, "int int")
    fields = (field for table in call.context.session.workspace.tables() for field in table.fields)
    names = {"{} {}".format(*field_type(field)): str(field.type) for field in fields}
    return _looked_up(native(f"concat({oid.sql}, ' ', {modifier.sql})", t.TEXT), names, t.TEXT)


@rule("pg_get_constraintdef", POSTGRES_FAMILY)
def constraint_definition(call: Call) -> Term:
    return _looked_up(
        bound(call, "int bool?")[0], {row[0]: row[-1] for row in constraints(call.context.session)}, t.TEXT
    )


@rule("pg_get_serial_sequence", [POSTGRES])
def serial_sequence(call: Call) -> Term:
    session, (table, column) = call.context.session, bound(call, "text text")
    if table.constant and column.constant:
        found = call.context.table(_name_parts(table.value))
        return constant(found.fields[found.position(column.value)].sequence, t.TEXT)
    names = _shown_names(session)
    sequences = {
        f"{names[own.name]} {field.name}": field.sequence for own in session.workspace.tables() for field in own.fields
    }
    return _looked_up(native(f"concat({table.sql}, ' ', {column.sql})", t.TEXT), sequences, t.TEXT)


@rule("nextval setval", [POSTGRES])
def sequence(call: Call) -> Term:
    store, name = call.context.session.store, str(_named(call))
    if name not in store.state.counters:
        raise UnsupportedError(f"the sequence {name}, which nobody created")
    if call.name == "nextval":
        return call.context.call(Store.next_value, [], t.BIGINT, store, name, volatile=True)
    return call.context.call(_setval, bound(call, "text bigint bool?")[1:], t.BIGINT, store, name, volatile=True)


def _setval(store: Store, name: str, value: int, used: bool = True) -> int:
    counter = store.state.counters[name]
    store.state.counters[name] = Counter(value + counter.step * used, counter.step, counter.start)
    return value
