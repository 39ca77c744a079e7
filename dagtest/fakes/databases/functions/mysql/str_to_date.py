"""STR_TO_DATE. It differs from strptime in years of two digits, in spaces, and in text that ends early or late."""

import calendar
import re
from dataclasses import replace
from datetime import datetime

from dagtest.fakes.databases.errors import Fault, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.registry import Call, bound, rule
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.moments import full_year

_NUMBER, _WORD = re.compile(r"\s*(\d\d?)"), re.compile(r"\s*([a-zA-Z]+)")
_CODES = {
    "Y": ("year", re.compile(r"\s*(\d{1,4})")),
    "x": ("year", re.compile(r"\s*(\d{4})")),
    "v": ("week", _NUMBER),
    "y": ("year", _NUMBER),
    "D": ("day", re.compile(r"\s*(\d\d?).{0,2}")),
    "f": ("fraction", re.compile(r"\s*(\d{1,6})")),
    "p": ("half", re.compile(r"\s*([AP])M", re.IGNORECASE)),
    **dict.fromkeys("mc", ("month", _NUMBER)),
    **dict.fromkeys("Mb", ("month name", _WORD)),
    **dict.fromkeys("de", ("day", _NUMBER)),
    **dict.fromkeys("Wa", ("weekday", _WORD)),
    **dict.fromkeys("Hk", ("hour", _NUMBER)),
    **dict.fromkeys("hIl", ("hour of 12", _NUMBER)),
    "i": ("minute", _NUMBER),
    **dict.fromkeys("sS", ("second", _NUMBER)),
}
"""The field that each code of a format fills, and the text that it takes."""
_CLOCK_FIELDS = {"hour", "hour of 12", "minute", "second", "fraction"}


@rule("str_to_date", [MYSQL])
def str_to_date(call: Call) -> Term:
    text, given = bound(call, "text text")
    layout = str(given.value).replace("%T", "%H:%i:%s").replace("%r", "%h:%i:%s %p")
    codes = re.findall(r"%(.)", layout)
    fields = {_CODES[code][0] for code in codes if code in _CODES}
    has_date = {"year", "day"} <= fields and bool(fields & {"month", "month name"})
    if {"x", "v"} & set(codes):
        has_date = {"x", "v"} <= set(codes) and "weekday" in fields
    if not (given.constant and set(codes) <= set(_CODES) and has_date):
        raise UnsupportedError("STR_TO_DATE with this format; it needs a year, a month and a day")
    result = replace(t.DATETIME, scale=t.MAX_FRACTION if "f" in codes else 0) if fields & _CLOCK_FIELDS else t.DATE
    return cast(call.context.call(_parsed, [text], t.TIMESTAMP, layout), result, call.context)


def _parsed(layout: str, text: str) -> datetime:
    try:
        fields, rest = _scanned(layout, text)
        moment = _assembled(fields)
    except ValueError:
        raise StrictModeError(
            Fault.BAD_ARGUMENT(f"Incorrect datetime value: '{text}' for function str_to_date")
        ) from None
    if rest.strip():
        raise StrictModeError(Fault.TRUNCATED_OPERAND("datetime", text), moment)
    return moment


def _scanned(layout: str, text: str) -> tuple[dict[str, str], str]:
    """The fields that the text has before it ends, and what it has after the last one."""
    fields = {}
    for code, letter in re.findall(r"%(.)|(\S)", layout):
        if not text.strip():
            break
        field, pattern = _CODES[code] if code else ("", re.compile(rf"\s*({re.escape(letter)})"))
        if not (match := pattern.match(text)):
            raise ValueError(text)
        fields[field], text = match[1], text[match.end() :]
    return fields, text


def _assembled(fields: dict[str, str]) -> datetime:
    year, month, day, hour, minute, second = (
        int(fields.get(name, 0)) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    if len(fields.get("year", "")) <= 2:
        year = full_year(year)
    if "month name" in fields:
        month = _month_named(fields["month name"])
    if "week" in fields:
        weekday = [name.lower() for name in calendar.day_abbr].index(fields.get("weekday", "")[:3].lower())
        year, month, day = datetime.fromisocalendar(year, int(fields["week"]), weekday + 1).timetuple()[:3]
    if "hour of 12" in fields:
        if not 1 <= int(fields["hour of 12"]) <= 12:
            raise ValueError(fields)
        hour = int(fields["hour of 12"]) % 12 + (12 if fields.get("half") in ("P", "p") else 0)
    elif "half" in fields:
        raise ValueError(fields)
    return datetime(year, month, day, hour, minute, second, int(fields.get("fraction", "").ljust(t.MAX_FRACTION, "0")))


def _month_named(word: str) -> int:
    """Any beginning that only one month has will do."""
    (month,) = (at for at, name in enumerate(calendar.month_name) if name.lower().startswith(word.lower()))
    return month
