"""Aggregates that gather their values into text, an array or JSON."""

from dataclasses import replace

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.functions.aggregates import Aggregate, aggregate
from dagtest.fakes.databases.functions.documents import as_json, whole_row
from dagtest.fakes.databases.functions.registry import Call, rule
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import folded
from dagtest.fakes.databases.values.documents import read_json, show_json


@rule("group_concat", [MYSQL], windowed=True)
@rule("string_agg", [POSTGRES], windowed=True)
@rule("listagg", [REDSHIFT], windowed=True)
def joined_text(call: Call) -> Term:
    apply, context = aggregate(call, (2,) if call.name == "string_agg" else (1, 2), ordered=True), call.context
    value, separator = (*apply.terms, constant("," if context.mysql else "", t.TEXT))[:2]
    if context.flavour is POSTGRES and value.kind != "text":
        raise Fault.NO_FUNCTION(f"string_agg({value.type.name}, text)")
    longest = int(context.session.settings["group_concat_max_len"]) if context.mysql else None
    items = _listed(apply, cast(value, replace(t.TEXT, binary=value.type.binary), context))
    return context.call(
        _join, [items, separator], t.TEXT, bool(apply.distinct), context.mysql and not value.type.binary, longest
    )


def _listed(apply: Aggregate, term: Term) -> Term:
    """DuckDB cannot order distinct values by another expression, so with an order they are left for Python to thin."""
    ordered = (
        replace(apply, distinct="")
        if apply.order
        else replace(apply, order=f" ORDER BY {term.sql}" * bool(apply.distinct))
    )
    return native(ordered("list", term), t.array(term.type))


def _join(distinct: bool, fold: bool, longest: int | None, items: list[str | None], separator: str) -> str | None:
    texts = [item for item in items if item is not None]
    if distinct:
        first: dict[str, str] = {}
        for text in texts:
            first.setdefault(folded(text) if fold else text, text)
        texts = list(first.values())
    return separator.join(texts).encode()[:longest].decode(errors="ignore") if texts else None


@rule("array_agg", [POSTGRES], windowed=True)
def array_agg(call: Call) -> Term:
    apply = aggregate(call, ordered=True)
    items = _listed(apply, apply.terms[0])
    return call.context.call(_thinned, [items], items.type) if apply.distinct else items


def _thinned(items: list[object]) -> list[object]:
    return list(dict.fromkeys(items))


@rule("json_agg jsonb_agg", [POSTGRES], windowed=True)
@rule("json_arrayagg", [MYSQL], windowed=True)
def json_array_agg(call: Call) -> Term:
    for node in [node.this if isinstance(node, exp.Order) else node for node in call.nodes]:
        if whole_row(node, call.scope):
            wrapped = node.replace(exp.Anonymous(this="row_to_json", expressions=[node.copy()]))
            call.nodes = [wrapped if own is node else own for own in call.nodes]
    apply = aggregate(call, ordered=True)
    items = _listed(apply, as_json(apply.terms[0], call.context))
    result = t.JSONB if call.name.startswith("jsonb") else t.JSON
    return call.context.call(_json_array, [items], result, bool(apply.distinct))


def _json_array(distinct: bool, items: list[str]) -> str:
    return f"[{', '.join(dict.fromkeys(items) if distinct else items)}]"


@rule("json_object_agg jsonb_object_agg", [POSTGRES], windowed=True)
@rule("json_objectagg", [MYSQL], windowed=True)
def json_object_agg(call: Call) -> Term:
    apply, context = aggregate(call, (2,), ordered=True), call.context
    parts = cast(apply.terms[0], t.TEXT, context), as_json(apply.terms[1], context)
    lists = [native(apply("list", part), t.array(t.TEXT)) for part in parts]
    return context.call(_json_object, lists, t.JSONB if call.name.startswith("jsonb") else t.JSON)


def _json_object(keys: list[str | None], values: list[str]) -> str:
    if None in keys:
        raise Fault.BAD_ARGUMENT("a JSON object's key must not be null")
    return show_json(dict(zip(keys, map(read_json, values), strict=True)))
