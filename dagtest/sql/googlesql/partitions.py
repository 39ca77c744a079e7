"""PARTITION BY clauses."""

from collections.abc import Sequence
from typing import NamedTuple

from dagtest.model.tables import Column
from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.scope import PARTITION_COLUMNS
from dagtest.sql.googlesql.syntax import Node

_UNITS = {
    "DATE": ("DAY", "MONTH", "YEAR"),
    "DATETIME": ("HOUR", "DAY", "MONTH", "YEAR"),
    "TIMESTAMP": ("HOUR", "DAY", "MONTH", "YEAR"),
}


class Partitioning(NamedTuple):
    column: str | None
    """None for the time of ingestion."""
    unit: str | None = None
    """HOUR, DAY, MONTH or YEAR; None for a range of integers."""
    bounds: tuple[int, int, int] | None = None
    """The range's start, end and interval."""


def partitioning(clause: Node, columns: Sequence[Column]) -> Partitioning:
    """Read a PARTITION BY clause, which BigQuery allows in few forms."""
    first, *others = clause.partitioning_expressions
    if others:
        raise Refused(f"Only a single PARTITION BY expression is supported but found {len(others) + 1}", clause.start)
    function = first.function.dotted.upper() if first.kind == "FunctionCall" else None
    path, *arguments = (first.arguments or [first]) if function else [first]
    known = {column.name.lower(): column for column in (*columns, *PARTITION_COLUMNS) if column.mode != "REPEATED"}
    if column := known.get(path.dotted.lower()) if path.kind == "PathExpression" else None:
        name = None if column in PARTITION_COLUMNS else column.name
        if (function, column.type) in ((None, "DATE"), ("DATE", "TIMESTAMP"), ("DATE", "DATETIME")) and not arguments:
            return Partitioning(name, "DAY")
        unit = arguments[0].text.upper() if len(arguments) == 1 else None
        if function and function.removesuffix("_TRUNC") in _UNITS and unit in _UNITS.get(column.type, ()):
            return Partitioning(name, unit)
        if function == "RANGE_BUCKET" and column.type == "INTEGER" and (bounds := _bounds(arguments[0])):
            return Partitioning(name, None, bounds)
    raise Refused(
        "PARTITION BY expression must be _PARTITIONDATE, DATE(_PARTITIONTIME), DATE(<timestamp_column>), "
        "DATE(<datetime_column>), DATETIME_TRUNC(<datetime_column>, DAY/HOUR/MONTH/YEAR), a DATE column, "
        "TIMESTAMP_TRUNC(<timestamp_column>, DAY/HOUR/MONTH/YEAR), DATE_TRUNC(<date_column>, MONTH/YEAR), "
        "or RANGE_BUCKET(<int64_column>, GENERATE_ARRAY(<int64_value>, <int64_value>[, <int64_value>]))",
        first.start,
    )


def _bounds(array: Node) -> tuple[int, int, int] | None:
    if array.kind != "FunctionCall" or array.function.dotted.upper() != "GENERATE_ARRAY":
        return None
    try:
        start, end, interval = [*(int(argument.text) for argument in array.arguments), 1][:3]
    except ValueError:
        return None
    return start, end, interval
