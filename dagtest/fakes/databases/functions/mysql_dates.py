"""Dates and times in MySQL."""

import calendar
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT
from dagtest.fakes.databases.functions.mysql_formats import date_format, week
from dagtest.fakes.databases.functions.postgres_dates import EPOCH, convert_zone
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.translate.calendar import mysql_shift
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.scope import translate
from dagtest.fakes.databases.translate.terms import Term, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import DAY, HOUR, MINUTE, SECOND, UNITS, micros_of, time_of_day

_WHOLE_TIME = t.SqlType("time", "time", scale=0)
_DATE_PARTS: dict[str, Callable[[date], int]] = {
    "year": lambda day: day.year,
    "quarter": lambda day: (day.month + 2) // 3,
    "month": lambda day: day.month,
    "year_month": lambda day: day.year * 100 + day.month,
    "day dayofmonth": lambda day: day.day,
    "dayofweek": lambda day: day.isoweekday() % 7 + 1,
    "weekday": lambda day: day.weekday(),
    "dayofyear": lambda day: day.timetuple().tm_yday,
    "weekofyear": lambda day: week(day, 3),
    "to_days": lambda day: day.toordinal() + 365,
}
_TIME_PARTS: dict[str, Callable[[int], int]] = {
    "hour": lambda micros: abs(micros) // HOUR,
    "minute": lambda micros: abs(micros) // MINUTE % 60,
    "second": lambda micros: abs(micros) // SECOND % 60,
    "microsecond": lambda micros: abs(micros) % SECOND,
    "time_to_sec": lambda micros: int(micros / SECOND),
}
for _names, _date_part in _DATE_PARTS.items():
    scalar(_names, "date", t.BIGINT, [MYSQL])(_date_part)
for _names, _time_part in _TIME_PARTS.items():
    scalar(_names, "time", t.BIGINT, [MYSQL])(_time_part)


@rule("extract", [MYSQL])
def extract(call: Call) -> Term:
    return translate(exp.Anonymous(this=call.nodes[0].name, expressions=[call.nodes[1].copy()]), call.scope)


@rule("now current_timestamp localtimestamp sysdate utc_timestamp", [MYSQL])
def now(call: Call) -> Term:
    digits = next((term.value for term in bound(call, "int?")), 0)
    moment = call.context.now
    fraction = moment.microsecond - moment.microsecond % 10 ** (6 - digits)
    return constant(moment.replace(microsecond=fraction), replace(t.DATETIME, scale=digits))


@rule("curdate utc_date", [MYSQL])
@rule("current_date")
def today(call: Call) -> Term:
    return constant(call.context.now.date(), t.DATE)


@rule("curtime current_time utc_time", [MYSQL])
def clock(call: Call) -> Term:
    return constant(time_of_day(call.context.now.replace(microsecond=0)), _WHOLE_TIME)


@rule("date")
@rule("time timestamp", [MYSQL])
def conversion(call: Call) -> Term:
    (term,) = call.arguments(1)
    scale = term.type.scale if term.kind in ("timestamp", "time") else None
    target = {"date": t.DATE, "time": replace(_WHOLE_TIME, scale=scale), "timestamp": replace(t.DATETIME, scale=scale)}
    return cast(term, target[call.name], call.context)


@rule("date_add adddate date_sub subdate", [MYSQL])
def date_add(call: Call) -> Term:
    if len(call.nodes) != 2:
        raise call.unsupported()
    start, interval = call.nodes
    if not isinstance(interval, exp.Interval):
        if "_" in call.name:
            raise Fault.SYNTAX(f"{call.name.upper()} takes INTERVAL n unit")
        interval = exp.Interval(this=interval.copy(), unit=exp.var("day"))
    return mysql_shift(translate(start, call.scope), interval, -1 if "sub" in call.name else 1, call.scope)


@rule("timestampadd", [MYSQL])
def timestampadd(call: Call) -> Term:
    if len(call.nodes) != 3:
        raise call.unsupported()
    unit, amount, start = call.nodes
    interval = exp.Interval(this=amount.copy(), unit=exp.var(unit.name))
    return mysql_shift(translate(start, call.scope), interval, 1, call.scope)


@rule("timestampdiff", [MYSQL])
def timestampdiff(call: Call) -> Term:
    unit = call.nodes.pop(0).name.lower() if call.nodes else ""
    if unit not in UNITS:
        raise call.unsupported()
    return call.context.call(_whole_units, bound(call, "moment moment"), t.BIGINT, unit)


