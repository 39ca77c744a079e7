"""JSON in MySQL."""

import re
from decimal import Decimal
from typing import Any

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.documents import ABSENT, as_json, contains_json, step_into
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.documents import read_json, show_json

_STEP = re.compile(r'\.(\w+)|\."([^"\\]*)"|\[(\d+)\]')
_BINARY_TEXT = t.SqlType("text", "longtext", binary=True)


def _steps(path: str) -> list[str | int]:
    if _STEP.sub("", path) != "$":
        raise UnsupportedError(f"the JSON path {path!r}")
    return [int(index) if index else name or quoted for name, quoted, index in _STEP.findall(path)]


def _follow(value: Any, steps: list[str | int]) -> Any:
    for step in steps:
        # MySQL takes any value for an array that holds only it.
        value = value if step == 0 and not isinstance(value, list) else step_into(value, step)
    return value


@scalar("json_extract ->", "text text", t.JSON, [MYSQL])
def json_extract(document: str, path: str) -> str | None:
    value = _follow(read_json(document), _steps(path))
    return None if value is ABSENT else show_json(value, floats=True)


@scalar("json_unquote", "text", _BINARY_TEXT, [MYSQL])
def json_unquote(text: str) -> str:
    return read_json(text) if len(text) > 1 and text[0] == text[-1] == '"' else text


@scalar("->>", "text text", _BINARY_TEXT, [MYSQL])
def extract_unquoted(document: str, path: str) -> str | None:
    value = json_extract(document, path)
    return value and json_unquote(value)


@scalar("json_value", "text text", _BINARY_TEXT, [MYSQL])
def json_value(document: str, path: str) -> str | None:
    value = json_extract(document, path)
    return None if value is None or value == "null" or value[0] in "[{" else json_unquote(value)


@scalar("json_length", "text text?", t.BIGINT, [MYSQL])
def json_length(document: str, path: str = "$") -> int | None:
    value = _follow(read_json(document), _steps(path))
    return None if value is ABSENT else len(value) if isinstance(value, dict | list) else 1


@scalar("json_keys", "text", t.JSON, [MYSQL])
def json_keys(document: str) -> str | None:
    value = read_json(show_json(read_json(document)))
    return show_json(list(value)) if isinstance(value, dict) else None


@scalar("json_type", "text", t.TEXT, [MYSQL])
def json_type(document: str) -> str:
    names = {dict: "OBJECT", list: "ARRAY", str: "STRING", bool: "BOOLEAN", int: "INTEGER", Decimal: "DOUBLE"}
    return names.get(type(read_json(document)), "NULL")


@scalar("json_contains", "text text text?", t.BOOL, [MYSQL])
def json_contains(document: str, wanted: str, path: str = "$") -> bool | None:
    part = json_extract(document, path)
    if part is None:
        return None
    return contains_json(
        part, f"[{wanted}]" if part.startswith("[") and not wanted.lstrip().startswith("[") else wanted
    )


@scalar("json_contains_path", "text text text*", t.BOOL, [MYSQL])
def json_contains_path(document: str, how_many: str, *paths: str) -> bool:
    return (all if how_many.lower() == "all" else any)(json_extract(document, path) is not None for path in paths)


@rule("json_set", [MYSQL])
def json_set(call: Call) -> Term:
    document, *rest = bound(call, "text any any*")
    pairs = [as_json(term, call.context) for term in rest]
    return call.context.call(_json_set, [document, *pairs], t.JSON)


def _json_set(document: str, *pairs: str) -> str:
    value = read_json(document)
    for path, new in zip(pairs[::2], pairs[1::2], strict=True):
        steps = _steps(read_json(path))
        if not steps or not isinstance(steps[-1], str):
            raise UnsupportedError(f"JSON_SET at {path}")
        if isinstance(parent := _follow(value, steps[:-1]), dict):
            parent[steps[-1]] = read_json(new)
    return show_json(value, floats=True)
