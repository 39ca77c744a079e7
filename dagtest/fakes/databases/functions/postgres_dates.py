"""Dates and times in Postgres and Redshift. The session's time zone is always UTC."""

import calendar
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.scope import translate
from dagtest.fakes.databases.translate.terms import Term, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import (
    DAY,
    EPOCH,
    HOUR,
    MINUTE,
    SECOND,
    UNITS,
    IntervalValue,
    micros_of,
    time_of_day,
    unit_named,
)
from dagtest.fakes.databases.values.zones import convert_zone

_MOMENT_PARTS: dict[str, Callable[[datetime], Any]] = {
    "year": lambda moment: moment.year,
    "isoyear": lambda moment: moment.isocalendar().year,
    "quarter": lambda moment: (moment.month + 2) // 3,
    "month": lambda moment: moment.month,
    "week": lambda moment: moment.isocalendar().week,
    "day": lambda moment: moment.day,
    "dow": lambda moment: moment.isoweekday() % 7,
    "isodow": lambda moment: moment.isoweekday(),
    "doy": lambda moment: moment.timetuple().tm_yday,
    "epoch": lambda moment: Decimal(micros_of(moment - EPOCH)) / SECOND,
    "hour": lambda moment: moment.hour,
    "minute": lambda moment: moment.minute,
    "second": lambda moment: Decimal(time_of_day(moment) % MINUTE) / SECOND,
}
_INTERVAL_PARTS: dict[str, Callable[[IntervalValue], Any]] = {
    "year": lambda span: Decimal(span.months) // 12,
    "month": lambda span: Decimal(span.months) % 12,
    "day": lambda span: span.days,
    "hour": lambda span: Decimal(span.micros) // HOUR,
    "minute": lambda span: Decimal(span.micros) % HOUR // MINUTE,
    "second": lambda span: Decimal(span.micros) % MINUTE / SECOND,
    "epoch": lambda span: (
        (Decimal(span.months) // 12 * Decimal("365.25") + Decimal(span.months) % 12 * 30 + span.days) * 86400
        + Decimal(span.micros) / SECOND
    ),
}
_PART_ALIASES = {"dayofweek": "dow", "dw": "dow", "weekday": "dow", "dayofyear": "doy"}


def take_unit(call: Call) -> str:
    """Take the first argument, which Redshift also accepts without quotes."""
    node = call.nodes.pop(0) if call.nodes else exp.Null()
    bare = isinstance(node, exp.Var) or (isinstance(node, exp.Column) and call.context.flavour is REDSHIFT)
    name = node.name if bare else translate(node, call.scope).value
    if not isinstance(name, str):
        raise UnsupportedError(f"{call.name} with a unit that varies")
    return _PART_ALIASES.get(name.lower(), unit_named(name))


@rule("now current_timestamp transaction_timestamp statement_timestamp clock_timestamp localtimestamp", POSTGRES_FAMILY)
@rule("getdate sysdate", [REDSHIFT])
def now(call: Call) -> Term:
    moment = call.context.now.replace(microsecond=0) if call.name == "getdate" else call.context.now
    type_ = t.TIMESTAMP if call.name in ("localtimestamp", "getdate", "sysdate") else t.TIMESTAMPTZ
    digits = next((term.value for term in bound(call, "int?")), None)
    return cast(constant(moment, type_), replace(type_, scale=digits), call.context)


@rule("extract date_part", POSTGRES_FAMILY)
def extract(call: Call) -> Term:
    unit, context = take_unit(call), call.context
    (source,) = call.arguments(1)
    if context.flavour is POSTGRES and source.kind in ("text", "unknown", *t.NUMBERS):
        raise Fault.NO_FUNCTION(f"{call.name}(unknown, {source.type.name})")
    span = source.kind in ("interval", "time")
    part = (_INTERVAL_PARTS if span else _MOMENT_PARTS).get(unit)
    if part is None or (source.kind == "date" and unit in ("hour", "minute", "second")):
        raise UnsupportedError(f"extracting {unit} from {source.type.name}")
    source = cast(source, t.INTERVAL if span else t.TIMESTAMP, context)
    if call.name == "date_part":
        return context.call(_part, [source], t.DOUBLE, part, float)
    if context.flavour is REDSHIFT:
        return context.call(_part, [source], t.INT, part, int)
    fractional = unit in ("second", "epoch") and call.terms[0].kind != "date"
    return context.call(_part, [source], t.decimal(6 * fractional), part, Decimal)


def _part(part: Callable[[Any], Any], as_type: type, value: Any) -> Any:
    return as_type(part(value))


@rule("date_trunc", POSTGRES_FAMILY)
def date_trunc(call: Call) -> Term:
    unit, redshift = take_unit(call), call.context.flavour is REDSHIFT
    (source,) = call.arguments(1)
    if not redshift and source.kind in ("text", "unknown"):
        raise Fault.NO_FUNCTION(f"date_trunc(unknown, {source.type.name})")
    if unit not in UNITS or source.kind in ("interval", "time", *t.NUMBERS):
        raise UnsupportedError(f"truncating {source.type.name} to {unit}")
    naive = source.kind == "timestamp" or (redshift and source.kind != "timestamptz")
    return call.context.call(
        truncated, [cast(source, t.TIMESTAMP, call.context)], t.TIMESTAMP if naive else t.TIMESTAMPTZ, unit
    )


def truncated(unit: str, moment: datetime) -> datetime:
    step = UNITS[unit]
    if step.months:
        return datetime(moment.year, (moment.month - 1) // step.months * step.months + 1, 1)
    # The first day of year 1 is a Monday, so weeks start on one.
    return moment - (moment - datetime.min) % timedelta(days=step.days, microseconds=step.micros)


@rule("date_bin", [POSTGRES])
def date_bin(call: Call) -> Term:
    terms = bound(call, "interval moment moment")
    naive = all(term.kind in ("timestamp", "unknown") for term in call.terms[1:])
    return call.context.call(_binned, terms, t.TIMESTAMP if naive else t.TIMESTAMPTZ)


def _binned(stride: IntervalValue, moment: datetime, origin: datetime) -> datetime:
    if stride.months:
        raise Fault.UNSUPPORTED("timestamps cannot be binned into intervals containing months or years")
    return moment - (moment - origin) % timedelta(days=stride.days, microseconds=stride.micros)


@rule("age", [POSTGRES])
def age(call: Call) -> Term:
    terms = bound(call, "moment moment?")
    midnight = constant(truncated("day", call.context.now), t.TIMESTAMPTZ)
    return call.context.call(_age, terms if len(terms) == 2 else [midnight, *terms], t.INTERVAL)


def _age(end: datetime, start: datetime) -> IntervalValue:
    if end < start:
        return _age(start, end).times(-1)
    borrowed, micros = divmod(time_of_day(end) - time_of_day(start), DAY)
    months, days = (end.year - start.year) * 12 + end.month - start.month, end.day - start.day + borrowed
    if days < 0:
        months, days = months - 1, days + calendar.monthrange(start.year, start.month)[1]
    return IntervalValue(months, days, micros)


@scalar("make_date", "int int int", t.DATE, [POSTGRES])
def make_date(year: int, month: int, day: int) -> date:
    if not (1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]):
        raise Fault.DATE_RANGE("date", f"{year}-{month:02}-{day:02}")
    return date(year, month, day)


@rule("make_interval", [POSTGRES])
def make_interval(call: Call) -> Term:
    if not all(isinstance(node, exp.Kwarg) and unit_named(node.name) in UNITS for node in call.nodes):
        raise call.unsupported()
    units = tuple(unit_named(node.name) for node in call.nodes)
    call.nodes = [node.expression for node in call.nodes]
    return call.context.call(_interval_of, bound(call, "float*"), t.INTERVAL, units)


def _interval_of(units: tuple[str, ...], *amounts: float) -> IntervalValue:
    total = IntervalValue()
    for unit, amount in zip(units, amounts, strict=True):
        total = total.plus(UNITS[unit].times(amount))
    return total


@rule("timezone", POSTGRES_FAMILY)
def at_time_zone(call: Call) -> Term:
    zone, moment = bound(call, "text moment")
    utc = constant("UTC", t.TEXT)
    if call.terms[1].kind == "timestamp":
        return call.context.call(convert_zone, [moment, zone, utc], t.TIMESTAMPTZ)
    return call.context.call(convert_zone, [moment, utc, zone], t.TIMESTAMP)
