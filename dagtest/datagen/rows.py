"""Generates the rows of `dagtest.strategies` from a series of choices, which Hypothesis makes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from dagtest.datagen.ordinary import is_key
from dagtest.model.tables import Column

Option = TypeVar("Option")
Row = dict[str, Any]

_MAX_ITEMS = 3
# Chances, in per cent.
_ONE_MORE_ROW, _DUPLICATE_ROW, _REPEATED_KEY, _REPEATED_VALUE = 80, 15, 50, 25


class RowGenerator:
    """`below(n)` chooses one of 0 to n - 1, and 0 always leads to the simpler data.

    One generator makes all the tables of an example, so that it can repeat a value from one of them in the next.
    """

    def __init__(
        self, below: Callable[[int], int], scalar: Callable[[Column], Any], null_percent: int, own: Collection[str] = ()
    ) -> None:
        self._below, self._scalar, self._null_percent = below, scalar, null_percent
        self._own = own
        """The columns whose every value, whatever its shape, is for `scalar` to give."""
        self._used: dict[tuple[str, str], list[Any]] = defaultdict(list)

    def rows(self, columns: Sequence[Column], least: int, most: int) -> list[Row]:
        rows: list[Row] = []
        while len(rows) < least or (len(rows) < most and self._chance(_ONE_MORE_ROW)):
            is_duplicate = rows and self._chance(_DUPLICATE_ROW)
            rows.append(dict(self._pick(rows)) if is_duplicate else self._record(columns))
        return rows

    def _chance(self, percent: int) -> bool:
        return self._below(100) >= 100 - percent

    def _pick(self, options: Sequence[Option]) -> Option:
        return options[self._below(len(options))]

    def _record(self, columns: Sequence[Column]) -> Row:
        return {column.name: self._cell(column) for column in columns}

    def _cell(self, column: Column) -> Any:
        if column.name in self._own:
            value = self._scalar(column)
            if value is not None and column.mode != "REPEATED":
                self._pool(column).append(value)
            return value
        if column.mode == "REPEATED":
            values = [self._single(column) for _ in range(self._below(_MAX_ITEMS + 1))]
            return [value for value in values if value is not None]
        return None if column.mode == "NULLABLE" and self._chance(self._null_percent) else self._single(column)

    def _single(self, column: Column) -> Any:
        if column.type == "RECORD":
            return self._record(column.fields)
        used = self._pool(column)
        if used and self._chance(_REPEATED_KEY if is_key(column) else _REPEATED_VALUE):
            return self._pick(used)
        used.append(self._scalar(column))
        return used[-1]

    def _pool(self, column: Column) -> list[Any]:
        """`orders.customer_id` meets `customers.id`, so all keys of a type share their values."""
        return self._used["" if is_key(column) else column.name.casefold(), column.type]
