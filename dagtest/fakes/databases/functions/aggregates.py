"""Aggregate functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Decimal
from functools import reduce

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError, only_in_postgres
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.documents import whole_row
from dagtest.fakes.databases.functions.registry import ANY_NUMBER, Call, in_duckdb, rule
from dagtest.fakes.databases.functions.windows import over
from dagtest.fakes.databases.translate.arithmetic import arithmetic
from dagtest.fakes.databases.translate.calendar import date_arithmetic
from dagtest.fakes.databases.translate.coercion import as_condition, as_number, cast, typed
from dagtest.fakes.databases.translate.comparing import equality_key, sortable
from dagtest.fakes.databases.translate.ordering import order_by
from dagtest.fakes.databases.translate.scope import QueryScope, translate, translate_all
from dagtest.fakes.databases.translate.terms import Term, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import IntervalValue, read_interval
from dagtest.fakes.databases.values.show import EXACT, rounded


@dataclass
class Aggregate:
    """A call's arguments and modifiers, over which any of DuckDB's aggregates can be written."""

    terms: list[Term]
    distinct: str
    order: str
    suffix: str

    def __call__(self, name: str, *arguments: Term | str) -> str:
        listed = ", ".join(item if isinstance(item, str) else item.sql for item in arguments)
        return f"{name}({self.distinct}{listed}{self.order}){self.suffix}"


def aggregate(call: Call, counts: Sequence[int] = (1,), *, ordered: bool = False) -> Aggregate:
    scope = call.scope
    if not scope.allows_aggregates:
        if any(level.allows_aggregates for level in scope.chain()):
            raise UnsupportedError("an aggregate that may belong to an outer query")
        raise Fault.MISPLACED_AGGREGATE()
    order, distinct = _take_modifiers(call)
    if len(call.nodes) not in counts or (distinct and call.window):
        raise call.unsupported()
    if call.name != "count" and any(isinstance(node, exp.Star) for node in call.nodes):
        raise Fault.SYNTAX(f"{call.name.upper()} takes no *")
    suffix = over(call) if call.window else ""
    grouped = {} if call.window else {"allows_aggregates": False, "bare": [], "prefers_aliases": False}
    outer_uses = _outer_uses(scope)
    with scope.with_(allows_windows=False, **grouped):
        call.terms = translate_all([node for node in call.nodes if not isinstance(node, exp.Star)], scope)
        if call.filter:
            suffix = f" FILTER (WHERE {as_condition(translate(call.filter, scope), call.context).sql}){suffix}"
        if not (scope.bare or scope.group_keys) and _outer_uses(scope) > outer_uses:
            raise UnsupportedError("an aggregate over the columns of an outer query only")
        ordering = order_by(order, scope, lambda key: _order_key(key, call)) if ordered else ""
        if not call.context.mysql:
            _check_order(call, [translate(key.this, scope) for key in order.expressions] if order else [], distinct)
    scope.aggregated |= not call.window
    return Aggregate(
        [typed(term, call.context) for term in call.terms], "DISTINCT " if distinct else "", ordering, suffix
    )


def _check_order(call: Call, keys: list[Term], distinct: bool) -> None:
    if call.context.flavour is POSTGRES:
        if call.window and call.within_group:
            raise Fault.UNSUPPORTED(f"OVER is not supported for ordered-set aggregate {call.name}")
        if distinct and not {key.sql for key in keys} <= {term.sql for term in call.terms}:
            raise Fault.NOT_SELECTED().at(f"in {call.name} with DISTINCT, they must be its arguments")
    elif not call.window and (keys or call.name == "median"):
        call.scope.aggregate_orders.add(tuple(key.sql for key in keys or call.terms))
        if len(call.scope.aggregate_orders) > 1:
            raise UnsupportedError("LISTAGG, MEDIAN or percentiles in different orders, which Redshift may refuse")


def _take_modifiers(call: Call) -> tuple[exp.Expr | None, bool]:
    """Leave only the arguments in the call, and give its ORDER BY and whether it has DISTINCT."""
    nodes, order = call.nodes, call.within_group
    for at, node in enumerate(nodes):
        if isinstance(node, exp.Order):
            order, nodes[at] = node, node.this
    distinct = bool(nodes) and isinstance(nodes[0], exp.Distinct)
    if distinct:
        nodes[:1] = nodes[0].expressions
    if call.name == "group_concat" and isinstance(nodes[0], exp.Concat):
        nodes[0] = exp.Anonymous(this="concat", expressions=[part.copy() for part in nodes[0].expressions])
    return order, distinct


def _outer_uses(scope: QueryScope) -> int:
    return sum(len(level.bare) for level in scope.chain() if level is not scope)


def _order_key(key: exp.Expr, call: Call) -> Term:
    """In GROUP_CONCAT, a number means one of the arguments."""
    if call.context.mysql and key.is_int:
        if key.name != "1" or call.nodes[0].name.lower() == "concat":
            raise UnsupportedError("ordering a GROUP_CONCAT of several values by a position")
        return call.terms[0]
    return translate(key, call.scope)


@rule("count", windowed=True)
def count(call: Call) -> Term:
    context = call.context
    if len(call.nodes) == 1 and context.flavour is POSTGRES and whole_row(call.nodes[0], call.scope):
        call.nodes = [exp.column("ctid", call.nodes[0].args.get("table") or call.nodes[0].this)]
    listed = call.nodes[0].expressions if call.nodes and isinstance(call.nodes[0], exp.Distinct) else []
    if context.flavour is POSTGRES and [type(node) for node in listed] == [exp.Tuple]:
        call.nodes = [exp.Distinct(expressions=[node.copy() for node in listed[0].expressions])]
        apply = aggregate(call, [len(listed[0].expressions)])
        return Term(apply("count", f"row({', '.join(term.sql for term in apply.terms)})"), t.BIGINT)
    apply = aggregate(call, range(1, ANY_NUMBER) if context.mysql and listed else (1,))
    keys = [equality_key(term, context) if apply.distinct else term for term in apply.terms]
    if len(keys) <= 1:
        return Term(apply("count", keys[0] if keys else "*"), t.BIGINT)
    known, row = " AND ".join(f"{key.sql} IS NOT NULL" for key in keys), ", ".join(key.sql for key in keys)
    return Term(apply("count", f"CASE WHEN {known} THEN row({row}) END"), t.BIGINT)


def summand(call: Call, term: Term) -> Term:
    if call.context.mysql:
        return as_number(term, call.context)
    if term.kind == "time" and call.context.flavour is POSTGRES:
        return cast(term, t.INTERVAL, call.context)
    if term.kind in (*t.NUMBERS, "interval"):
        return term
    raise only_in_postgres(call.context.flavour, Fault.NO_FUNCTION(f"{call.name}({term.type.name})"))


def _total(apply: Aggregate, term: Term, call: Call) -> Term:
    if term.kind == "interval":
        texts = native(apply("list", f"CAST({term.sql} AS VARCHAR)"), t.array(t.TEXT))
        return call.context.call(_add_intervals, [texts], t.INTERVAL)
    result = term.type.unbounded()
    if term.kind == "float" and call.context.flavour is not POSTGRES:
        result = replace(t.DOUBLE, scale=term.type.scale)
    if term.kind == "int":
        wide = call.context.mysql or (call.context.flavour is POSTGRES and term.type.size == 64)
        result = t.decimal(0) if wide else t.BIGINT
    return native(apply("sum", term), replace(result, unsigned=False))


def _add_intervals(texts: list[str | None]) -> IntervalValue | None:
    intervals = [read_interval(text) for text in texts if text is not None]
    return reduce(IntervalValue.plus, intervals) if intervals else None


@rule("sum", windowed=True)
def total(call: Call) -> Term:
    apply = aggregate(call)
    return _total(apply, summand(call, apply.terms[0]), call)


@rule("avg", windowed=True)
def average(call: Call) -> Term:
    apply, context = aggregate(call), call.context
    term = summand(call, apply.terms[0])
    if term.kind == "float" and term.type.scale is None:
        return native(apply("avg", term), t.DOUBLE)
    parts = [_total(apply, term, call), Term(f"nullif({apply('count', term)}, 0)", t.BIGINT)]
    if term.kind == "interval":
        return date_arithmetic(parts[0], "/", parts[1], context)
    if context.flavour is REDSHIFT and term.kind == "decimal":
        return context.call(_truncated_mean, parts, parts[0].type, term.type.stored)
    if context.flavour is POSTGRES and term.kind == "int":
        parts[0] = cast(parts[0], t.decimal(0), context)
    return arithmetic(parts[0], "/", parts[1], context)


def _truncated_mean(digits: int, amount: Decimal, rows: int) -> Decimal:
    return rounded(EXACT.divide(amount, rows), digits, ROUND_DOWN)


@rule("min max", windowed=True)
def extreme(call: Call) -> Term:
    apply = aggregate(call)
    term = apply.terms[0]
    if not call.context.mysql and term.kind in ("bool", "uuid", "json"):
        raise only_in_postgres(call.context.flavour, Fault.NO_FUNCTION(f"{call.name}({term.type.name})"))
    if term.type.labels and not call.context.mysql:
        raise call.unsupported()
    loses_precision = call.context.flavour is POSTGRES and term.kind == "decimal"
    result = term.type.unbounded() if loses_precision else replace(term.type, labels=())
    return native(apply(call.name, sortable(term, call.context)), result)


@rule("any_value", windowed=True)
def any_value(call: Call) -> Term:
    if call.context.mysql and not call.scope.group_keys:
        raise UnsupportedError("ANY_VALUE without GROUP BY")
    apply = aggregate(call)
    return native(apply("any_value", apply.terms[0]), apply.terms[0].type)


@rule("bool_and bool_or every", POSTGRES_FAMILY, windowed=True)
def logical(call: Call) -> Term:
    apply = aggregate(call)
    return Term(apply(call.name.replace("every", "bool_and"), as_condition(apply.terms[0], call.context)), t.BOOL)


@rule("bit_or bit_xor", [MYSQL], windowed=True)
def bitwise(call: Call) -> Term:
    apply = aggregate(call)
    whole = cast(apply.terms[0], t.UNSIGNED, call.context)
    return native(f"coalesce({apply(call.name, whole)}, 0)", t.UNSIGNED)


in_duckdb("grouping", "any any*", t.INT, "grouping({all})")
