"""Comparing rows, apart from what rightly differs between two runs: load times, dates and generated ids."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timezone
from typing import Any

Row = list[Any]

HOLDS_NO_HISTORY = re.compile(r"(^|[_./])(stag\w+|stg|te?mp|scratch|work|latest|current|today|now)($|[_./])", re.I)
UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_PASSING = re.compile(
    "|".join(
        [
            UUID.pattern,
            r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}",
            rf"\d\d?[ -]{_MONTH}[ -]\d{{4}}|{_MONTH} +\d\d?,?(?: \d{{4}})?",
            r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day",
            r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?",
            r"(?<![\d.])20\d\d[01]\d[0-3]\d(?:[T_]?\d{4,6})?(?!\d)",
            r"(?<![\d.])[12]\d{9}(?:\d{3})*(?:\.\d+)?(?!\d)",
        ]
    )
)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def steady(value: Any) -> str:
    """A value as text, without the dates, times, Unix times and UUIDs in it."""
    if isinstance(value, date | time):
        return "*"
    if isinstance(value, dict):
        return str({key: steady(item) for key, item in value.items()})
    return str(list(map(steady, value))) if isinstance(value, list) else _PASSING.sub("*", str(value))


def only_in(rows: Sequence[Row], others: Sequence[Row]) -> list[Row]:
    """The rows that have no match among the others, each of which matches once."""
    left = Counter(tuple(map(steady, row)) for row in others)
    unmatched = []
    for row in rows:
        left[key := tuple(map(steady, row))] -= 1
        if left[key] < 0:
            unmatched.append(row)
    return unmatched


def partition_of(uri: str) -> str:
    """The folders of the form `name=value` in which an object lies, as Hive, Athena and BigQuery read them."""
    return "/".join(folder for folder in uri.split("/")[3:-1] if "=" in folder)


def as_moment(value: Any) -> datetime | None:
    """A date, a timestamp or their ISO text. One with no zone is taken as UTC."""
    if isinstance(value, str) and _ISO_DAY.match(value):
        from dateutil.parser import isoparse

        with suppress(ValueError, OverflowError):
            value = isoparse(value.removesuffix(" UTC"))
    if isinstance(value, datetime):
        return value.astimezone(timezone.utc) if value.tzinfo else value.replace(tzinfo=timezone.utc)
    return datetime.combine(value, time(), timezone.utc) if isinstance(value, date) else None
