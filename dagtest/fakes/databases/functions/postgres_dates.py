"""Dates and times in Postgres and Redshift. The session's time zone is always UTC."""

import calendar
import operator
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import reduce

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.scope import translate
from dagtest.fakes.databases.translate.terms import Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import UNITS, IntervalValue, unit_named
from dagtest.fakes.databases.values.zones import convert_zone

_INTERVAL_PARTS = ("year", "month", "day", "hour", "minute", "second", "epoch")
_MOMENT_PARTS = (*_INTERVAL_PARTS, "isoyear", "quarter", "week", "dow", "isodow", "doy")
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
    parts = _INTERVAL_PARTS if span else _MOMENT_PARTS
    if unit not in parts or (source.kind == "date" and unit in ("hour", "minute", "second")):
        raise UnsupportedError(f"extracting {unit} from {source.type.name}")
    value = cast(source, t.INTERVAL if span else t.TIMESTAMP, context).sql
    # DuckDB gives an interval's year 360 days, and Postgres 365.25.
    epoch = f"epoch_us({value}) * 0.000001" + (f" + year({value}) * 5.25 * 86400" if span else "")
    sql = {"epoch": epoch, "second": f"microsecond({value}) * 0.000001"}.get(unit, f"date_part('{unit}', {value})")
    if call.name == "extract" and context.flavour is REDSHIFT:
        return native(f"trunc({sql})", t.INT)
    exact = native(sql, t.decimal(t.MAX_FRACTION if unit in ("second", "epoch") and source.kind != "date" else 0))
    return cast(exact, t.DOUBLE, context) if call.name == "date_part" else exact


@rule("date_trunc", POSTGRES_FAMILY)
def date_trunc(call: Call) -> Term:
    unit, redshift = take_unit(call), call.context.flavour is REDSHIFT
    (source,) = call.arguments(1)
    if not redshift and source.kind in ("text", "unknown"):
        raise Fault.NO_FUNCTION(f"date_trunc(unknown, {source.type.name})")
    if unit not in UNITS or source.kind in ("interval", "time", *t.NUMBERS):
        raise UnsupportedError(f"truncating {source.type.name} to {unit}")
    naive = source.kind == "timestamp" or (redshift and source.kind != "timestamptz")
    # DuckDB 1.1 takes it that date_trunc never gives null.
    sql = "if({0} IS NULL, NULL, date_trunc('{1}', {0}))".format(cast(source, t.TIMESTAMP, call.context).sql, unit)
    return native(sql, t.TIMESTAMP if naive else t.TIMESTAMPTZ)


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
    today = cast(constant(call.context.now.date(), t.DATE), t.TIMESTAMPTZ, call.context)
    *_, end, start = today, *bound(call, "moment moment?")
    return native(f"age({end.sql}, {start.sql})", t.INTERVAL)


@scalar("make_date", "int int int", t.DATE, [POSTGRES])
def make_date(year: int, month: int, day: int) -> date:
    if not (1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]):
        raise Fault.DATE_RANGE("date", f"{year}-{month:02}-{day:02}")
    return date(year, month, day)


@rule("make_interval", [POSTGRES])
def make_interval(call: Call) -> Term:
    if not all(isinstance(node, exp.Kwarg) and unit_named(node.name) in UNITS for node in call.nodes):
        raise call.unsupported()
    lengths = [exp.Interval(this=exp.Literal.string(f"1 {node.name}")) * node.expression for node in call.nodes]
    return translate(reduce(operator.add, lengths), call.scope)


@rule("timezone", POSTGRES_FAMILY)
def at_time_zone(call: Call) -> Term:
    zone, moment = bound(call, "text moment")
    utc = constant("UTC", t.TEXT)
    if call.terms[1].kind == "timestamp":
        return call.context.call(convert_zone, [moment, zone, utc], t.TIMESTAMPTZ)
    return call.context.call(convert_zone, [moment, utc, zone], t.TIMESTAMP)
