"""Redshift's own date functions."""

import calendar
from datetime import datetime, timedelta

from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.functions.postgres_dates import take_unit
from dagtest.fakes.databases.functions.registry import Call, argument, in_duckdb, rule, scalar
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import UNITS, IntervalValue, shifted
from dagtest.fakes.databases.values.zones import convert_zone

in_duckdb("date_part_year", "date", t.INT, "year({})", [REDSHIFT])
in_duckdb("last_day", "moment", t.DATE, "last_day({})", [REDSHIFT])


def _moment(term: Term, call: Call) -> Term:
    if term.kind not in ("date", "timestamp", "text", *t.UNTYPED):
        raise call.unsupported()
    return cast(term, t.TIMESTAMP, call.context)


@rule("dateadd date_add", [REDSHIFT])
def dateadd(call: Call) -> Term:
    unit = take_unit(call)
    amount, start = argument(call.arguments(2)[0], "int", call.context), _moment(call.terms[1], call)
    if amount is None or unit not in UNITS:
        raise call.unsupported()
    return call.context.call(_add_units, [amount, start], t.TIMESTAMP, unit)


def _add_units(unit: str, amount: int, start: datetime) -> datetime:
    result = shifted(start, UNITS[unit].times(amount))
    # Redshift's reference has 29 February plus a year as 1 March.
    return result + timedelta(days=unit == "year" and result.day != start.day)


@rule("datediff date_diff", [REDSHIFT])
def datediff(call: Call) -> Term:
    """Redshift counts the boundaries crossed, and here its weeks start on Sunday."""
    unit = take_unit(call)
    if unit not in UNITS:
        raise call.unsupported()
    moments = (f"{_moment(term, call).sql} + INTERVAL {int(unit == 'week')} DAY" for term in call.arguments(2))
    start, end = (f"date_trunc('{unit}', {moment})" for moment in moments)
    return native(f"date_diff('{unit}', {start}, {end})", t.BIGINT)


@scalar("add_months", "moment int", t.TIMESTAMP, [REDSHIFT])
def add_months(moment: datetime, months: int) -> datetime:
    result = shifted(moment, IntervalValue(months))
    at_end = moment.day == calendar.monthrange(moment.year, moment.month)[1]
    return result.replace(day=calendar.monthrange(result.year, result.month)[1]) if at_end else result


@scalar("months_between", "moment moment", t.DOUBLE, [REDSHIFT])
def months_between(end: datetime, start: datetime) -> float:
    months = (end.year - start.year) * 12 + end.month - start.month
    both_last = all((moment + timedelta(days=1)).day == 1 for moment in (start, end))
    return months + (end.day - start.day) / 31 * (not both_last)


@rule("convert_timezone", [REDSHIFT])
def convert_timezone(call: Call) -> Term:
    *zones, moment = call.arguments(2, 3)
    zones = [cast(zone, t.TEXT, call.context) for zone in (constant("UTC", t.TEXT), *zones)]
    return call.context.call(convert_zone, [_moment(moment, call), *zones[-2:]], t.TIMESTAMP)
