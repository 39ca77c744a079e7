"""What the formats share whose files carry their own types: Avro and Parquet."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files.options import BadRecord, FileOptions, Record
from dagtest.fakes.bigquery.storage import parsing
from dagtest.model.tables import Column
from dagtest.sql.googlesql import Unsupported

Converter = Callable[[Any], Any]

CONVERSIONS = {
    ("TIMESTAMP", "DATETIME"),
    *(("STRING", wanted) for wanted in ("JSON", "GEOGRAPHY")),
    *(("INTEGER", wanted) for wanted in ("NUMERIC", "BIGNUMERIC")),
    *(("NUMERIC", wanted) for wanted in ("BIGNUMERIC", "STRING")),
}
"""A file's own type, and another that a schema may ask for."""
_STORED_ALIKE = ({"INTEGER", "DATE", "TIME", "DATETIME", "TIMESTAMP"}, {"STRING", "BYTES", "GEOGRAPHY"})


def converted(records: Iterable[Any], convert: Converter) -> Iterator[Record]:
    for number, record in enumerate(records, 1):
        try:
            yield number, convert(record)
        except ValueError as error:
            yield number, BadRecord(str(error))


def decimal_type(precision: int, scale: int, options: FileOptions) -> str:
    """The first of the allowed types that is wide enough, or else the widest."""
    allowed = [name for name in (*parsing.DIGITS, "STRING") if name in (options.decimal_target_types or ["NUMERIC"])]
    for name, (whole_digits, fraction_digits) in parsing.DIGITS.items():
        if name in allowed and precision - scale <= whole_digits and scale <= fraction_digits:
            return name
    return allowed[-1]


def scalar_converter(file_format: str, own: str, column: Column) -> Converter:
    if own != column.type and (own, column.type) not in CONVERSIONS:
        if any({own, column.type} <= alike for alike in _STORED_ALIKE):
            raise Unsupported(f"reading {file_format}'s {own} values as {column.type}")
        raise BigQueryError(
            f"Error while reading data, error message: {file_format} column '{column.name}' has type {own} "
            f"which does not match the target type {column.type}."
        )
    if own == "TIMESTAMP":
        return lambda moment: _in_utc(moment).replace(tzinfo=timezone.utc if column.type == "TIMESTAMP" else None)
    if own == column.type != "NUMERIC":
        return lambda value: value
    if column.type in parsing.DIGITS:
        return lambda number: _exactly(Decimal(number), column)
    return lambda value: parsing.from_text(f"{value:f}" if own == "NUMERIC" else value, column)


def _exactly(number: Decimal, column: Column) -> Decimal:
    if parsing.from_text(f"{number:f}", column) != number:
        raise ValueError(f"The value for column '{column.name}' is out of valid {column.type} range: {number:f}")
    return number


def _in_utc(moment: datetime) -> datetime:
    """As a plain datetime: nanoseconds come as pandas' Timestamp."""
    plain = datetime.combine(moment.date(), moment.timetz())
    return plain.astimezone(timezone.utc) if plain.tzinfo else plain
