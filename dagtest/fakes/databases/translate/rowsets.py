"""Postgres functions that return rows."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.limits import MAX_ROWS
from dagtest.fakes.databases.translate.coercion import cast, unify
from dagtest.fakes.databases.translate.scope import Scope, translate_all, unsupported
from dagtest.fakes.databases.translate.terms import Context, Relation, Term, column, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.documents import json_text, read_json, show_json
from dagtest.fakes.databases.values.intervals import Interval, shifted

_Items = Callable[[list[Term], Context], Term | None]


def _series(arguments: list[Term], context: Context) -> Term | None:
    if len(arguments) == 2:
        arguments = [*arguments, constant(1, t.SMALLINT)]
    if all(term.kind == "int" for term in arguments):
        arguments = unify(arguments, "generate_series", context)
        return context.call(_stepped, arguments, t.array(arguments[0].type))
    if len(arguments) != 3 or not any(term.kind in t.MOMENTS for term in arguments):
        return None
    moment = t.TIMESTAMP if "timestamp" in {term.kind for term in arguments} else t.TIMESTAMPTZ
    bounds = [cast(term, moment, context) for term in arguments[:2]]
    return context.call(_stepped, [*bounds, cast(arguments[2], t.INTERVAL, context)], t.array(moment))


def _stepped(value: Any, last: Any, step: int | Interval) -> list[Any]:
    def following(current: Any) -> Any:
        return (
            shifted(current, step) if isinstance(step, Interval) and isinstance(current, datetime) else current + step
        )

    if following(value) == value:
        raise Fault.BAD_ARGUMENT("step size cannot equal zero")
    values, rising = [], following(value) > value
    while value <= last if rising else value >= last:
        values.append(value)
        value = following(value)
        if len(values) > MAX_ROWS:
            raise UnsupportedError(f"series of more than {MAX_ROWS:,} rows")
    return values


def _unnest(arguments: list[Term], context: Context) -> Term | None:
    return arguments[0] if [term.kind for term in arguments] == ["array"] else None


def _json_items(extract: Callable[[str], list[Any]], item: t.SqlType) -> _Items:
    def items(arguments: list[Term], context: Context) -> Term | None:
        if [term.kind for term in arguments] not in (["json"], ["unknown"]):
            return None
        return context.call(extract, [cast(arguments[0], t.JSONB, context)], t.array(item))

    return items


def _elements(document: str) -> list[str]:
    if not isinstance(value := read_json(document), list):
        raise Fault.BAD_ARGUMENT("cannot extract elements from a scalar or an object")
    return [show_json(item) for item in value]


def _element_texts(document: str) -> list[str | None]:
    return [json_text(read_json(item)) for item in _elements(document)]


def _keys(document: str) -> list[str]:
    if not isinstance(value := read_json(document), dict):
        raise Fault.BAD_ARGUMENT("cannot call jsonb_object_keys on a scalar or an array")
    return list(value)


ROWSETS: dict[str, _Items] = {
    "generate_series": _series,
    "unnest": _unnest,
    "jsonb_array_elements": _json_items(_elements, t.JSONB),
    "json_array_elements": _json_items(_elements, t.JSONB),
    "jsonb_array_elements_text": _json_items(_element_texts, t.TEXT),
    "json_array_elements_text": _json_items(_element_texts, t.TEXT),
    "jsonb_object_keys": _json_items(_keys, t.TEXT),
}


def rowset_items(node: exp.Expr, scope: Scope) -> Term:
    """The function's rows, as one array."""
    name = "unnest" if isinstance(node, exp.Unnest) else node.name.lower()
    items = ROWSETS[name](translate_all(node.expressions, scope), scope.context)
    if items is None or scope.context.flavour is not POSTGRES:
        raise unsupported(node, scope)
    return items


def rowset(node: exp.Expr, scope: Scope) -> Relation:
    items = rowset_items(node, scope)
    name = "unnest" if isinstance(node, exp.Unnest) else "value" if "_elements" in node.name else node.name.lower()
    sql, names, terms = f"SELECT unnest({items.sql}) AS c0", [name], [column("c0", items.type.item)]
    if node.args.get("offset") or (node.parent and node.parent.args.get("ordinality")):
        sql += f", generate_subscripts({items.sql}, 1) AS c1"
        names, terms = [name, "ordinality"], [*terms, column("c1", t.BIGINT)]
    return Relation(sql, names, terms)
