"""DATE_FORMAT, TIME_FORMAT and MySQL's week numbers."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.registry import in_duckdb, scalar
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import DAY, EPOCH, HOUR

_FROM_MONDAY, _NO_WEEK_0 = 1, 2
"""Bits of a week mode."""
_FOUR_DAY_MODES = (1, 3, 4, 6)
"""Week 1 is the first with four days in the year. In the other modes it is the first that starts in it."""


def _first_week(year: int, mode: int) -> date:
    within = date(year, 1, 4 if mode in _FOUR_DAY_MODES else 7)
    return within - timedelta(days=within.weekday() if mode & _FROM_MONDAY else within.isoweekday() % 7)


def _year_and_week(day: date, mode: int) -> tuple[int, int]:
    year = next(year for year in (day.year + 1, day.year, day.year - 1) if _first_week(year, mode) <= day)
    return year, (day - _first_week(year, mode)).days // 7 + 1


@scalar("week", "date int?", t.BIGINT, [MYSQL])
def week(day: date, mode: int = 0) -> int:
    mode %= 8
    return _year_and_week(day, mode)[1] if mode & _NO_WEEK_0 else (day - _first_week(day.year, mode)).days // 7 + 1


@scalar("yearweek", "date int?", t.BIGINT, [MYSQL])
def yearweek(day: date, mode: int = 0) -> int:
    year, number = _year_and_week(day, mode % 8)
    return year * 100 + number


def _ordinal(number: int) -> str:
    suffix = "th" if 11 <= number <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


_STRFTIME = {
    "y": "%y", "m": "%m", "d": "%d", "H": "%H", "h": "%I", "I": "%I", "i": "%M", "s": "%S", "S": "%S", "p": "%p",
    "W": "%A", "a": "%a", "M": "%B", "b": "%b", "j": "%j", "f": "%f", "U": "%U", "w": "%w", "v": "%V", "x": "%G",
    "T": "%H:%M:%S", "r": "%I:%M:%S %p", "c": "%-m", "e": "%-d", "k": "%-H", "l": "%-I",
}  # fmt: skip
_COMPUTED: dict[str, Callable[[datetime], object]] = {
    "Y": lambda moment: f"{moment.year:04}",
    "u": lambda moment: f"{week(moment.date(), 1):02}",
    "V": lambda moment: f"{week(moment.date(), 2):02}",
    "X": lambda moment: yearweek(moment.date()) // 100,
    "D": lambda moment: _ordinal(moment.day),
}


@scalar("date_format", "moment text", t.TEXT, [MYSQL])
def date_format(moment: datetime, layout: str) -> str | None:
    def piece(code: re.Match[str]) -> str:
        if code[1] in _STRFTIME:
            return moment.strftime(_STRFTIME[code[1]])
        return str(_COMPUTED[code[1]](moment)) if code[1] in _COMPUTED else code[1]

    return re.sub(r"%(.)", piece, layout) or None


@scalar("time_format", "time text", t.TEXT, [MYSQL])
def time_format(micros: int, layout: str) -> str | None:
    """The hours of a duration go past 23."""
    if set(re.findall("%(.)", layout)) - set("HhIisSpfTrkl%"):
        raise UnsupportedError("TIME_FORMAT with parts of a date")
    hours = abs(micros) // HOUR
    long_hours = {"H": f"{hours:02}", "k": str(hours), "T": f"{hours:02}:%i:%s"}
    layout = re.sub("%(.)", lambda code: long_hours.get(code[1], code[0]), layout)
    return date_format(EPOCH + timedelta(microseconds=abs(micros) % DAY), f"-{layout}" if micros < 0 else layout)


in_duckdb("monthname", "date", t.TEXT, "monthname({})", [MYSQL])
in_duckdb("dayname", "date", t.TEXT, "dayname({})", [MYSQL])
