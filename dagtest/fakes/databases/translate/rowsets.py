"""Functions that return rows. Each gives its columns as arrays, which DuckDB unnests side by side."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES
from dagtest.fakes.databases.limits import MAX_ROWS
from dagtest.fakes.databases.translate.casts import declared_type
from dagtest.fakes.databases.translate.coercion import cast, unify
from dagtest.fakes.databases.translate.scope import QueryScope, allow_only, translate, translate_all, unsupported
from dagtest.fakes.databases.translate.strictness import check_json_kind
from dagtest.fakes.databases.translate.terms import Relation, Term, column, constant, select_list
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.convert import store
from dagtest.fakes.databases.values.documents import json_text, members, read_json, show_json
from dagtest.fakes.databases.values.intervals import shifted
from dagtest.fakes.databases.values.json_paths import found_at, steps_of

_Columns = dict[str, Term]


def _series(name: str, node: exp.Expr, scope: QueryScope) -> _Columns:
    context, arguments = scope.context, translate_all(node.expressions, scope)
    if len(arguments) == 2:
        arguments.append(constant(1, t.SMALLINT))
    kinds = {term.kind for term in arguments}
    if len(arguments) == 3 and kinds == {"int"}:
        arguments = unify(arguments, name, context)
    elif len(arguments) == 3 and kinds & {*t.MOMENTS}:
        moment = t.TIMESTAMP if "timestamp" in kinds and "timestamptz" not in kinds else t.TIMESTAMPTZ
        arguments = [
            cast(term, type_, context) for term, type_ in zip(arguments, (moment, moment, t.INTERVAL), strict=True)
        ]
    else:
        return {}
    return {name: context.call(_stepped, arguments, t.array(arguments[0].type))}


def _stepped(value: Any, last: Any, step: Any) -> list[Any]:
    def following(current: Any) -> Any:
        return shifted(current, step) if isinstance(current, datetime) else current + step

    if following(value) == value:
        raise Fault.BAD_ARGUMENT("step size cannot equal zero")
    values, rising = [], following(value) > value
    while value <= last if rising else value >= last:
        values.append(value)
        value = following(value)
        if len(values) > MAX_ROWS:
            raise UnsupportedError(f"series of more than {MAX_ROWS:,} rows")
    return values


def _unnest(name: str, node: exp.Expr, scope: QueryScope) -> _Columns:
    arguments = translate_all(node.expressions, scope)
    return {name: arguments[0]} if [term.kind for term in arguments] == ["array"] else {}


def _subscripts(name: str, node: exp.Expr, scope: QueryScope) -> _Columns:
    items = translate(node.expressions[0], scope)
    return {name: Term(f"range(1, len({items.sql}) + 1)", t.array(t.INT))} if items.kind == "array" else {}


def _split(name: str, node: exp.Expr, scope: QueryScope) -> _Columns:
    arguments = [argument.copy() for argument in node.expressions]
    return {name: translate(exp.Anonymous(this=name.replace("table", "array"), expressions=arguments), scope)}


def _json_members(name: str, node: exp.Expr, scope: QueryScope) -> _Columns:
    context, arguments = scope.context, translate_all(node.expressions, scope)
    if [term.kind for term in arguments] not in (["json"], ["unknown"]):
        return {}
    check_json_kind(name, arguments[0], context)
    type_, as_text = t.JSONB if name.startswith("jsonb") else t.JSON, name.endswith("_text")
    document, container = [cast(arguments[0], type_, context)], list if "array" in name else dict
    keys = context.call(_members, document, t.array(t.TEXT), dict, "keys") if container is dict else None
    if keys and name.endswith("keys"):
        return {name: keys}
    values = context.call(_members, document, t.array(t.TEXT if as_text else type_), container, name.split("_")[-1])
    return {"key": keys, "value": values} if keys else {"value": values}


def _members(container: type, part: str, document: str) -> list[str | None]:
    """The `part` is their keys, their values, or the text of those."""
    found: Any = members(document)
    if not isinstance(found, container):
        raise Fault.BAD_ARGUMENT(f"the JSON value is not an {'array' if container is list else 'object'}")
    items: Any = found.values() if isinstance(found, dict) and part != "keys" else found
    return [json_text(item) if part == "text" else item for item in items]


_JSON_FORMS = ("array_elements", "array_elements_text", "each", "each_text", "object_keys")
ROWSETS: dict[str, Callable[[str, exp.Expr, QueryScope], _Columns]] = {
    "generate_series": _series,
    "generate_subscripts": _subscripts,
    "unnest": _unnest,
    "regexp_split_to_table": _split,
    "string_to_table": _split,
    **{f"{prefix}_{form}": _json_members for prefix in ("json", "jsonb") for form in _JSON_FORMS},
}


def rowset_columns(node: exp.Expr, scope: QueryScope) -> _Columns:
    name = "unnest" if isinstance(node, exp.Unnest) else node.name.lower()
    columns = ROWSETS[name](name, node, scope)
    if not columns or scope.context.flavour is not POSTGRES:
        raise unsupported(node, scope)
    return columns


def rowset(node: exp.Expr, scope: QueryScope) -> Relation:
    columns = rowset_columns(node, scope)
    if node.args.get("offset") or (node.parent and node.parent.args.get("ordinality")):
        columns["ordinality"] = Term(f"range(1, len({next(iter(columns.values())).sql}) + 1)", t.array(t.BIGINT))
    listed = ", ".join(f"unnest({items.sql}) AS c{at}" for at, items in enumerate(columns.values()))
    return Relation(f"SELECT {listed}", list(columns), [column("", items.type.item) for items in columns.values()])


def json_table(node: exp.JSONTable, scope: QueryScope) -> Relation:
    """MySQL's. A column is null where its path finds nothing."""
    allow_only(node, "this", "path", "schema")
    context, columns = scope.context, node.args["schema"].expressions
    arguments = [cast(term, t.TEXT, context) for term in translate_all([node.this, node.args["path"]], scope)]
    items = context.call(_found_in_json, arguments, t.array(t.JSON))
    terms = []
    for definition in columns:
        allow_only(definition, "this", "kind", "path", "ordinality")
        if definition.args.get("ordinality"):
            terms.append(column("j.number", t.BIGINT))
            continue
        type_ = declared_type(definition.args["kind"].meta["text"], context)
        terms.append(context.call(_json_cell, [column("j.item", t.JSON)], type_, definition.args["path"].name, type_))
    rows = f"SELECT unnest({items.sql}) AS item, unnest(range(1, len({items.sql}) + 1)) AS number"
    return Relation(f"SELECT {select_list(terms)} FROM ({rows}) j", [definition.name for definition in columns], terms)


def _found_in_json(document: str, path: str) -> list[str]:
    return [show_json(value, floats=True) for value in found_at(read_json(document), steps_of(path))]


def _json_cell(path: str, type_: t.SqlType, item: str) -> Any:
    found = _found_in_json(item, path)
    if not found or type_.kind == "json":
        return found[0] if found else None
    if len(found) > 1 or found[0][0] in "[{":
        return None
    try:
        return store(MYSQL, t.TEXT, type_, json_text(found[0]))
    except SqlError:
        raise UnsupportedError(f"JSON_TABLE with {found[0][:20]} in a column of type {type_}") from None
