"""JSON in Postgres and Redshift, and the building of it that MySQL shares."""

import json
from dataclasses import replace
from decimal import Decimal
from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.translate.coercion import cast, typed
from dagtest.fakes.databases.translate.scope import Entry, QueryScope
from dagtest.fakes.databases.translate.terms import StatementContext, Term, column
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.documents import json_text, members, read_json, show_json
from dagtest.fakes.databases.values.show import show

ABSENT: Any = object()


def as_json(term: Term, context: StatementContext) -> Term:
    """A value as the text of a JSON value; SQL's null becomes JSON's."""
    term = typed(term, context)
    return context.call(_as_json, [term], t.JSON, term.type, context.flavour, takes_nulls=True)


def _as_json(type_: t.SqlType, flavour: Flavour, value: Any) -> str:
    if value is None or type_.kind == "bool":
        return json.dumps(value)
    if type_.kind == "array":
        return f"[{','.join(_as_json(type_.item, flavour, item) for item in value)}]"
    if flavour is MYSQL and (type_.kind == "bytes" or type_.name == "bit"):
        raise UnsupportedError("a binary string inside JSON")
    if flavour is MYSQL and type_.kind == "float":
        return show_json(Decimal(value), floats=True)
    if flavour is MYSQL and type_.kind in ("timestamp", "time"):
        type_ = replace(type_, scale=t.MAX_FRACTION)
    text = show(value, type_, flavour)
    if flavour is not MYSQL and type_.kind in ("timestamp", "timestamptz"):
        text = text.replace(" ", "T").replace("+00", "+00:00")
    return text if type_.kind in ("json", *t.NUMBERS) else show_json(text)


def step_into(value: Any, key: str | int) -> Any:
    if isinstance(value, dict) and isinstance(key, str):
        return value.get(key, ABSENT)
    if isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
        return value[key]
    return ABSENT


@rule("-> ->> #> #>> json_extract_path jsonb_extract_path json_extract_path_text jsonb_extract_path_text", [POSTGRES])
def extract(call: Call) -> Term:
    if call.terms[0].kind == "text":
        raise Fault.NO_OPERATOR(f"text {call.name} {call.terms[-1].type.name}")
    as_text = call.name.endswith((">>", "_text"))
    if call.name.startswith("->"):
        parameters = "json int" if call.terms[1].kind == "int" else "json text"
    else:
        parameters = "json texts" if call.name.startswith("#") else "json text*"
    document, *path = bound(call, parameters)
    document = call.terms[0] if call.terms[0].kind == "json" else document
    result = t.TEXT if as_text else document.type
    return call.context.call(_extract, [document, *path], result, as_text, call.name.startswith("->"))


def _extract(as_text: bool, one_step: bool, document: str, *path: Any) -> str | None:
    for key in path[0] if isinstance(path[0], list) else path:
        parts = members(document)
        numbered = isinstance(parts, list) and not one_step and key.lstrip("-").isdigit()
        if (document := step_into(parts, int(key) if numbered else key)) is ABSENT:
            return None
    return json_text(document) if as_text else document


def whole_row(node: exp.Expr, scope: QueryScope) -> list[Entry]:
    """The columns of the table that a bare name stands for, if it does."""
    if not isinstance(node, exp.Column) or (node.table and not node.is_star):
        return []
    name = scope.name(node.args.get("table") or node.this)
    return [] if not node.table and scope.find(name) else scope.of_source(name)


@rule("to_json to_jsonb row_to_json", [POSTGRES])
def to_json(call: Call) -> Term:
    context = call.context
    if len(call.nodes) == 1 and (entries := whole_row(call.nodes[0], call.scope)):
        call.scope.bare += entries
        values = [as_json(entry.term, context) for entry in entries]
        converted = context.call(row_object, values, t.JSON, tuple(entry.name for entry in entries))
    else:
        (term,) = call.arguments(1)
        converted = column(f"(CASE WHEN {term.sql} IS NOT NULL THEN {as_json(term, context).sql} END)", t.JSON)
    return cast(converted, t.JSONB, context) if call.name == "to_jsonb" else converted


def row_object(names: tuple[str, ...], *values: str) -> str:
    return "{" + ",".join(f"{show_json(name)}:{value}" for name, value in zip(names, values, strict=True)) + "}"


@scalar("jsonb_delete", "json text", t.JSONB, [POSTGRES])
def without_key(document: str, key: str) -> str:
    if not isinstance(value := read_json(document), dict):
        raise UnsupportedError("deleting from JSON that is not an object")
    return show_json({name: member for name, member in value.items() if name != key})


@rule("json_build_object jsonb_build_object json_build_array jsonb_build_array", [POSTGRES])
@rule("json_object json_array", [MYSQL])
def build(call: Call) -> Term:
    terms = [as_json(term, call.context) for term in call.terms]
    binary = call.name.startswith("jsonb")
    if call.name.endswith("object") and len(terms) % 2:
        raise Fault.BAD_ARGUMENT("argument list must have even number of elements")
    flags = call.name.endswith("object"), binary or call.context.mysql
    return call.context.call(built, terms, t.JSONB if binary else t.JSON, *flags)


