"""Times of day and durations in MySQL."""

import re
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from dagtest.fakes.databases.errors import Fault, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.registry import Call, bound, in_duckdb, rule
from dagtest.fakes.databases.translate.coercion import cast, finest
from dagtest.fakes.databases.translate.mysql_intervals import fraction_digits, shift
from dagtest.fakes.databases.translate.terms import Term, constant
from dagtest.fakes.databases.values import convert
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import HOUR, MINUTE, SECOND, IntervalValue, micros_of
from dagtest.fakes.databases.values.moments import MYSQL_LONGEST_TIME, is_time
from dagtest.fakes.databases.values.show import rounded

in_duckdb("hour", "time", t.BIGINT, f"abs({{}}) // {HOUR}", [MYSQL])
in_duckdb("minute", "time", t.BIGINT, f"abs({{}}) // {MINUTE} % 60", [MYSQL])
in_duckdb("second", "time", t.BIGINT, f"abs({{}}) // {SECOND} % 60", [MYSQL])
in_duckdb("microsecond", "time", t.BIGINT, f"abs({{}}) % {SECOND}", [MYSQL])
in_duckdb("time_to_sec", "time", t.BIGINT, f"{{}} // {SECOND}", [MYSQL])


def _with_digits(type_: t.SqlType, terms: list[Term]) -> t.SqlType:
    return replace(type_, scale=finest(*map(fraction_digits, terms)))


@rule("date_literal time_literal timestamp_literal", [MYSQL])
def typed_literal(call: Call) -> Term:
    """`DATE '...'` and its kin must be exactly of their type, which a cast need not be."""
    name, (text,) = call.name.removesuffix("_literal"), call.arguments(1)
    if text.kind != "text":
        raise call.unsupported()
    type_ = t.DATE if name == "date" else _with_digits(t.MYSQL_TIME if name == "time" else t.DATETIME, [text])
    if name != "time" and (name == "timestamp") != bool(re.search(r"\d[ T]+\d|\d{12}", text.value)):
        raise Fault.BAD_DATE_OPERAND("DATE" if name == "date" else "DATETIME", text.value)
    return constant(convert.store(MYSQL, t.TEXT, type_, text.value), type_)


@rule("time", [MYSQL])
def time(call: Call) -> Term:
    return cast(call.arguments(1)[0], _with_digits(t.MYSQL_TIME, call.terms), call.context)


@rule("timestamp", [MYSQL])
def timestamp(call: Call) -> Term:
    terms = bound(call, "moment time?")
    return call.context.call(_later, terms, _with_digits(t.DATETIME, call.terms), 1)


@rule("addtime subtime", [MYSQL])
def addtime(call: Call) -> Term:
    kind, sign = call.arguments(2)[0].kind, 1 if call.name == "addtime" else -1
    if kind not in ("timestamp", "time") or not _is_duration(call.terms[1]):
        raise call.unsupported()
    if kind == "time":
        return call.context.call(_longer, bound(call, "time time"), _with_digits(t.MYSQL_TIME, call.terms), sign)
    return call.context.call(_later, bound(call, "moment time"), _with_digits(t.DATETIME, call.terms), sign)


def _is_duration(term: Term) -> bool:
    return term.kind == "time" or (isinstance(term.value, str) and is_time(term.value))


def _later(sign: int, moment: datetime, micros: int = 0) -> datetime:
    return shift(moment, IntervalValue(micros=sign * micros))


def _longer(sign: int, micros: int, more: int) -> int:
    return _within_range(micros + sign * more)


def _within_range(micros: int) -> int:
    if abs(micros) > MYSQL_LONGEST_TIME:
        nearest = MYSQL_LONGEST_TIME if micros > 0 else -MYSQL_LONGEST_TIME
        raise StrictModeError(Fault.TRUNCATED_OPERAND("time", f"{micros // HOUR} hours"), nearest)
    return micros


@rule("timediff", [MYSQL])
def timediff(call: Call) -> Term:
    """Of a datetime and a time it is null. Which one a text holds shows only in its value."""
    terms = [cast(term, t.TEXT, call.context) for term in call.arguments(2)]
    if any(term.kind not in ("date", "timestamp", "time", "text", "null") for term in call.terms):
        raise call.unsupported()
    return call.context.call(_time_between, terms, _with_digits(t.MYSQL_TIME, call.terms))


def _time_between(end: str, start: str) -> int | None:
    if not all(":" in text for text in (end, start)):
        raise UnsupportedError("TIMEDIFF of a value without a time")
    if is_time(end) != is_time(start):
        return None
    later, earlier = (
        convert.cast(MYSQL, t.TEXT, t.TIME if is_time(end) else t.TIMESTAMP, text) for text in (end, start)
    )
    return _within_range(later - earlier if is_time(end) else micros_of(later - earlier))


@rule("sec_to_time", [MYSQL])
def sec_to_time(call: Call) -> Term:
    terms = bound(call, "number")
    result = _with_digits(t.MYSQL_TIME, terms)
    return call.context.call(_duration, terms, result, result.scale or 0)


def _duration(digits: int, seconds: float | Decimal) -> int:
    return _within_range(int(rounded(Decimal(seconds), digits) * SECOND))


@rule("maketime", [MYSQL])
def maketime(call: Call) -> Term:
    terms = bound(call, "int int number")
    return call.context.call(_made_time, terms, _with_digits(t.MYSQL_TIME, terms))


def _made_time(hours: int, minutes: int, seconds: float | Decimal) -> int | None:
    if not (0 <= minutes < 60 and 0 <= seconds < 60):
        return None
    micros = abs(hours) * HOUR + minutes * MINUTE + round(seconds * SECOND)
    return _within_range(-micros if hours < 0 else micros)
