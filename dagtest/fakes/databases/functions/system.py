"""Functions about the session."""

import uuid

from dagtest_sqlglot import exp

from dagtest.fakes.databases.catalog.listing import USER
from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.session import DatabaseSession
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
    return constant(f"{USER}@%" if call.context.mysql else USER, t.TEXT)


@rule("database schema", [MYSQL])
@rule("current_schema", POSTGRES_FAMILY)
def current_schema(call: Call) -> Term:
    return constant(call.context.session.default_schema or None, t.TEXT)


@rule("current_database", POSTGRES_FAMILY)
def current_database(call: Call) -> Term:
    return constant(call.context.session.database, t.TEXT)


@rule("last_insert_id row_count found_rows", [MYSQL])
def from_last_statement(call: Call) -> Term:
    if call.name == "last_insert_id" and call.nodes:
        return call.context.call(_remember_id, bound(call, "int"), t.BIGINT, call.context.session, volatile=True)
    call.arguments(0)
    return constant(getattr(call.context.session, call.name), t.BIGINT)


def _remember_id(session: DatabaseSession, value: int) -> int:
    session.last_insert_id = value
    return value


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
@scalar("pg_advisory_lock pg_advisory_xact_lock", "bigint int?", t.TEXT, [POSTGRES])
def wait(*arguments: float) -> str:
    """Nothing waits here, for time to pass or for a lock."""
    return ""


@rule("pg_last_copy_count pg_last_copy_id pg_last_unload_count", [REDSHIFT])
def from_last_transfer(call: Call) -> Term:
    call.arguments(0)
    return constant(call.context.session.last_results.get(call.name, -1 if call.name.endswith("id") else 0), t.BIGINT)


@rule("current_setting", POSTGRES_FAMILY)
def current_setting(call: Call) -> Term:
    name = str(call.arguments(1, 2)[0].value).lower()
    if name not in call.context.session.settings:
        raise UnsupportedError(f"the setting {name}")
    return constant(call.context.session.settings[name], t.TEXT)
