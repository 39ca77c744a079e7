"""OVER clauses, and the functions that need one."""

from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, rule
from dagtest.fakes.databases.translate.coercion import cast, typed, unify
from dagtest.fakes.databases.translate.ordering import order_by
from dagtest.fakes.databases.translate.scope import QueryScope, allow_only, translate, translate_all, unsupported
from dagtest.fakes.databases.translate.strictness import check_equality
from dagtest.fakes.databases.translate.terms import Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import UNITS

_NEEDS_NO_FRAME = ("row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead")


def over(call: Call) -> str:
    scope, window = call.scope, call.window
    if window is None:
        raise Fault.SYNTAX(f"the window function {call.name} needs an OVER clause")
    if not scope.allows_windows:
        raise Fault.MISPLACED_WINDOW()
    parts = {part: _inherited(window, part, scope) for part in ("partition_by", "order", "spec")}
    if call.context.flavour is REDSHIFT and parts["order"] and not parts["spec"] and call.name not in _NEEDS_NO_FRAME:
        raise Fault.SYNTAX("Aggregate window functions with an ORDER BY clause require a frame clause")
    with scope.with_(allows_windows=False):
        check_equality(terms := translate_all(parts["partition_by"] or (), scope), scope.context)
        keys = ", ".join(term.sql for term in terms)
        partition = f"PARTITION BY {keys}" if keys else ""
        return f" OVER ({partition}{order_by(parts['order'], scope)}{_frame(parts['spec'], scope)})"


def _inherited(window: exp.Expr, part: str, scope: QueryScope) -> Any:
    base = window.args.get("alias")
    if window.args.get(part) or base is None:
        return window.args.get(part)
    if base.name.lower() not in scope.windows:
        raise Fault.NO_OBJECT(base.name)
    return _inherited(scope.windows[base.name.lower()], part, scope)


def _frame(spec: exp.Expr | None, scope: QueryScope) -> str:
    if spec is None:
        return ""
    allow_only(spec, "kind", "start", "start_side", "end", "end_side")
    start, end = (f"{_edge(spec.args.get(part), scope)} {spec.text(f'{part}_side')}" for part in ("start", "end"))
    return f" {spec.text('kind')} BETWEEN {start} AND {end}"


def _edge(edge: exp.Expr | str | None, scope: QueryScope) -> str:
    if not isinstance(edge, exp.Expr):
        return edge or "CURRENT ROW"
    if isinstance(edge, exp.Interval) and scope.context.mysql:
        if not edge.name.isdecimal() or edge.text("unit") not in UNITS:
            raise unsupported(edge, scope)
        return constant(UNITS[edge.text("unit")].times(int(edge.name)), t.INTERVAL).sql
    term = translate(edge, scope)
    if not term.constant:
        raise unsupported(edge, scope)
    return (cast(term, t.INTERVAL, scope.context) if term.kind == "unknown" else term).sql


@rule("row_number rank dense_rank percent_rank cume_dist", windowed=True)
def ranking(call: Call) -> Term:
    call.arguments(0)
    return native(f"{call.name}(){over(call)}", t.DOUBLE if call.name in ("percent_rank", "cume_dist") else t.BIGINT)


@rule("ntile", windowed=True)
def ntile(call: Call) -> Term:
    buckets = cast(call.arguments(1)[0], t.BIGINT, call.context)
    return native(f"ntile({buckets.sql}){over(call)}", t.INT)


@rule("lag lead first_value last_value nth_value", windowed=True)
def from_other_row(call: Call) -> Term:
    context = call.context
    if call.nodes and isinstance(call.nodes[-1], exp.IgnoreNulls):
        call.ignore_nulls, call.nodes[-1] = True, call.nodes[-1].this
    if call.ignore_nulls and context.flavour is not REDSHIFT:
        raise Fault.SYNTAX(f"{context.flavour.label} has no IGNORE NULLS")
    with call.scope.with_(allows_windows=False):
        value, *rest = call.arguments(1, 2 if context.flavour is REDSHIFT else 3)
    if len(rest) == 2:
        value, rest[1] = unify([value, rest[1]], call.name, context)
    value = typed(value, context)
    listed = ", ".join(term.sql for term in (value, *rest))
    nulls = " IGNORE NULLS" if call.ignore_nulls else ""
    return native(f"{call.name}({listed}{nulls}){over(call)}", value.type)


@rule("ratio_to_report", [REDSHIFT], windowed=True)
def ratio_to_report(call: Call) -> Term:
    value = cast(call.arguments(1)[0], t.DOUBLE, call.context).sql
    return native(f"{value} / nullif(sum({value}){over(call)}, 0)", t.DOUBLE)
