"""The days on which date arithmetic goes wrong."""

from calendar import SUNDAY, WEDNESDAY
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from itertools import islice
from typing import Any

_DAY = timedelta(days=1)
_EARLIEST = date(2024, 1, 1)
_MID_MONTH = range(10, 21)
_SPAN = timedelta(days=8 * 366)
"""Long enough to hold a leap day."""


def run_days(dag: Any) -> tuple[date, date]:
    """The first and last day on which to run an Airflow DAG. They do not depend on today, so tests repeat."""
    start = dag.start_date.date() + _DAY if dag.start_date else _EARLIEST
    end = dag.end_date.date() - _DAY if dag.end_date else date.max
    first = max(start, min(_EARLIEST, end - _SPAN))
    return first, max(first, min(end, first + _SPAN))


def plain_day(first: date, last: date) -> date:
    """A Wednesday in the middle of a month."""
    return next((day for day in _days(first, last) if day.weekday() == WEDNESDAY and day.day in _MID_MONTH), first)


def awkward_dates(first: date, last: date, zone: tzinfo) -> list[date]:
    """The first day of each kind, the likeliest to break code first. A change of the clocks also gives moments."""
    days = list(_days(first, last))
    by_month_and_day = {(day.month, day.day): day for day in reversed(days)}

    def on(*dates: tuple[int, int]) -> list[date]:
        return [by_month_and_day[wanted] for wanted in dates if wanted in by_month_and_day]

    def earliest(fits: Callable[[date], bool]) -> list[date]:
        return list(islice(filter(fits, days), 1))

    leap_days, changes = on((2, 29)), list(_clock_changes(days[:366], zone))
    found = [
        *leap_days,
        *on((12, 31), (1, 1), (3, 31)),
        *(moment.date() for moment in changes),
        *(day + step for day in leap_days for step in (-_DAY, _DAY)),
        *on((1, 31), (4, 30), (2, 28)),
        *earliest(lambda day: day.isocalendar().year > day.year),
        *earliest(lambda day: day.weekday() == SUNDAY),
        *(moment.date() - _DAY for moment in changes),
        *changes,
    ]
    return [each for each in dict.fromkeys(found) if first <= date(each.year, each.month, each.day) <= last]


def _days(first: date, last: date) -> Iterator[date]:
    return (first + number * _DAY for number in range((last - first).days + 1))


def _clock_changes(days: list[date], zone: tzinfo) -> Iterator[datetime]:
    """The first full hour after each change."""
    for day in days:
        midnight = datetime.combine(day, time(), timezone.utc)
        offset = midnight.astimezone(zone).utcoffset()
        if (midnight + _DAY).astimezone(zone).utcoffset() != offset:
            hours = (midnight + timedelta(hours=hour) for hour in range(1, 25))
            yield next(moment for moment in hours if moment.astimezone(zone).utcoffset() != offset)
