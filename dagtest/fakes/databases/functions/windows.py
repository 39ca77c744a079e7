"""OVER clauses, and the functions that need one."""

from typing import Any

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, rule
from dagtest.fakes.databases.translate.coercion import cast, typed, unify
from dagtest.fakes.databases.translate.ordering import order_by
from dagtest.fakes.databases.translate.scope import Scope, allow_only, translate, translate_all
from dagtest.fakes.databases.translate.terms import Term, native
from dagtest.fakes.databases.values import types as t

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
        keys = ", ".join(term.sql for term in translate_all(parts["partition_by"] or (), scope))
        return (
            f" OVER ({keys and 'PARTITION BY '}{keys}{order_by(parts['order'], scope)}{_frame(parts['spec'], scope)})"
        )


def _inherited(window: exp.Expr, part: str, scope: Scope) -> Any:
    base = window.args.get("alias")
    if window.args.get(part) or base is None:
        return window.args.get(part)
    if base.name.lower() not in scope.windows:
        raise Fault.NO_OBJECT(base.name)
    return _inherited(scope.windows[base.name.lower()], part, scope)


def _frame(spec: exp.Expr | None, scope: Scope) -> str:
    if spec is None:
        return ""
    allow_only(spec, "kind", "start", "start_side", "end", "end_side")
    edges = []
    for part in ("start", "end"):
        edge = spec.args.get(part) or "CURRENT ROW"
        if isinstance(edge, exp.Interval) and scope.context.mysql:
            raise UnsupportedError("an INTERVAL in a window frame")
        edges.append(f"{edge if isinstance(edge, str) else translate(edge, scope).sql} {spec.text(f'{part}_side')}")
    return f" {spec.text('kind')} BETWEEN {edges[0]} AND {edges[1]}"


@rule("row_number rank dense_rank percent_rank cume_dist ntile", windowed=True)
def ranking(call: Call) -> Term:
    buckets = [cast(term, t.BIGINT, call.context).sql for term in call.arguments(int(call.name == "ntile"))]
    result = t.DOUBLE if call.name in ("percent_rank", "cume_dist") else t.INT if buckets else t.BIGINT
    return native(f"{call.name}({''.join(buckets)}){over(call)}", result)


@rule("lag lead first_value last_value nth_value", windowed=True)
def from_other_row(call: Call) -> Term:
    context = call.context
    if call.nodes and isinstance(call.nodes[-1], exp.IgnoreNulls):
        call.ignore_nulls, call.nodes[-1] = True, call.nodes[-1].this
    if call.ignore_nulls and context.flavour is not REDSHIFT:
        raise Fault.SYNTAX(f"{context.flavour.label} has no IGNORE NULLS")
    with call.scope.with_(allows_windows=False):
        value, *rest = call.arguments(1, 3)
    if len(rest) == 2:
        value, rest[1] = unify([value, rest[1]], call.name, context)
    value = typed(value, context)
    listed = ", ".join(term.sql for term in (value, *rest))
    return native(f"{call.name}({listed}{' IGNORE NULLS' * call.ignore_nulls}){over(call)}", value.type)


@rule("ratio_to_report", [REDSHIFT], windowed=True)
def ratio_to_report(call: Call) -> Term:
    value = cast(call.arguments(1)[0], t.DOUBLE, call.context).sql
    return native(f"{value} / nullif(sum({value}){over(call)}, 0)", t.DOUBLE)
