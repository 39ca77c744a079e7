"""MySQL's `+ INTERVAL n unit`."""

import re
from dataclasses import replace
from datetime import datetime

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.translate.coercion import as_number, cast, finest
from dagtest.fakes.databases.translate.scope import QueryScope, translate, unsupported
from dagtest.fakes.databases.translate.terms import StatementContext, Term
from dagtest.fakes.databases.values import convert
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import UNITS, IntervalValue, shifted, unit_named

_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_DATE_UNITS = ("year", "quarter", "month", "week", "day", "year_month")
_COMPOUND_UNITS = {
    unit: _FIELDS[_FIELDS.index(unit.split("_")[0]) : _FIELDS.index(unit.split("_")[1]) + 1]
    for unit in ("year_month", "day_hour", "day_minute", "day_second", "hour_minute", "hour_second", "minute_second")
}


def fraction_digits(term: Term) -> int | None:
    """The digits of a second that MySQL expects of an operand; None for a column whose type was guessed."""
    if isinstance(term.value, str):
        fraction = re.search(r":\d+\.(\d+)|^\d+\.(\d+)$", term.value)
        return min(len(fraction[1] or fraction[2]), t.MAX_FRACTION) if fraction else 0
    if term.kind in ("timestamp", "time"):
        return term.type.scale
    if term.kind == "decimal":
        return min(term.type.scale or 0, t.MAX_FRACTION)
    return t.MAX_FRACTION if term.kind in ("text", "float") else 0


def mysql_shift(start: Term, interval: exp.Expr, sign: int, scope: QueryScope) -> Term:
    """A date stays a date unless the unit has a time, and text stays text."""
    context, unit = scope.context, unit_named(interval.text("unit"))
    if not unit and interval.this.is_string and re.fullmatch(r"\d+ ?[a-zA-Z]+", interval.name):
        raise Fault.SYNTAX(f"the unit of an INTERVAL goes outside the quotes, not as in '{interval.name}'")
    if unit not in (*UNITS, *_COMPOUND_UNITS) or start.kind not in ("date", "timestamp", "text", "int", "null"):
        raise unsupported(interval, scope)
    amount = translate(interval.this, scope)
    span = _span(amount, unit, sign, context)
    if start.kind not in t.MOMENTS:
        return context.call(_shift_text, [cast(start, t.TEXT, context), span], t.TEXT, unit in _DATE_UNITS)
    digits = {"microsecond": t.MAX_FRACTION, "second": fraction_digits(amount)}.get(unit, 0)
    moment = replace(t.DATETIME, scale=finest(digits, fraction_digits(start)))
    result = context.call(shift, [cast(start, t.TIMESTAMP, context), span], moment)
    return cast(result, t.DATE, context) if start.kind == "date" and unit in _DATE_UNITS else result


def _span(amount: Term, unit: str, sign: int, context: StatementContext) -> Term:
    if unit in _COMPOUND_UNITS:
        return context.call(_compound, [cast(amount, t.TEXT, context)], t.INTERVAL, _COMPOUND_UNITS[unit], sign)
    number = as_number(amount, context) if unit == "second" else cast(amount, t.BIGINT, context)
    return context.call(IntervalValue.times, [number], t.INTERVAL, UNITS[unit].times(sign))


def _compound(fields: tuple[str, ...], sign: int, text: str) -> IntervalValue:
    """Numbers that are left out are those of the largest units."""
    numbers, total = re.findall(r"\d+", text), IntervalValue()
    if len(numbers) > len(fields):
        raise UnsupportedError(f"the interval '{text}'")
    for field, number in zip(reversed(fields), reversed(numbers), strict=False):
        total = total.plus(UNITS[field].times(int(number)))
    return total.times(-sign if text.lstrip().startswith("-") else sign)


def shift(moment: datetime, span: IntervalValue) -> datetime:
    try:
        return shifted(moment, span)
    except (ValueError, OverflowError):
        raise StrictModeError(Fault.DATE_OVERFLOW()) from None


def _shift_text(whole_days: bool, text: str, span: IntervalValue) -> str:
    try:
        start = convert.cast(MYSQL, t.TEXT, t.TIMESTAMP, text)
    except StrictModeError as error:
        raise StrictModeError(error, error.fallback and str(shift(error.fallback, span))) from None
    moment = shift(start, span)
    return str(moment.date() if whole_days and len(text.strip()) <= len("YYYY-MM-DD") else moment)
