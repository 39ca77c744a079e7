"""A few unremarkable rows, for a table that has a schema and no data."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

from dagtest.model.tables import Column

ROWS = 3

_LETTERS = "abc"
_KEY = re.compile(r"(?i:(?:^|_)(?:id|key|code|no|nr|number|sku|uuid))$|[a-z](?:Id|ID|Key)$")
_DAY_AS_TEXT = re.compile(r"(?i:(?:^|_)(?:date|day|ds|dt|on))$|[a-z]Date$")
_MOMENT_AS_TEXT = re.compile(r"(?i:(?:^|_)(?:at|timestamp|datetime|ts))$|[a-z]At$")


def is_key(column: Column) -> bool:
    return column.type in ("INTEGER", "STRING") and bool(_KEY.search(column.name))


def ordinary_rows(start: datetime, end: datetime, columns: Sequence[Column]) -> list[dict[str, Any]]:
    """Row n holds n in every key column, so joins meet. Dates lie in the run's interval."""
    # A run whose interval has no width, as is usual on Airflow 3, often reads the day before.
    moments = [start, start, start if start < end else start - timedelta(days=1)]
    return [{each.name: ordinary_value(each, number, moments[number]) for each in columns} for number in range(ROWS)]


def ordinary_value(column: Column, number: int, moment: datetime) -> Any:
    single = ordinary_single(column, number, moment)
    if column.mode != "REPEATED":
        return single
    return [] if single is None else [single]


def ordinary_single(column: Column, number: int, moment: datetime) -> Any:
    """None for the types that no data file can hold either, such as RANGE."""
    moment = datetime.fromtimestamp(moment.timestamp(), timezone.utc)
    if column.type == "RECORD":
        return {field.name: ordinary_value(field, number, moment) for field in column.fields}
    return {
        "STRING": _text(column, number, moment),
        "BYTES": _LETTERS[number].encode(),
        "INTEGER": number + 1,
        "FLOAT": number + 1.0,
        "NUMERIC": Decimal(number + 1),
        "BIGNUMERIC": Decimal(number + 1),
        "BOOLEAN": number != 1,
        "DATE": moment.date(),
        "DATETIME": moment.replace(tzinfo=None),
        "TIMESTAMP": moment,
        "TIME": moment.time(),
        "JSON": {"id": number + 1},
        "GEOGRAPHY": f"POINT({number} {number})",
    }.get(column.type)


def _text(column: Column, number: int, moment: datetime) -> str:
    if is_key(column):
        return str(number + 1)
    if _DAY_AS_TEXT.search(column.name):
        return moment.date().isoformat()
    if _MOMENT_AS_TEXT.search(column.name):
        return f"{moment:%Y-%m-%d %H:%M:%S}"
    return f"{_LETTERS[number]}@example.com" if "email" in column.name.lower() else _LETTERS[number]
