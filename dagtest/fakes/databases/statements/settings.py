"""SET, RESET and USE."""

from sqlglot import exp

from dagtest.fakes.databases.flavour import MYSQL, POSTGRES_FAMILY
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.translate.scope import Scope, translate
from dagtest.fakes.databases.variables import DEFAULT_SETTINGS, Setting, check_setting

_TRANSACTION_MODES = ("TRANSACTION", "SESSION TRANSACTION", "SESSION CHARACTERISTICS")
_SWITCHES: dict[str, Setting] = {"on": 1, "true": 1, "off": 0, "false": 0}


@statement("USE", "session", [MYSQL])
def use(reader: Reader, scope: Scope) -> Result:
    reader.expect("USE")
    scope.context.session.use(reader.name())
    reader.finish()
    return Result("USE")


@statement("SET", "session", [MYSQL])
def set_variables(reader: Reader, scope: Scope) -> Result:
    reader.expect("SET")
    if reader.accept("NAMES", "CHARACTER SET", "CHARSET"):
        check_setting("client_encoding", reader.take().text.removesuffix("mb4").removesuffix("mb3"))
    elif not reader.sees(*_TRANSACTION_MODES):
        reader.several(lambda: _set_variable(reader, scope))
        reader.finish()
    return Result("SET")


def _set_variable(reader: Reader, scope: Scope) -> None:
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


@statement("SET", "session", POSTGRES_FAMILY)
def set_parameter(reader: Reader, scope: Scope) -> Result:
    session = scope.context.session
    reader.expect("SET")
    if reader.sees(*_TRANSACTION_MODES, "ROLE", "SESSION AUTHORIZATION"):
        return Result("SET")
    reader.accept("SESSION", "LOCAL")
    if phrase := reader.accept("TIME ZONE", "SCHEMA"):
        name = "search_path" if phrase == "SCHEMA" else "timezone"
    else:
        name = ".".join(reader.dotted_name())
        reader.expect("TO", "=")
    if name == "search_path":
        schemas = reader.several(lambda: reader.string() if reader.sees_string() else reader.name())
        session.search_path = [schema for schema in schemas if schema not in ("$user", "default")] or ["public"]
    else:
        value = ", ".join(reader.several(lambda: reader.take().text))
        check_setting(name, value)
        session.settings[name] = value
    reader.finish()
    return Result("SET")


@statement("RESET, DISCARD", "session", POSTGRES_FAMILY)
def reset(reader: Reader, scope: Scope) -> Result:
    session, verb, name = scope.context.session, reader.take().text.upper(), reader.name()
    if name in ("all", "search_path"):
        session.search_path = [session.flavour.default_schema]
    defaults = DEFAULT_SETTINGS[session.flavour]
    session.settings.update({key: value for key, value in defaults.items() if name in ("all", key)})
    return Result(verb)
