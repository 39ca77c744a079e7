"""Dates and times from text."""

import itertools
import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal

from dagtest.fakes.databases.errors import Fault, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, Flavour
from dagtest.fakes.databases.values.intervals import DAY, HOUR, MINUTE, SECOND, time_of_day
from dagtest.fakes.databases.values.types import SqlType

_ZONE = r"\s*(?P<zone>Z|UTC|GMT|[+-]\d\d?(?::?\d\d)?)?"
_CLOCK = r"(?:(?:T|\s+)(?P<H>\d\d?)(?::(?P<M>\d\d?)(?::(?P<S>\d\d?)(?P<f>\.\d*)?)?)?)?"
_ISO = re.compile(r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)" + _CLOCK + _ZONE, re.IGNORECASE)
_COMPACT = re.compile(
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?:[T ]?(?P<H>\d\d):?(?P<M>\d\d):?(?P<S>\d\d)(?P<f>\.\d*)?)?" + _ZONE
)
_YEAR_LAST = re.compile(r"(?P<m>\d\d?)[-/.](?P<d>\d\d?)[-/.](?P<y>\d{4})" + _CLOCK + _ZONE)
_TIME = re.compile(r"(-?)(\d{1,3}):(\d\d?)(?::(\d\d?(?:\.\d*)?))?")
_WORDY_DATES = ("%Y-%m-%d", "%m/%d/%Y", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y")
_WORDY_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_SPECIAL = {"now", "today", "tomorrow", "yesterday", "infinity", "-infinity", "allballs"}


def read_moment(text: str, target: SqlType, flavour: Flavour) -> datetime:
    """A zone is applied where the server would apply it, and otherwise dropped."""
    name = "datetime" if flavour is MYSQL and target.kind != "date" else target.name
    stripped = text.strip() if flavour is MYSQL else _in_digits(text.strip())
    match = _ISO.fullmatch(stripped) or _COMPACT.fullmatch(stripped) or _YEAR_LAST.fullmatch(stripped)
    if match is None:
        if not re.search(r"\d", text) and (flavour is MYSQL or stripped.lower() not in _SPECIAL):
            raise Fault.BAD_DATE(name, text)
        if "{{" in text or re.fullmatch(r"\d{4}-\d\d", stripped):
            raise Fault.BAD_DATE(name, text)
        raise UnsupportedError(f"the date or time '{text}'")
    if flavour is MYSQL and match.re is _YEAR_LAST:
        raise Fault.BAD_DATE(name, text)
    year, month, day, hour, minute, second = (int(match[part] or 0) for part in "ymdHMS")
    if flavour is not MYSQL and (hour == 24 or second == 60):
        raise UnsupportedError(f"the time in '{text}'")
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        raise Fault.DATE_RANGE(name, text) from None
    moment += timedelta(microseconds=round(Decimal("0" + (match["f"] or "")) * SECOND))
    zone = match["zone"]
    if flavour is MYSQL and zone and not re.fullmatch(r"[+-]\d\d:\d\d", zone):
        raise StrictModeError(Fault.BAD_DATE(name, text), moment)
    if zone and zone[0] in "+-" and (flavour is MYSQL or target.kind == "timestamptz"):
        return moment - read_offset(zone)
    return moment


def _in_digits(text: str) -> str:
    """Postgres also reads the names of months, and AM and PM."""
    if text.lower() == "epoch":
        return "1970-01-01"
    if re.search("[a-z]{2}", text, re.IGNORECASE):
        for day, clock in itertools.product(_WORDY_DATES, _WORDY_CLOCKS):
            with suppress(ValueError):
                return str(datetime.strptime(text.replace(",", ""), day + clock))
    return text


def read_offset(zone: str) -> timedelta:
    digits = zone[1:].replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if zone[0] == "-" else 1)


def read_time(text: str, target: SqlType, flavour: Flavour) -> int:
    match = _TIME.fullmatch(text.strip())
    if match is None:
        return time_of_day(read_moment(text, target, flavour))
    sign, hours, minutes, seconds = match[1], int(match[2]), int(match[3]), Decimal(match[4] or 0)
    micros = hours * HOUR + minutes * MINUTE + round(seconds * SECOND)
    if minutes > 59 or seconds >= 60 or (hours > 838 if flavour is MYSQL else sign or micros > DAY):
        raise Fault.DATE_RANGE("time", text)
    return -micros if sign else micros
