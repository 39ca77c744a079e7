"""Aggregate functions."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Decimal
from functools import reduce

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError, only_in_postgres
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.documents import whole_row
from dagtest.fakes.databases.functions.registry import Call, bound, rule
from dagtest.fakes.databases.functions.windows import over
from dagtest.fakes.databases.translate.arithmetic import arithmetic
from dagtest.fakes.databases.translate.calendar import date_arithmetic
from dagtest.fakes.databases.translate.coercion import as_condition, as_number, cast, sortable, typed
from dagtest.fakes.databases.translate.ordering import order_by
from dagtest.fakes.databases.translate.scope import translate, translate_all
from dagtest.fakes.databases.translate.terms import Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import DUCKDB_FOLDING
from dagtest.fakes.databases.values.intervals import Interval, read_interval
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
    scope, nodes, order, distinct = call.scope, call.nodes, call.within_group, ""
    if not scope.allows_aggregates:
        raise Fault.MISPLACED_AGGREGATE()
    for at, node in enumerate(nodes):
        if isinstance(node, exp.Order):
            order, nodes[at] = node, node.this
    if nodes and isinstance(nodes[0], exp.Distinct):
        distinct, nodes[:1] = "DISTINCT ", nodes[0].expressions
    if call.name == "group_concat" and isinstance(nodes[0], exp.Concat):
        nodes[0] = exp.Anonymous(this="concat", expressions=[part.copy() for part in nodes[0].expressions])
    if len(nodes) not in counts or (distinct and call.window):
        raise call.unsupported()
    suffix = over(call) if call.window else ""
    grouped = {} if call.window else {"allows_aggregates": False, "bare": [], "prefers_aliases": False}
    outer_columns = [len(level.bare) for level in scope.chain()][1:]
    with scope.with_(allows_windows=False, **grouped):
        call.terms = translate_all([node for node in nodes if not isinstance(node, exp.Star)], scope)
        if call.filter:
            suffix = f" FILTER (WHERE {as_condition(translate(call.filter, scope), call.context).sql}){suffix}"
        if (
            not scope.bare
            and not scope.group_keys
            and outer_columns != [len(level.bare) for level in scope.chain()][1:]
        ):
            raise UnsupportedError("an aggregate over the columns of an outer query only")
        ordering = order_by(order, scope) if ordered else ""
    scope.aggregated |= not call.window
    return Aggregate([typed(term, call.context) for term in call.terms], distinct, ordering, suffix)


@rule("count", windowed=True)
def count(call: Call) -> Term:
    if len(call.nodes) == 1 and call.context.flavour is POSTGRES and whole_row(call.nodes[0], call.scope):
        call.nodes = [exp.column("ctid", call.nodes[0].args.get("table") or call.nodes[0].this)]
    listed = call.nodes[0].expressions if call.nodes and isinstance(call.nodes[0], exp.Distinct) else []
    if call.context.flavour is POSTGRES and [type(node) for node in listed] == [exp.Tuple]:
        call.nodes = [exp.Distinct(expressions=[node.copy() for node in listed[0].expressions])]
        apply = aggregate(call, [len(listed[0].expressions)])
        return Term(apply("count", f"row({', '.join(term.sql for term in apply.terms)})"), t.BIGINT)
    apply = aggregate(call, range(1, 64) if call.context.mysql else (1,))
    if not apply.terms:
        return Term(apply("count", "*"), t.BIGINT)
    # DuckDB 1 does not apply its default collation here.
    any_case = [term for term in apply.terms if call.context.mysql and term.kind == "text" and not term.type.binary]
    row = ", ".join(DUCKDB_FOLDING.format(term.sql) if term in any_case else term.sql for term in apply.terms)
    known = " AND ".join(f"{term.sql} IS NOT NULL" for term in apply.terms)
    return Term(apply("count", row if len(apply.terms) == 1 else f"CASE WHEN {known} THEN row({row}) END"), t.BIGINT)


def _summand(call: Call, term: Term) -> Term:
    if call.context.mysql:
        return as_number(term, call.context)
    if term.kind in (*t.NUMBERS, "interval"):
        return term
    raise only_in_postgres(call.context.flavour, Fault.NO_FUNCTION(f"{call.name}({term.type.name})"))


def _total(apply: Aggregate, term: Term, call: Call) -> Term:
    if term.kind == "interval":
        return call.context.call(
            _add_intervals, [native(apply("list", f"CAST({term.sql} AS VARCHAR)"), t.array(t.TEXT))], t.INTERVAL
        )
    result = term.type.unbounded()
    if term.kind == "float" and call.context.flavour is not POSTGRES:
        result = replace(t.DOUBLE, scale=term.type.scale)
    if term.kind == "int":
        wide = call.context.mysql or (call.context.flavour is POSTGRES and term.type.size == 64)
        result = t.decimal(0) if wide else t.BIGINT
    return native(apply("sum", term), replace(result, unsigned=False))


def _add_intervals(texts: list[str | None]) -> Interval | None:
    intervals = [read_interval(text) for text in texts if text is not None]
    return reduce(Interval.plus, intervals) if intervals else None


@rule("sum", windowed=True)
def total(call: Call) -> Term:
    apply = aggregate(call)
    return _total(apply, _summand(call, apply.terms[0]), call)


@rule("avg", windowed=True)
def average(call: Call) -> Term:
    apply, context = aggregate(call), call.context
    term = _summand(call, apply.terms[0])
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
    if call.context.flavour is POSTGRES and term.kind in ("bool", "uuid", "json"):
        raise Fault.NO_FUNCTION(f"{call.name}({term.type.name})")
    if term.type.labels and not call.context.mysql:
        raise call.unsupported()
    return native(apply(call.name, sortable(term, call.context)), replace(term.type, labels=()))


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


@rule("stddev stddev_pop stddev_samp variance var_pop var_samp", windowed=True)
@rule("std", [MYSQL], windowed=True)
def spread(call: Call) -> Term:
    apply, context = aggregate(call), call.context
    term = _summand(call, apply.terms[0])
    name = "var" if call.name.startswith("var") else "stddev"
    population = call.name.endswith("_pop") or (context.mysql and "_" not in call.name)
    result = native(apply(f"{name}_{'pop' if population else 'samp'}", cast(term, t.DOUBLE, context)), t.DOUBLE)
    return cast(result, t.NUMERIC, context) if context.flavour is POSTGRES and term.kind != "float" else result


@rule("corr covar_pop covar_samp regr_slope regr_intercept", [POSTGRES], windowed=True)
def of_pairs(call: Call) -> Term:
    apply = aggregate(call, (2,))
    result = apply(call.name, *(cast(_summand(call, term), t.DOUBLE, call.context) for term in apply.terms))
    return native(f"nullif({result}, 'NaN'::DOUBLE)", t.DOUBLE)


@rule("mode", [POSTGRES], windowed=True)
def mode(call: Call) -> Term:
    if call.within_group is None or call.nodes:
        raise call.unsupported()
    call.nodes = [key.this for key in call.within_group.expressions]
    apply = aggregate(call, ordered=True)
    term = apply.terms[0]
    return call.context.call(_commonest, [native(apply("list", term), t.array(term.type))], term.type)


def _commonest(items: list[object]) -> object:
    """Of equally common values, the first in order."""
    return next(iter(statistics.multimode(item for item in items if item is not None)), None)


@rule("percentile_cont percentile_disc", POSTGRES_FAMILY, windowed=True)
@rule("median", [REDSHIFT], windowed=True)
def percentile(call: Call) -> Term:
    context, fraction, descending = call.context, constant(0.5, t.DOUBLE), False
    if call.name != "median":
        if call.within_group is None or len(call.within_group.expressions) != 1:
            raise call.unsupported()
        (fraction,), (key,) = bound(call, "float"), call.within_group.expressions
        call.nodes, descending = [key.this], bool(key.args.get("desc"))
    apply = aggregate(call)
    term, share = apply.terms[0], -fraction.value if descending and fraction.constant else fraction.value
    if term.kind not in t.NUMBERS or not fraction.constant or (descending and not share):
        raise call.unsupported()
    if call.name == "percentile_disc":
        return native(apply("quantile_disc", term, str(share)), term.type)
    result = native(apply("quantile_cont", cast(term, t.DOUBLE, context), str(share)), t.DOUBLE)
    if context.flavour is REDSHIFT and term.kind != "float":
        return cast(result, t.decimal(term.type.stored or 1), context)
    return result


@rule("grouping")
def grouping(call: Call) -> Term:
    return native(f"grouping({', '.join(term.sql for term in call.terms)})", t.INT)