def built(as_object: bool, normalise: bool, *items: str) -> str:
    if not as_object:
        text = f"[{', '.join(items)}]"
    elif "null" in items[::2]:
        raise Fault.BAD_ARGUMENT("a JSON object's key must not be null")
    else:
        keys = (key if key.startswith('"') else show_json(key) for key in items[::2])
        text = "{" + ", ".join(f"{key} : {value}" for key, value in zip(keys, items[1::2], strict=True)) + "}"
    return show_json(read_json(text)) if normalise else text


@scalar("json_array_length jsonb_array_length", "json", t.INT, [POSTGRES])
def array_length(document: str) -> int:
    if not isinstance(value := read_json(document), list):
        raise Fault.BAD_ARGUMENT("cannot get array length of a non-array")
    return len(value)


@scalar("json_typeof jsonb_typeof", "json", t.TEXT, [POSTGRES])
def type_of(document: str) -> str:
    names = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", Decimal: "number"}
    return names.get(type(read_json(document)), "null")


@scalar("jsonb_exists", "json text", t.BOOL, [POSTGRES])
@scalar("jsonb_exists_all", "json texts", t.BOOL, [POSTGRES])
def has_keys(document: str, keys: str | list[str]) -> bool:
    value = read_json(document)
    present = value if isinstance(value, dict | list) else [value]
    return all(key in present for key in ([keys] if isinstance(keys, str) else keys))


@scalar("jsonb_exists_any", "json texts", t.BOOL, [POSTGRES])
def has_any_key(document: str, keys: list[str]) -> bool:
    return any(has_keys(document, key) for key in keys)


@scalar("jsonb_set", "json texts json bool?", t.JSONB, [POSTGRES])
def jsonb_set(document: str, path: list[str], new: str, creates: bool = True) -> str:
    parent = value = read_json(document)
    for key in path[:-1]:
        parent = step_into(parent, int(key) if isinstance(parent, list) and key.lstrip("-").isdigit() else key)
    if isinstance(parent, list) or not path:
        raise UnsupportedError("jsonb_set on an array")
    if isinstance(parent, dict) and (creates or path[-1] in parent):
        parent[path[-1]] = read_json(new)
    return show_json(value)


def merge_json(left: str, right: str) -> str:
    values = [read_json(left), read_json(right)]
    if all(isinstance(value, dict) for value in values):
        return show_json(values[0] | values[1])
    return show_json([item for value in values for item in (value if isinstance(value, list) else [value])])


def contains_json(document: str, wanted: str) -> bool:
    value, part = read_json(document), read_json(wanted)
    return contains(value, [part] if isinstance(value, list) and not isinstance(part, dict | list) else part)


def contains(value: Any, part: Any, within_arrays: bool = False) -> bool:
    """Unlike Postgres, MySQL looks for a value in the arrays within an array."""
    if isinstance(value, dict) and isinstance(part, dict):
        return all(key in value and contains(value[key], part[key], within_arrays) for key in part)
    if isinstance(value, list) and (within_arrays or isinstance(part, list)):
        parts = part if isinstance(part, list) else [part]
        return all(any(contains(item, wanted, within_arrays) for item in value) for wanted in parts)
    return value == part and isinstance(value, bool) == isinstance(part, bool)


@rule("json_extract_path_text json_extract_array_element_text", [REDSHIFT])
def extract_from_text(call: Call) -> Term:
    lenient = call.terms[-1].kind == "bool" and bool(call.terms.pop().value is True)
    terms = bound(call, "text text*" if "path" in call.name else "text int")
    return call.context.call(_extract_from_text, terms, t.TEXT, lenient)


def _extract_from_text(lenient: bool, document: str, *path: str | int) -> str | None:
    value = _read_in_redshift(document, lenient)
    for key in path:
        if isinstance(value, list) and isinstance(key, str) and key.isdigit():
            raise UnsupportedError("a position in an array as a path; use JSON_EXTRACT_ARRAY_ELEMENT_TEXT")
        value = ABSENT if isinstance(key, int) and key < 0 else step_into(value, key)
    if value is ABSENT or value is None:
        return None
    return str(value) if isinstance(value, str | Decimal) else compact(value)


def _read_in_redshift(document: str, lenient: bool) -> Any:
    if not document and not lenient:
        raise UnsupportedError("reading an empty text as JSON")
    return None if lenient and not is_valid(document) else read_json(document)


@scalar("json_array_length", "text bool?", t.INT, [REDSHIFT])
def length_of_text_array(document: str, lenient: bool = False) -> int | None:
    return None if lenient and not is_valid_array(document) else array_length(document)


@scalar("is_valid_json_array", "text", t.BOOL, [REDSHIFT])
def is_valid_array(document: str) -> bool:
    return isinstance(_read_in_redshift(document, lenient=True), list)


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=float)


@scalar("json_parse", "text", t.SqlType("json", "super"), [REDSHIFT])
def json_parse(text: str) -> str:
    return compact(read_json(text))


@rule("json_serialize", [REDSHIFT])
def json_serialize(call: Call) -> Term:
    if call.arguments(1)[0].kind != "json":
        raise call.unsupported()
    return call.context.call(json_parse, call.terms, t.TEXT)


@scalar("is_valid_json can_json_parse", "text", t.BOOL, [REDSHIFT])
@scalar("json_valid", "text", t.BOOL, [MYSQL])
def is_valid(text: str) -> bool:
    try:
        read_json(text)
    except SqlError:
        return False
    return True
