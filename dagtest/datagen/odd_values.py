"""The values that real tables hold and their authors forget."""

from datetime import date, datetime, time, timezone
from decimal import Decimal
from typing import Any

_DECIMALS = [Decimal(text) for text in ("0", "0", "-1", "0.01", "99999.99")]
_MOMENTS = [
    datetime(2024, 2, 29, 12),
    datetime(2023, 12, 31, 23, 59, 59, 999999),
    datetime(2024, 3, 31, 1, 30),
    datetime(2024, 11, 3, 6, 30),
    datetime(1970, 1, 1),
]
_TEXTS = ["", " ", "A", " a ", "0", "Ærø", "日本語", "🙂", "O'Neil", 'a,"b"', "a\nb", "a\\b", "NULL", "%", "x" * 300]

ODD: dict[str, list[Any]] = {
    "STRING": _TEXTS,
    "BYTES": [b"", b"\x00", b"\xff\xfe"],
    "INTEGER": [0, 0, 0, -1, 100, 1_000_000],
    "FLOAT": [0.0, 0.0, 0.0, -1.0, 0.1, 1e6],
    "NUMERIC": _DECIMALS,
    "BIGNUMERIC": _DECIMALS,
    "BOOLEAN": [False],
    "DATE": [moment.date() for moment in _MOMENTS],
    "DATETIME": _MOMENTS,
    "TIMESTAMP": [moment.replace(tzinfo=timezone.utc) for moment in _MOMENTS],
    "TIME": [time(), time.max],
    "JSON": [{}, [], {"id": None}, {"a": {"b": [1, "æ"]}}],
}
"""Odd, but such that correct code copes with them. Zero is there more than once, as it breaks the most."""

EXTREME: dict[str, list[Any]] = {
    "INTEGER": [2**31 - 1, -(2**31), 2**53 + 1, 2**63 - 1, -(2**63)],
    "FLOAT": [-0.0, 5e-324, 1.7976931348623157e308, float("inf"), float("-inf"), float("nan")],
    "NUMERIC": [Decimal("1e-9"), Decimal("9" * 29 + "." + "9" * 9)],
    "BIGNUMERIC": [Decimal("1e-38"), Decimal("9" * 38)],
    "DATE": [date.min, date.max],
    "DATETIME": [datetime.min, datetime.max],
    "TIMESTAMP": [moment.replace(tzinfo=timezone.utc) for moment in (datetime.min, datetime.max)],
}
"""The ends of each type's range, at which even a sum overflows."""
