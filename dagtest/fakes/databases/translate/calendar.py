"""Arithmetic on dates, times and intervals in Postgres and Redshift."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError, only_in_postgres
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.scope import QueryScope, translates, unsupported
from dagtest.fakes.databases.translate.strictness import is_too_wide
from dagtest.fakes.databases.translate.terms import StatementContext, Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import DAY, IntervalValue, shifted
from dagtest.fakes.databases.values.types import MOMENTS, NUMBERS


@translates(exp.Interval, parts="this unit")
def interval_literal(node: exp.Interval, scope: QueryScope) -> Term:
    unit = node.text("unit").lower()
    if scope.context.mysql or (unit and not re.fullmatch(r"\s*[+-]?\d+\s*", node.name)):
        raise unsupported(node, scope)
    return cast(constant(f"{node.name} {unit}", t.UNKNOWN), t.INTERVAL, scope.context)


def date_arithmetic(left: Term, symbol: str, right: Term, context: StatementContext) -> Term:
    """Postgres's operators on anything but two numbers."""
    if symbol in "+*" and (left.kind in NUMBERS or (left.kind in ("interval", "time") and right.kind in MOMENTS)):
        left, right = right, left
    if right.kind in t.UNTYPED and left.kind in (*MOMENTS, "interval") and symbol in "+-":
        literal_is_span = symbol == "+" and left.kind != "date"
        if symbol == "-" or literal_is_span:
            right = cast(right, t.INTERVAL if literal_is_span else left.type, context)
    elif left.kind in t.UNTYPED and right.kind in MOMENTS and symbol == "-":
        left = cast(left, right.type, context)
    elif left.kind == "unknown" and right.kind == "interval" and symbol in "+-" and context.flavour is POSTGRES:
        if re.match(r"\d{4}-\d\d-\d\d", str(left.value)):
            # Postgres takes the literal for a second interval.
            raise Fault.BAD_DATE("interval", left.value)
        left = cast(left, t.INTERVAL, context)
    sign = -1 if symbol == "-" else 1
    moment = left.type if left.kind in ("timestamp", "timestamptz") else t.TIMESTAMP
    match left.kind, symbol, right.kind:
        case "date", "+" | "-", "int" if not is_too_wide(right, context):
            return context.call(_add_days, [left, right], t.DATE, sign)
        case "timestamp" | "timestamptz", "+" | "-", "int" if context.flavour is REDSHIFT:
            return context.call(_add_days, [left, right], moment, sign)
        case "date", "-", "date":
            return native(f"{left.sql} - {right.sql}", t.INT)
        case "date" | "timestamp" | "timestamptz", "+" | "-", "interval" | "time":
            operands = [cast(left, moment, context), cast(right, t.INTERVAL, context)]
            return context.call(_shift, operands, replace(moment, scale=None), sign)
        case "date" | "timestamp" | "timestamptz", "-", "date" | "timestamp" | "timestamptz":
            return native(" - ".join(cast(term, t.TIMESTAMP, context).sql for term in (left, right)), t.INTERVAL)
        case ("interval", "+" | "-", "interval") | ("time", "-", "time"):
            return native(f" {symbol} ".join(cast(term, t.INTERVAL, context).sql for term in (left, right)), t.INTERVAL)
        case "time", "+" | "-", "interval":
            return native(f"(({left.sql} {symbol} epoch_us({right.sql})) % {DAY} + {DAY}) % {DAY}", t.TIME)
        case "interval", "*" | "/", "int" | "decimal" | "float":
            return context.call(_scale, [left, cast(right, t.NUMERIC, context)], t.INTERVAL, symbol)
    error = Fault.NO_OPERATOR(f"{left.type.name} {symbol} {right.type.name}")
    if {left.kind, right.kind} & {"json", "array", "time", *t.UNTYPED}:
        raise UnsupportedError(f"the operator {error.details[0]}")
    raise only_in_postgres(context.flavour, error)


def _add_days(sign: int, day: date, days: int) -> date:
    return day + timedelta(days=sign * days)


def _shift(sign: int, moment: datetime, interval: IntervalValue) -> datetime:
    return shifted(moment, interval.times(sign))


def _scale(symbol: str, interval: IntervalValue, factor: Decimal) -> IntervalValue:
    if symbol == "/" and not factor:
        raise Fault.DIVISION_BY_ZERO()
    return interval.times(factor if symbol == "*" else round(1 / factor, 24) + Decimal("1e-24"))
