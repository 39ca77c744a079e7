"""The present moment, Unix time and time zones in MySQL."""

from dataclasses import replace
from datetime import datetime, timedelta
from decimal import ROUND_DOWN, Decimal

from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.mysql.formats import date_format
from dagtest.fakes.databases.functions.registry import Call, bound, rule
from dagtest.fakes.databases.translate.coercion import cast, in_zone
from dagtest.fakes.databases.translate.mysql_intervals import fraction_digits
from dagtest.fakes.databases.translate.terms import Term, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import EPOCH, SECOND, micros_of, time_of_day
from dagtest.fakes.databases.values.show import rounded
from dagtest.fakes.databases.values.zones import convert_zone

_LAST_UNIX_SECOND = 32_536_771_199
"""In January 3001."""


def _present(call: Call) -> tuple[datetime, int]:
    """The moment, cut to the digits that the call asks for, and their number."""
    digits = next((term.value for term in bound(call, "int?")), 0)
    if digits not in range(t.MAX_FRACTION + 1):
        raise call.unsupported()
    moment, zone = call.context.now, call.context.session.zone
    if zone and not call.name.startswith("utc"):
        moment = convert_zone(moment, "UTC", zone, offsets=True)
    return moment - timedelta(microseconds=moment.microsecond % 10 ** (t.MAX_FRACTION - digits)), digits


@rule("now current_timestamp localtime localtimestamp sysdate utc_timestamp", [MYSQL])
def now(call: Call) -> Term:
    moment, digits = _present(call)
    return constant(moment, replace(t.DATETIME, scale=digits))


@rule("curtime current_time utc_time", [MYSQL])
def curtime(call: Call) -> Term:
    moment, digits = _present(call)
    return constant(time_of_day(moment), replace(t.MYSQL_TIME, scale=digits))


@rule("curdate utc_date", [MYSQL])
@rule("current_date")
def today(call: Call) -> Term:
    call.arguments(0)
    return constant(_present(call)[0].date(), t.DATE)


@rule("unix_timestamp", [MYSQL])
def unix_timestamp(call: Call) -> Term:
    terms = [in_zone(term, call.context, from_utc=False) for term in bound(call, "moment?") or [now(call)]]
    digits = fraction_digits(call.terms[0]) if call.terms else 0
    seconds = call.context.call(_seconds_since_epoch, terms, t.decimal(digits or 0), digits or 0)
    return seconds if digits else cast(seconds, t.BIGINT, call.context)


def _seconds_since_epoch(digits: int, moment: datetime) -> Decimal:
    seconds = Decimal(micros_of(moment - EPOCH)) / SECOND
    return rounded(seconds, digits, ROUND_DOWN) if 0 <= seconds <= _LAST_UNIX_SECOND else Decimal(0)


@rule("from_unixtime", [MYSQL])
def from_unixtime(call: Call) -> Term:
    seconds, *layout = bound(call, "number text?")
    digits = fraction_digits(seconds) or 0
    moment = call.context.call(_moment_at, [seconds], replace(t.DATETIME, scale=digits), digits)
    moment = in_zone(moment, call.context, from_utc=True)
    return call.context.call(date_format, [moment, *layout], t.TEXT) if layout else moment


def _moment_at(digits: int, seconds: float | Decimal) -> datetime | None:
    if not 0 <= seconds <= _LAST_UNIX_SECOND:
        return None
    return EPOCH + timedelta(microseconds=int(rounded(Decimal(seconds), digits) * SECOND))


@rule("convert_tz", [MYSQL])
def convert_tz(call: Call) -> Term:
    terms = [*bound(call, "moment text text"), constant(True, t.BOOL)]
    return call.context.call(convert_zone, terms, replace(t.DATETIME, scale=fraction_digits(call.terms[0])))
