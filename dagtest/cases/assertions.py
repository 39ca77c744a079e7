"""Row comparison for tests written in Python."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from dagtest.cases.comparison import Options, compare
from dagtest.cases.diffs import row_diff, show_rows
from dagtest.model.errors import InputError
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import coerce_rows


def assert_rows(
    actual: Any,
    expected: Any,
    *,
    exact: bool = False,
    ordered: bool = False,
    contains: bool = False,
    tolerance: float = 0,
) -> None:
    """Compare rows in any order, by the columns that `expected` lists, and fail with a table of the differences.

    Each side is a list of dicts, a DataFrame or a file's path. Expected text is read as the column's type.
    """
    __tracebackhide__ = True
    columns, rows = coerce_rows(actual, source="actual")
    if isinstance(actual, list):
        columns = [_as_given(column, actual) for column in columns]
        columns, rows = coerce_rows(actual, columns, source="actual")
    options = Options(exact=exact, ordered=ordered, contains=contains, tolerance=tolerance)
    try:
        comparison = compare(expected, columns, rows, options, "expected")
    except InputError as error:
        raise AssertionError(f"{error}\n{show_rows([column.name for column in columns], rows)}") from None
    if not comparison.passed:
        raise AssertionError(row_diff(comparison))


def _as_given(column: Column, rows: list[Mapping[str, Any]]) -> Column:
    """Text that a table really holds stays text, even if it looks like a date."""
    is_text = column.mode != "REPEATED" and any(isinstance(row.get(column.name), str) for row in rows)
    return replace(column, type="STRING") if is_text and not column.fields else column
