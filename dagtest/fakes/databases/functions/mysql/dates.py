"""Dates in MySQL."""

from datetime import date, datetime

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.registry import Call, bound, in_duckdb, rule, scalar
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.mysql_intervals import mysql_shift, shift
from dagtest.fakes.databases.translate.scope import translate
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import DAY, UNITS, IntervalValue, micros_of
from dagtest.fakes.databases.values.moments import full_year

_DAYS_IN_YEAR_0 = 365
for _name in ("year", "quarter", "month", "day", "dayofmonth", "dayofyear", "weekofyear"):
    in_duckdb(_name, "date", t.BIGINT, _name + "({})", [MYSQL])
in_duckdb("year_month", "date", t.BIGINT, "year({0}) * 100 + month({0})", [MYSQL])
in_duckdb("dayofweek", "date", t.BIGINT, "dayofweek({}) + 1", [MYSQL])
in_duckdb("weekday", "date", t.BIGINT, "isodow({}) - 1", [MYSQL])
in_duckdb("to_days", "date", t.BIGINT, f"{{}} - DATE '0001-01-01' + {_DAYS_IN_YEAR_0 + 1}", [MYSQL])
in_duckdb("last_day", "date", t.DATE, "last_day({})", [MYSQL])
in_duckdb("datediff", "date date", t.BIGINT, "{} - {}", [MYSQL])


@rule("extract", [MYSQL])
def extract(call: Call) -> Term:
    unit, value = call.nodes[0].name.lower(), call.nodes[1].copy()
    if unit not in UNITS and unit.split("_")[0] not in UNITS:
        raise Fault.SYNTAX(f"EXTRACT has no unit {unit.upper()}")
    if translate(value, call.scope).kind == "time":
        raise UnsupportedError("EXTRACT from a TIME; use HOUR(), MINUTE() or SECOND()")
    return translate(exp.Anonymous(this=unit, expressions=[value]), call.scope)


@rule("date")
def date_part(call: Call) -> Term:
    return cast(call.arguments(1)[0], t.DATE, call.context)


@rule("date_add adddate date_sub subdate", [MYSQL])
def date_add(call: Call) -> Term:
    if len(call.nodes) != 2:
        raise Fault.SYNTAX(f"{call.name.upper()} takes a date and INTERVAL n unit")
    start, interval = call.nodes
    if not isinstance(interval, exp.Interval):
        if call.name.startswith("date_"):
            raise Fault.SYNTAX(f"{call.name.upper()} takes INTERVAL n unit")
        interval = exp.Interval(this=interval.copy(), unit=exp.var("day"))
    return mysql_shift(translate(start, call.scope), interval, -1 if "sub" in call.name else 1, call.scope)


def _take_unit(call: Call) -> str:
    if len(call.nodes) != 3 or call.nodes[0].is_string:
        raise Fault.SYNTAX(f"{call.name.upper()} takes a unit without quotes, and two more arguments")
    if (unit := call.nodes.pop(0).name.lower()) not in UNITS:
        raise call.unsupported()
    return unit


@rule("timestampadd", [MYSQL])
def timestampadd(call: Call) -> Term:
    unit, (amount, start) = _take_unit(call), call.nodes
    interval = exp.Interval(this=amount.copy(), unit=exp.var(unit))
    return mysql_shift(translate(start, call.scope), interval, 1, call.scope)


@rule("timestampdiff", [MYSQL])
def timestampdiff(call: Call) -> Term:
    step = UNITS[_take_unit(call)]
    return call.context.call(_whole_steps, bound(call, "moment moment"), t.BIGINT, step)


def _whole_steps(step: IntervalValue, start: datetime, end: datetime) -> int:
    if end < start:
        return -_whole_steps(step, end, start)
    if not step.months:
        return micros_of(end - start) // (step.days * DAY + step.micros)
    months = (end.year - start.year) * 12 + end.month - start.month
    if (end.day, end.time()) < (start.day, start.time()):
        months -= 1
    return months // step.months


def _months_in(period: int) -> int:
    year, month = divmod(period, 100)
    if period < 0 or not 1 <= month <= 12:
        raise Fault.BAD_ARGUMENT(f"Incorrect period: {period}")
    return (full_year(year) if year < 100 else year) * 12 + month - 1


@scalar("period_diff", "int int", t.BIGINT, [MYSQL])
def period_diff(end: int, start: int) -> int:
    return _months_in(end) - _months_in(start)


@scalar("period_add", "int int", t.BIGINT, [MYSQL])
def period_add(period: int, months: int) -> int:
    year, month = divmod(_months_in(period) + months, 12)
    return year * 100 + month + 1


@scalar("makedate", "int int", t.DATE, [MYSQL])
def makedate(year: int, day: int) -> date | None:
    if day <= 0 or year < 0:
        return None
    return shift(datetime(full_year(year) if year < 100 else year, 1, 1), IntervalValue(days=day - 1)).date()


@scalar("from_days", "int", t.DATE, [MYSQL])
def from_days(number: int) -> date:
    return date.fromordinal(number - _DAYS_IN_YEAR_0)