def _whole_units(unit: str, start: datetime, end: datetime) -> int:
    if end < start:
        return -_whole_units(unit, end, start)
    step = UNITS[unit]
    if not step.months:
        return micros_of(end - start) // (step.days * DAY + step.micros)
    months = (end.year - start.year) * 12 + end.month - start.month
    return (months - ((end.day, end.time()) < (start.day, start.time()))) // step.months


@scalar("datediff", "date date", t.BIGINT, [MYSQL])
def datediff(end: date, start: date) -> int:
    return (end - start).days


@rule("timediff", [MYSQL])
def timediff(call: Call) -> Term:
    times = any(term.kind == "time" or re.fullmatch(r"[\d:.]+", str(term.value)) for term in call.arguments(2))
    terms = bound(call, "time time" if times else "moment moment")
    return call.context.call(_time_between, terms, replace(_WHOLE_TIME, scale=None))


def _time_between(end: Any, start: Any) -> int:
    micros = end - start if isinstance(end, int) else micros_of(end - start)
    if abs(micros) >= 839 * HOUR:
        raise UnsupportedError("a TIME of more than 838 hours")
    return micros


@rule("addtime subtime", [MYSQL])
def addtime(call: Call) -> Term:
    start = call.arguments(2)[0]
    if start.kind != "timestamp":
        raise call.unsupported()
    result = replace(start.type, scale=start.type.scale or None)
    return call.context.call(_add_time, bound(call, "moment time"), result, 1 if call.name == "addtime" else -1)


def _add_time(sign: int, moment: datetime, micros: int) -> datetime:
    return moment + timedelta(microseconds=sign * micros)


@scalar("period_diff", "int int", t.BIGINT, [MYSQL])
def period_diff(end: int, start: int) -> int:
    if min(end, start) < 100_000:
        raise UnsupportedError("periods with two-digit years")
    return (end // 100 - start // 100) * 12 + end % 100 - start % 100


@scalar("sec_to_time", "int", _WHOLE_TIME, [MYSQL])
def sec_to_time(seconds: int) -> int:
    return _time_between(seconds * SECOND, 0)


@scalar("last_day", "date", t.DATE, [MYSQL])
@scalar("last_day", "moment", t.DATE, [REDSHIFT])
def last_day(day: date) -> date:
    return date(day.year, day.month, calendar.monthrange(day.year, day.month)[1])


@scalar("makedate", "int int", t.DATE, [MYSQL])
def makedate(year: int, day: int) -> date | None:
    return date(year, 1, 1) + timedelta(days=day - 1) if day > 0 else None


@scalar("from_days", "int", t.DATE, [MYSQL])
def from_days(number: int) -> date:
    return date.fromordinal(number - 365)


@rule("unix_timestamp", [MYSQL])
def unix_timestamp(call: Call) -> Term:
    terms = bound(call, "moment?") or [constant(call.context.now, t.DATETIME)]
    digits = call.terms[0].type.scale if call.terms and call.terms[0].kind == "timestamp" else 0
    return call.context.call(_seconds_since_epoch, terms, t.decimal(digits) if digits else t.BIGINT, bool(digits))


def _seconds_since_epoch(exact: bool, moment: datetime) -> int | Decimal:
    micros = max(micros_of(moment - EPOCH), 0)
    return Decimal(micros) / SECOND if exact else micros // SECOND


@rule("from_unixtime", [MYSQL])
def from_unixtime(call: Call) -> Term:
    seconds, *layout = bound(call, "number text?")
    digits = 0 if seconds.kind == "int" else min(seconds.type.scale or 6, 6)
    moment = call.context.call(_moment_at, [seconds], replace(t.DATETIME, scale=digits), digits)
    return call.context.call(date_format, [moment, *layout], t.TEXT) if layout else moment


def _moment_at(digits: int, seconds: float) -> datetime | None:
    return EPOCH + timedelta(microseconds=int(round(Decimal(str(seconds)), digits) * SECOND)) if seconds >= 0 else None


@scalar("convert_tz", "moment text text", replace(t.DATETIME, scale=None), [MYSQL])
def convert_tz(moment: datetime, source: str, target: str) -> datetime:
    return convert_zone(moment, source, target, offsets=True)
