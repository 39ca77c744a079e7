"""Intervals, and calendar arithmetic."""

import calendar
import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from dagtest.fakes.databases.errors import Fault, UnsupportedError

EPOCH = datetime(1970, 1, 1)
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
DAYS_A_MONTH = 30
"""Where an interval has no calendar to go by."""


class IntervalValue(NamedTuple):
    months: int = 0
    days: int = 0
    micros: int = 0

    def times(self, factor: float | Decimal) -> "IntervalValue":
        """Fractions spill downwards, with the rounding of Postgres."""
        months = self.months * Decimal(factor)
        days = round(self.days * Decimal(factor) + round(months % 1 * DAYS_A_MONTH, 6), 12)
        return IntervalValue(int(months), int(days), round(self.micros * Decimal(factor) + days % 1 * DAY))

    def plus(self, other: "IntervalValue") -> "IntervalValue":
        return IntervalValue(self.months + other.months, self.days + other.days, self.micros + other.micros)


_SPELLINGS = {
    "microsecond microseconds us usec usecs": IntervalValue(micros=1),
    "millisecond milliseconds ms msec msecs": IntervalValue(micros=1000),
    "second seconds s sec secs": IntervalValue(micros=SECOND),
    "minute minutes m min mins": IntervalValue(micros=MINUTE),
    "hour hours h hr hrs": IntervalValue(micros=HOUR),
    "day days d": IntervalValue(days=1),
    "week weeks w": IntervalValue(days=7),
    "month months mon mons": IntervalValue(months=1),
    "quarter quarters qtr qtrs": IntervalValue(months=3),
    "year years y yr yrs": IntervalValue(months=12),
}
UNITS = {names.split()[0]: length for names, length in _SPELLINGS.items()}
_UNIT_NAMES = {alias: names.split()[0] for names in _SPELLINGS for alias in names.split()}
_PART = re.compile(r"\s*(?:([+-]?)(\d+):(\d\d?)(?::(\d\d?(?:\.\d+)?))?|([+-]?\s*[\d.]+)\s*([a-z]+)),?")


def unit_named(name: str) -> str:
    return _UNIT_NAMES.get(name.lower(), name.lower())


def read_interval(text: str) -> IntervalValue:
    words, total, position = text.lower().strip().removesuffix(" ago"), IntervalValue(), 0
    if not any(map(str.isdigit, words)):
        raise Fault.BAD_DATE("interval", text)
    while position < len(words):
        part = _PART.match(words, position)
        if part is None or (part[6] and unit_named(part[6]) not in UNITS):
            raise UnsupportedError(f"the interval '{text}'")
        sign, hours, minutes, seconds, amount, unit = part.groups()
        if unit:
            total = total.plus(UNITS[unit_named(unit)].times(Decimal(amount.replace(" ", ""))))
        else:
            micros = int(hours) * HOUR + int(minutes) * MINUTE + round(Decimal(seconds or 0) * SECOND)
            total = total.plus(IntervalValue(micros=-micros if sign == "-" else micros))
        position = part.end()
    return total.times(-1) if text.lower().rstrip().endswith(" ago") else total


def show_interval(value: IntervalValue) -> str:
    """A positive part that follows a negative one shows its sign."""
    years = int(value.months / 12)
    parts, plus = [], ""
    for amount, unit in ((years, "year"), (value.months - years * 12, "mon"), (value.days, "day")):
        if amount:
            parts.append(f"{amount:{plus}} {unit if amount == 1 else unit + 's'}")
            plus = "+" if amount < 0 else ""
    if value.micros or not parts:
        parts.append((plus if value.micros > 0 else "") + show_clock(value.micros, None))
    return " ".join(parts)


def clock_parts(micros: int) -> tuple[int, int, int, int]:
    """Hours, minutes, seconds and microseconds, without the sign."""
    size = abs(micros)
    return size // HOUR, size // MINUTE % 60, size // SECOND % 60, size % SECOND


def show_clock(micros: int, digits: int | None) -> str:
    """With no fixed number of digits, trailing zeros are left out."""
    hours, minutes, seconds, fraction = clock_parts(micros)
    shown = f"{fraction:06}".rstrip("0") if digits is None else f"{fraction:06}"[:digits]
    sign = "-" if micros < 0 else ""
    return f"{sign}{hours:02}:{minutes:02}:{seconds:02}.{shown}".removesuffix(".")


def shifted(moment: datetime, interval: IntervalValue) -> datetime:
    """The day is clamped to the end of a shorter month."""
    if interval.months:
        year, month = divmod(moment.year * 12 + moment.month - 1 + interval.months, 12)
        moment = moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
    return moment + timedelta(days=interval.days, microseconds=interval.micros)


def micros_of(span: timedelta) -> int:
    return span // timedelta(microseconds=1)


def time_of_day(moment: datetime) -> int:
    return moment.hour * HOUR + moment.minute * MINUTE + moment.second * SECOND + moment.microsecond
