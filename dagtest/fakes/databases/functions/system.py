"""Functions about the session."""

import uuid

from dagtest_sqlglot import exp

from dagtest.fakes.databases.catalog.listing import USER
from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, bound, in_duckdb, rule, scalar
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.translate.terms import Term, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.variables import VERSIONS

INSERTED = "dagtest_inserted"
"""The qualifier of the row that an upsert tried to insert."""

# Nothing waits here, for time to pass or for a lock.
in_duckdb("sleep", "float", t.BIGINT, "0", [MYSQL])
in_duckdb("pg_sleep", "float", t.TEXT, "''", [POSTGRES])
in_duckdb("pg_advisory_lock pg_advisory_xact_lock", "bigint int?", t.TEXT, "''", [POSTGRES])


@rule("version current_user user session_user")
@rule("database schema", [MYSQL])
@rule("current_schema current_database", POSTGRES_FAMILY)
def about_the_session(call: Call) -> Term:
    session = call.context.session
    if call.name.endswith("user"):
        return constant(f"{USER}@%" if call.context.mysql else USER, t.TEXT)
    facts = {"version": VERSIONS[session.flavour], "current_database": session.database}
    return constant(facts.get(call.name, session.default_schema or None), t.TEXT)


@rule("last_insert_id row_count found_rows", [MYSQL])
@rule("pg_last_copy_count pg_last_copy_id pg_last_unload_count", [REDSHIFT])
def from_last_statement(call: Call) -> Term:
    if call.name == "last_insert_id" and call.nodes:
        return call.context.call(_remember_id, bound(call, "int"), t.BIGINT, call.context.session, volatile=True)
    call.arguments(0)
    return constant(call.context.session.last_results.get(call.name, 0), t.BIGINT)


def _remember_id(session: DatabaseSession, value: int) -> int:
    session.last_results["last_insert_id"] = value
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


@rule("current_setting", POSTGRES_FAMILY)
def current_setting(call: Call) -> Term:
    name = str(call.arguments(1, 2)[0].value).lower()
    if name not in call.context.session.settings:
        raise UnsupportedError(f"the setting {name}")
    return constant(call.context.session.settings[name], t.TEXT)
