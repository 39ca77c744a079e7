"""Postgres arrays, and the operators that they share with text and jsonb."""

from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.flavour import POSTGRES, POSTGRES_FAMILY
from dagtest.fakes.databases.functions.documents import contains_json, merge_json
from dagtest.fakes.databases.functions.registry import Call, bound, in_duckdb, rule, scalar
from dagtest.fakes.databases.functions.text import concatenation
from dagtest.fakes.databases.translate.coercion import cast, typed, unify
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.strictness import check_json_kind
from dagtest.fakes.databases.translate.terms import Term, native
from dagtest.fakes.databases.values import types as t


@rule("||", POSTGRES_FAMILY)
def concatenate(call: Call) -> Term:
    kinds = {term.kind for term in call.terms}
    if any(term.type == t.JSONB for term in call.terms) and kinds <= {"json", *t.UNTYPED}:
        return call.context.call(merge_json, bound(call, "json json"), t.JSONB)
    if "array" not in kinds:
        return concatenation(call)
    lists = [
        term if term.kind in ("array", *t.UNTYPED) else Term(f"[{term.sql}]", t.array(term.type)) for term in call.terms
    ]
    left, right = unify(lists, "||", call.context)
    return native(f"list_concat({left.sql}, {right.sql})", left.type)


@rule("@> &&", [POSTGRES])
def containment(call: Call) -> Term:
    left, right = unify(call.terms, call.name, call.context)
    if left.kind == "json" and call.name == "@>":
        check_json_kind(call.name, left, call.context)
        return call.context.call(contains_json, [left, right], t.BOOL)
    if left.kind != "array":
        raise call.unsupported()
    return call.context.call(_shares, [left, right], t.BOOL, call.name == "@>")


def _shares(everything: bool, items: list[Any], wanted: list[Any]) -> bool:
    return (all if everything else any)(item is not None and item in items for item in wanted)


@rule("array", [POSTGRES])
def array_of_query(call: Call) -> Term:
    if len(call.nodes) != 1 or not isinstance(call.nodes[0], exp.Query):
        raise call.unsupported()
    relation = query(call.nodes[0], call.scope)
    return Term(f"ARRAY({relation.sql})", t.array(typed(relation.terms[0], call.context).type))


scalar("cardinality", "array", t.INT, [POSTGRES])(len)
in_duckdb("array_length array_upper", "array int", t.INT, "if({1} = 1, nullif(len({0}), 0), NULL)", [POSTGRES])


@scalar("string_to_array", "text text", t.array(t.TEXT), [POSTGRES])
def string_to_array(text: str, separator: str) -> list[str]:
    return (text.split(separator) if separator else [text]) if text else []


@rule("array_to_string", [POSTGRES])
def array_to_string(call: Call) -> Term:
    items, separator = bound(call, "array text")
    return call.context.call(_joined, [cast(items, t.array(t.TEXT), call.context), separator], t.TEXT)


def _joined(items: list[str | None], separator: str) -> str:
    return separator.join(item for item in items if item is not None)


@rule("array_append array_remove array_position", [POSTGRES])
def with_element(call: Call) -> Term:
    items, item = bound(call, "array any")[0], call.terms[1]
    result = t.INT if call.name == "array_position" else items.type
    terms = [items, cast(item, items.type.item.unbounded(), call.context)]
    return call.context.call(_with_element, terms, result, call.name, takes_nulls=True)


def _with_element(name: str, items: list[Any] | None, item: Any) -> Any:
    if name == "array_append":
        return [*(items or ()), item]
    if name == "array_remove":
        return items and [other for other in items if other != item]
    return items.index(item) + 1 if items and item in items else None
