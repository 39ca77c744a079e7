"""The days on which date arithmetic goes wrong."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

_DAY = timedelta(days=1)
_EARLIEST = date(2024, 1, 1)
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
    return next((day for day in _days(first, last) if day.weekday() == 2 and 10 <= day.day <= 20), first)


def awkward_dates(first: date, last: date, zone: tzinfo) -> list[date]:
    """The first day of each kind, the likeliest to break code first. A change of the clocks also gives moments."""
    days = list(_days(first, last))
    leap_day = next((day for day in days if (day.month, day.day) == (2, 29)), None)
    kinds = [(12, 31), (1, 1), (3, 31), (1, 31), (4, 30), (2, 28)]
    ends = [next((day for day in days if (day.month, day.day) == kind), None) for kind in kinds]
    # Its ISO week belongs to another year.
    ends.append(next((day for day in days if day.isocalendar().year > day.year), None))
    ends.append(next((day for day in days if day.weekday() == 6), None))
    changes = list(_clock_changes(days[:366], zone))
    found = [
        leap_day,
        *ends[:3],
        *(moment.date() for moment in changes),
        *((leap_day - _DAY, leap_day + _DAY) if leap_day else ()),
        *ends[3:],
        *(moment.date() - _DAY for moment in changes),
        *changes,
    ]
    return [each for each in dict.fromkeys(found) if each and first <= date(each.year, each.month, each.day) <= last]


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
