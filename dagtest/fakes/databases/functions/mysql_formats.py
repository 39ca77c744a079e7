"""DATE_FORMAT, STR_TO_DATE and MySQL's week numbers."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta

from dagtest.fakes.databases.errors import Fault, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.postgres_dates import EPOCH
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import DAY


def week(day: date, mode: int = 0) -> int:
    if mode not in (0, 1, 3):
        raise UnsupportedError(f"week mode {mode}")
    year, number, _ = day.isocalendar()
    if mode == 0:
        return int(day.strftime("%U"))
    return number if mode == 3 or year == day.year else 0 if year < day.year else 53


def yearweek(day: date, mode: int = 0) -> int:
    if mode in (1, 3):
        return day.isocalendar().year * 100 + week(day, 3)
    sunday = day - timedelta(days=day.isoweekday() % 7)
    return sunday.year * 100 + week(sunday, mode)


scalar("week", "date int?", t.BIGINT, [MYSQL])(week)
scalar("yearweek", "date int?", t.BIGINT, [MYSQL])(yearweek)


@scalar("time_format", "time text", t.TEXT, [MYSQL])
def time_format(micros: int, layout: str) -> str:
    if not 0 <= micros < DAY or set(re.findall("%(.)", layout)) - set("HhIisSpfTrkl%"):
        raise UnsupportedError("TIME_FORMAT of more than a day, or with parts of a date")
    return date_format(EPOCH + timedelta(microseconds=micros), layout)


_STRFTIME = dict(zip("YymdHhIisSpWaMbjfUTr", [*"YymdHIIMSSpAaBbjfU", "H:%M:%S", "I:%M:%S %p"], strict=True))
_UNPADDED: dict[str, Callable[[datetime], object]] = {
    "c": lambda moment: moment.month,
    "e": lambda moment: moment.day,
    "k": lambda moment: moment.hour,
    "l": lambda moment: moment.hour % 12 or 12,
    "w": lambda moment: moment.isoweekday() % 7,
    "u": lambda moment: f"{week(moment, 1):02}",
    "v": lambda moment: f"{week(moment, 3):02}",
    "x": lambda moment: moment.isocalendar().year,
    "V": lambda moment: f"{yearweek(moment) % 100:02}",
    "X": lambda moment: yearweek(moment) // 100,
    "D": lambda moment: (
        f"{moment.day}{'th' if 4 <= moment.day % 30 <= 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(moment.day % 10, 'th')}"
    ),
}


@scalar("date_format", "moment text", t.TEXT, [MYSQL])
def date_format(moment: datetime, layout: str) -> str:
    def piece(code: re.Match[str]) -> str:
        if code[1] in _STRFTIME:
            return moment.strftime("%" + _STRFTIME[code[1]])
        return str(_UNPADDED[code[1]](moment)) if code[1] in _UNPADDED else code[1]

    return re.sub(r"%(.)", piece, layout)


@scalar("monthname", "moment", t.TEXT, [MYSQL])
def monthname(moment: datetime) -> str:
    return date_format(moment, "%M")


@scalar("dayname", "moment", t.TEXT, [MYSQL])
def dayname(moment: datetime) -> str:
    return date_format(moment, "%W")


@rule("str_to_date", [MYSQL])
def str_to_date(call: Call) -> Term:
    text, layout = bound(call, "text text")
    codes = _STRFTIME | {"c": "m", "e": "d", "k": "H", "l": "I"}
    used = set(re.findall(r"%(.)", str(layout.value)))
    if not (layout.constant and used <= set(codes) and used & set("Yy") and used & set("mcMb") and used & set("de")):
        raise UnsupportedError("STR_TO_DATE with this format; it needs a year, a month and a day")
    result = replace(t.DATETIME, scale=6 * ("f" in used)) if used & set("HhIklisSTrf") else t.DATE
    pattern = re.sub(r"%(.)", lambda code: "%" + codes[code[1]], layout.value)
    return cast(call.context.call(_parsed, [text], t.TIMESTAMP, pattern), result, call.context)


def _parsed(pattern: str, text: str) -> datetime:
    error = Fault.BAD_ARGUMENT(f"Incorrect datetime value: '{text}' for function str_to_date")
    try:
        return datetime.strptime(text.strip(), pattern)
    except ValueError as cause:
        if rest := str(cause).partition("unconverted data remains: ")[2]:
            raise StrictModeError(error, datetime.strptime(text.strip().removesuffix(rest), pattern)) from None
        # MySQL fills the parts that the text ends before with zeros.
        if 0 < len(re.findall(r"\d+", text)) < pattern.count("%") and re.fullmatch(r"[\d\W]+", text):
            raise UnsupportedError(f"STR_TO_DATE of the incomplete text {text!r}") from None
        raise StrictModeError(error) from None
