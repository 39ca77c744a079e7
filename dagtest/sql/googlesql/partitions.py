"""PARTITION BY clauses."""

from collections.abc import Sequence
from typing import NamedTuple

from dagtest.model.tables import Column
from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.scope import PARTITION_COLUMNS
from dagtest.sql.googlesql.syntax import SyntaxNode

_UNITS = {
    "DATE": ("DAY", "MONTH", "YEAR"),
    "DATETIME": ("HOUR", "DAY", "MONTH", "YEAR"),
    "TIMESTAMP": ("HOUR", "DAY", "MONTH", "YEAR"),
}
_DAILY = (("", "DATE"), ("DATE", "TIMESTAMP"), ("DATE", "DATETIME"))
"""A function of one argument, or none, and the type of its column."""


class Partitioning(NamedTuple):
    column: str | None
    """None for the time of ingestion."""
    unit: str | None = None
    """HOUR, DAY, MONTH or YEAR; None for a range of integers."""
    bounds: tuple[int, int, int] | None = None
    """The range's start, end and interval."""


def partitioning(clause: SyntaxNode, columns: Sequence[Column]) -> Partitioning:
    """Read a PARTITION BY clause, which BigQuery allows in few forms."""
    first, *others = clause.partitioning_expressions
    if others:
        raise Refused(f"Only a single PARTITION BY expression is supported but found {len(others) + 1}", clause.start)
    if scheme := _scheme(first, [*columns, *PARTITION_COLUMNS]):
        return scheme
    raise Refused(
        "PARTITION BY expression must be _PARTITIONDATE, DATE(_PARTITIONTIME), DATE(<timestamp_column>), "
        "DATE(<datetime_column>), DATETIME_TRUNC(<datetime_column>, DAY/HOUR/MONTH/YEAR), a DATE column, "
        "TIMESTAMP_TRUNC(<timestamp_column>, DAY/HOUR/MONTH/YEAR), DATE_TRUNC(<date_column>, MONTH/YEAR), "
        "or RANGE_BUCKET(<int64_column>, GENERATE_ARRAY(<int64_value>, <int64_value>[, <int64_value>]))",
        first.start,
    )


def _scheme(expression: SyntaxNode, columns: Sequence[Column]) -> Partitioning | None:
    function, path, arguments = "", expression, []
    if expression.kind == "FunctionCall" and expression.arguments:
        function, (path, *arguments) = expression.function.dotted.upper(), expression.arguments
    known = {column.name.lower(): column for column in columns if column.mode != "REPEATED"}
    if path.kind != "PathExpression" or not (column := known.get(path.dotted.lower())) or len(arguments) > 1:
        return None
    name = None if column in PARTITION_COLUMNS else column.name
    if not arguments:
        return Partitioning(name, "DAY") if (function, column.type) in _DAILY else None
    if function == "RANGE_BUCKET" and column.type == "INTEGER" and (bounds := _bounds(arguments[0])):
        return Partitioning(name, None, bounds)
    unit = arguments[0].text.upper()
    is_truncation = function.endswith("_TRUNC") and function.removesuffix("_TRUNC") in _UNITS
    return Partitioning(name, unit) if is_truncation and unit in _UNITS.get(column.type, ()) else None


def _bounds(array: SyntaxNode) -> tuple[int, int, int] | None:
    if array.kind != "FunctionCall" or array.function.dotted.upper() != "GENERATE_ARRAY":
        return None
    try:
        start, end, interval = [*(int(argument.text) for argument in array.arguments), 1][:3]
    except ValueError:
        return None
    return start, end, interval
