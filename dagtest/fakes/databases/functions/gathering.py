"""Aggregates that gather their values into text, an array or JSON."""

from dataclasses import replace
from itertools import chain

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, StrictModeError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour
from dagtest.fakes.databases.functions.aggregates import Aggregate, aggregate
from dagtest.fakes.databases.functions.documents import as_json, built, whole_row
from dagtest.fakes.databases.functions.registry import Call, rule
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.comparing import sortable
from dagtest.fakes.databases.translate.terms import StatementContext, Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import comparison_key, inheriting
from dagtest.fakes.databases.values.documents import show_json


@rule("group_concat", [MYSQL])
@rule("string_agg", [POSTGRES], windowed=True)
@rule("listagg", [REDSHIFT], windowed=True)
def joined_text(call: Call) -> Term:
    apply, context = aggregate(call, (2,) if call.name == "string_agg" else (1, 2), ordered=True), call.context
    value, separator = (*apply.terms, constant("," if context.mysql else "", t.TEXT))[:2]
    if context.flavour is POSTGRES and value.kind != "text":
        raise Fault.NO_FUNCTION(f"string_agg({value.type.name}, text)")
    if value.kind == "bytes":
        raise call.unsupported()
    text = inheriting(t.TEXT, [value.type])
    items = _listed(apply, cast(value, text, context), context)
    joined = context.call(_join, [items, separator], text, context.flavour, text, bool(apply.distinct))
    if not context.mysql:
        return joined
    return context.call(_cut, [joined], text, int(context.session.settings["group_concat_max_len"]))


def _listed(apply: Aggregate, term: Term, context: StatementContext) -> Term:
    """The values in order. DuckDB cannot order distinct ones by another expression, so Python thins them."""
    order = apply.order or (f" ORDER BY {_sort_key(apply.terms[0], context)}" if apply.distinct else "")
    items = native(replace(apply, distinct="", order=order)("list", term), t.array(term.type))
    return context.call(_thinned, [items], items.type) if apply.distinct else items


def _sort_key(term: Term, context: StatementContext) -> str:
    return (term if term.kind == "json" else sortable(term, context)).sql


def _join(flavour: Flavour, type_: t.SqlType, distinct: bool, items: list[str | None], separator: str) -> str | None:
    """Redshift leaves out empty texts, and trailing spaces do not make one distinct."""
    first: dict[object, str] = {}
    for at, text in enumerate(items):
        if text is not None and (text or flavour is not REDSHIFT):
            key = comparison_key(type_, text) if flavour is MYSQL else text.rstrip(" " if flavour is REDSHIFT else "")
            first.setdefault(key if distinct else at, text)
    return separator.join(first.values()) if first else None


def _cut(longest: int, text: str) -> str:
    if len(data := text.encode()) > longest:
        raise StrictModeError(Fault.CUT_SHORT(), data[:longest].decode(errors="ignore"))
    return text


@rule("array_agg", [POSTGRES], windowed=True)
def array_agg(call: Call) -> Term:
    apply = aggregate(call, ordered=True)
    return _listed(apply, apply.terms[0], call.context)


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
    items = _listed(apply, as_json(apply.terms[0], call.context), call.context)
    result = t.JSONB if call.name.startswith("jsonb") else t.JSON
    return native(f"'[' || array_to_string({items.sql}, ', ') || ']'", result)


@rule("json_object_agg jsonb_object_agg", [POSTGRES], windowed=True)
@rule("json_objectagg", [MYSQL], windowed=True)
def json_object_agg(call: Call) -> Term:
    apply, context = aggregate(call, (2,), ordered=True), call.context
    parts = cast(apply.terms[0], t.TEXT, context), as_json(apply.terms[1], context)
    lists = [native(apply("list", part), t.array(t.TEXT)) for part in parts]
    binary = call.name.startswith("jsonb")
    return context.call(_json_object, lists, t.JSONB if binary else t.JSON, binary or context.mysql)


def _json_object(normalise: bool, keys: list[str | None], values: list[str]) -> str:
    text = built(True, normalise, *chain(*zip(map(show_json, keys), values, strict=True)))
    return text if normalise else f"{{ {text[1:-1]} }}"
