"""Reading JSON in MySQL."""

from decimal import Decimal

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.documents import contains
from dagtest.fakes.databases.functions.registry import scalar
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.documents import read_json, show_json, sorted_keys
from dagtest.fakes.databases.values.json_paths import exact_steps, found_at, has_wildcard, steps_of

_UNQUOTED = t.SqlType("text", "longtext", binary=True)
_TYPE_NAMES = {dict: "OBJECT", list: "ARRAY", str: "STRING", bool: "BOOLEAN", int: "INTEGER", Decimal: "DOUBLE"}

scalar("json_quote", "text", _UNQUOTED, [MYSQL])(show_json)


@scalar("json_extract ->", "text text text*", t.JSON, [MYSQL])
def json_extract(document: str, *paths: str) -> str | None:
    """Where there could be several matches, they come as an array."""
    value, routes = read_json(document), [steps_of(path) for path in paths]
    found = [match for steps in routes for match in found_at(value, steps)]
    if not found:
        return None
    return show_json(found if len(routes) > 1 or has_wildcard(routes[0]) else found[0], floats=True)


@scalar("json_unquote", "text", _UNQUOTED, [MYSQL])
def json_unquote(text: str) -> str:
    return read_json(text) if len(text) > 1 and text[0] == text[-1] == '"' else text


@scalar("->>", "text text", _UNQUOTED, [MYSQL])
def extract_unquoted(document: str, path: str) -> str | None:
    value = json_extract(document, path)
    return value and json_unquote(value)


@scalar("json_value", "text text", _UNQUOTED, [MYSQL])
def json_value(document: str, path: str) -> str | None:
    value = json_extract(document, path)
    if value and value[0] in "[{":
        raise UnsupportedError("JSON_VALUE of an array or an object")
    return None if value is None or value == "null" else json_unquote(value)


@scalar("json_length", "text text?", t.BIGINT, [MYSQL])
def json_length(document: str, path: str = "$") -> int | None:
    if (part := json_extract(document, path)) is None:
        return None
    return len(value) if isinstance(value := read_json(part), dict | list) else 1


@scalar("json_keys", "text text?", t.JSON, [MYSQL])
def json_keys(document: str, path: str = "$") -> str | None:
    found = found_at(read_json(document), exact_steps(path))
    return show_json(sorted_keys(found[0])) if found and isinstance(found[0], dict) else None


@scalar("json_type", "text", t.BINARY_TEXT, [MYSQL])
def json_type(document: str) -> str:
    return _TYPE_NAMES.get(type(read_json(document)), "NULL")


@scalar("json_contains", "text text text?", t.BOOL, [MYSQL])
def json_contains(document: str, wanted: str, path: str = "$") -> bool | None:
    found = found_at(read_json(document), exact_steps(path))
    return contains(found[0], read_json(wanted), within_arrays=True) if found else None


@scalar("json_contains_path", "text text text text*", t.BOOL, [MYSQL])
def json_contains_path(document: str, how_many: str, *paths: str) -> bool:
    if how_many.lower() not in ("one", "all"):
        raise Fault.BAD_ARGUMENT("json_contains_path takes 'one' or 'all'")
    found = [json_extract(document, path) is not None for path in paths]
    return all(found) if how_many.lower() == "all" else any(found)
