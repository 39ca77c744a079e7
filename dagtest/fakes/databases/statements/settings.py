"""SET, RESET and USE."""

from dagtest_sqlglot import exp

from dagtest.fakes.databases.flavour import MYSQL, POSTGRES_FAMILY
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.registry import Result, command, statement
from dagtest.fakes.databases.statements.transactions import read_transaction_modes
from dagtest.fakes.databases.storage.tables import TEMPORARY
from dagtest.fakes.databases.translate.scope import QueryScope, translate
from dagtest.fakes.databases.variables import DEFAULT_SETTINGS, Setting, check_setting

_TRANSACTION_MODES = ("TRANSACTION", "SESSION TRANSACTION")
_SWITCHES: dict[str, Setting] = {"on": 1, "true": 1, "off": 0, "false": 0}


@command("USE", "session", [MYSQL])
def use(reader: Reader, session: DatabaseSession) -> None:
    session.use(reader.name())
    reader.finish()


@statement("SET", "session", [MYSQL])
def set_variables(reader: Reader, scope: QueryScope) -> Result:
    if reader.accept("NAMES", "CHARACTER SET", "CHARSET"):
        check_setting("client_encoding", reader.take().text.removesuffix("mb4").removesuffix("mb3"))
    elif not reader.sees(*_TRANSACTION_MODES):
        reader.several(lambda: _set_variable(reader, scope))
        reader.finish()
    return Result("SET")


def _set_variable(reader: Reader, scope: QueryScope) -> None:
    context, session = scope.context, scope.context.session
    marks = reader.accept("@@", "@ @", "@")
    if marks != "@":
        reader.accept("SESSION .", "GLOBAL .", "SESSION", "GLOBAL", "LOCAL")
    name = reader.name().lower()
    reader.expect("=", ":=")
    if marks != "@" and (word := reader.accept("ON", "DEFAULT")):
        value = _SWITCHES["on"] if word == "ON" else DEFAULT_SETTINGS[MYSQL].get(name, "")
    elif isinstance(node := reader.expression(), exp.Column) and marks != "@":
        value = _SWITCHES.get(node.name.lower(), node.name)
    else:
        term = translate(node, scope)
        value = context.value(term)
        if marks == "@":
            session.assign(name, value, term.type)
            return
    if not session.loading_fixtures:
        check_setting(name, value)
    if name == "autocommit" and value == 1 and not session.autocommit:
        session.end_transaction(commit=True)
    session.settings[name] = _SWITCHES.get(str(value).lower(), value)


@command("SET", "session", POSTGRES_FAMILY)
def set_parameter(reader: Reader, session: DatabaseSession) -> None:
    if reader.sees("ROLE", "LOCAL ROLE", "SESSION AUTHORIZATION"):
        return
    if opening := reader.accept("TRANSACTION", "SESSION CHARACTERISTICS AS TRANSACTION"):
        read_transaction_modes(reader, session, local=opening == "TRANSACTION")
    else:
        local = reader.accept("SESSION", "LOCAL") == "LOCAL"
        name = _read_parameter_name(reader)
        read = _read_schema if name == "search_path" else _read_word
        set_setting(session, name, ", ".join(reader.several(lambda: read(reader))), local=local)
    reader.finish()


def _read_parameter_name(reader: Reader) -> str:
    if phrase := reader.accept("TIME ZONE", "SCHEMA"):
        return "search_path" if phrase == "SCHEMA" else "timezone"
    name = ".".join(reader.dotted_name())
    reader.expect("TO", "=")
    return name


def _read_schema(reader: Reader) -> str:
    return reader.string() if reader.sees_string() else reader.name()


def _read_word(reader: Reader) -> str:
    return reader.accept("-") + reader.take().text


def set_setting(session: DatabaseSession, name: str, value: str, *, local: bool = False) -> None:
    """One of Postgres's settings, from SET or from the options of a connection."""
    if name == "search_path":
        schemas = [schema.strip(' "') for schema in value.split(",")]
        path = [schema for schema in schemas if schema not in ("", "$user", "default")]
        session.change("search_path", path or [session.flavour.default_schema], local=local)
    elif value.lower() == "default":
        session.workspace.assign(session.settings, name, DEFAULT_SETTINGS[session.flavour].get(name), local=local)
    else:
        check_setting(name, value)
        session.workspace.assign(session.settings, name, value, local=local)


@command("RESET, DISCARD", "session", POSTGRES_FAMILY)
def reset(reader: Reader, session: DatabaseSession) -> None:
    name = ".".join(reader.dotted_name())
    for setting in ["search_path", *session.settings] if name == "all" else [name]:
        set_setting(session, setting, "default")
    if reader.opening == "DISCARD" and name in ("all", "temp", "temporary"):
        for table in session.workspace.tables(TEMPORARY):
            session.drop(table.name)
