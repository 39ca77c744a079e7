"""Functions about the session and the catalog."""

import uuid

from sqlglot import exp

from dagtest.fakes.databases.catalog import TYPE_OIDS, USER, relation_oid
from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.session import Session
from dagtest.fakes.databases.storage.store import Store
from dagtest.fakes.databases.storage.tables import Counter
from dagtest.fakes.databases.translate.terms import Term, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.variables import VERSIONS

INSERTED = "dagtest_inserted"
"""The qualifier of the row that an upsert tried to insert."""


@rule("version")
def version(call: Call) -> Term:
    return constant(VERSIONS[call.context.flavour], t.TEXT)


@rule("current_user user session_user")
def current_user(call: Call) -> Term:
    return constant(USER + "@%" * call.context.mysql, t.TEXT)


@rule("database schema", [MYSQL])
@rule("current_schema", POSTGRES_FAMILY)
def current_schema(call: Call) -> Term:
    return constant(call.context.session.default_schema or None, t.TEXT)


@rule("current_database", POSTGRES_FAMILY)
def current_database(call: Call) -> Term:
    return constant(call.context.session.database, t.TEXT)


@rule("last_insert_id row_count", [MYSQL])
def from_last_statement(call: Call) -> Term:
    call.arguments(0)
    return constant(getattr(call.context.session, call.name), t.BIGINT)


@rule("values", [MYSQL])
def inserted_value(call: Call) -> Term:
    if len(call.nodes) != 1 or not isinstance(call.nodes[0], exp.Column) or not call.scope.of_source(INSERTED):
        raise call.unsupported()
    return call.scope.lookup(call.nodes[0].name, INSERTED)


@scalar("uuid", "", t.TEXT, [MYSQL], volatile=True)
@scalar("gen_random_uuid uuid_generate_v4", "", t.UUID, [POSTGRES], volatile=True)
def random_uuid() -> str:
    return str(uuid.uuid4())


@scalar("sleep", "float", t.BIGINT, [MYSQL])
def sleep(seconds: float) -> int:
    return 0


@scalar("pg_sleep", "float", t.TEXT, [POSTGRES])
def pg_sleep(seconds: float) -> str:
    return ""


def _constant_text(call: Call) -> str:
    """The first argument, past any cast to regclass."""
    if call.nodes and isinstance(call.nodes[0], exp.Cast):
        call.nodes[0] = call.nodes[0].this
    if not call.terms or not isinstance(call.terms[0].value, str):
        raise call.unsupported()
    return call.terms[0].value


def _name_parts(text: str) -> list[str]:
    return [part.strip('"') if part.startswith('"') else part.lower() for part in text.split(".")]


@rule("current_setting", POSTGRES_FAMILY)
def current_setting(call: Call) -> Term:
    name = _constant_text(call).lower()
    if name not in call.context.session.settings:
        raise UnsupportedError(f"the setting {name}")
    return constant(call.context.session.settings[name], t.TEXT)


@rule("nextval setval", [POSTGRES])
def sequence(call: Call) -> Term:
    session = call.context.session
    name = str(session.resolve(_name_parts(_constant_text(call))))
    if name not in session.store.state.counters:
        raise UnsupportedError(f"the sequence {name}, which nobody created")
    if call.name == "nextval":
        return call.context.call(Store.next_value, [], t.BIGINT, session.store, name, volatile=True)
    return call.context.call(_setval, bound(call, "text int bool?")[1:], t.BIGINT, session.store, name, volatile=True)


def _setval(store: Store, name: str, value: int, used: bool = True) -> int:
    counter = store.state.counters[name]
    store.state.counters[name] = Counter(value + counter.step * used, counter.step, counter.start)
    return value


@rule("pg_get_serial_sequence", [POSTGRES])
def serial_sequence(call: Call) -> Term:
    table = call.context.table(_name_parts(_constant_text(call)))
    return constant(table.fields[table.position(bound(call, "text text")[1].value)].sequence, t.TEXT)


@rule("to_regclass", POSTGRES_FAMILY)
def to_regclass(call: Call) -> Term:
    session, text = call.context.session, _constant_text(call)
    name = session.resolve(_name_parts(text))
    shown = name.table if name.schema in session.search_path else str(name)
    return constant(shown if session.workspace.find(name) else None, t.TEXT)


@rule("to_regtype", [POSTGRES])
def to_regtype(call: Call) -> Term:
    return call.context.call(_type_oid, [call.arguments(1)[0].retyped(t.TEXT)], t.INT)


def _type_oid(name: str) -> int | None:
    return TYPE_OIDS.get(name)


@rule("pg_table_is_visible", POSTGRES_FAMILY)
def table_is_visible(call: Call) -> Term:
    session: Session = call.context.session
    visible = [table.name for table in session.workspace.tables() if session.resolve([table.name.table]) == table.name]
    oids = constant([relation_oid(name) for name in visible], t.array(t.BIGINT))
    return Term(f"list_contains({oids.sql}, {bound(call, 'int')[0].sql})", t.BOOL)
