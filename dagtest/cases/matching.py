"""Pairs expected rows with actual ones."""

import math
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct

Row = Mapping[str, Any]

# Sums of floats differ in their last digits with the order of the rows.
_FLOAT_NOISE = 1e-9


class Likeness(Struct, frozen=True):
    """When two values count as the same."""

    tolerance: float = 0
    records: Collection[str] = ()
    """The columns in which, as in a row, only the listed fields are compared."""

    def rows(self, expected: Row, actual: Row) -> bool:
        return all(self.cells(name, value, actual.get(name)) for name, value in expected.items())

    def cells(self, name: str, expected: Any, actual: Any) -> bool:
        return self.values(expected, actual, name in self.records)

    def values(self, expected: Any, actual: Any, partial: bool = False) -> bool:
        if isinstance(expected, Mapping) and isinstance(actual, Mapping):
            has_keys = partial or expected.keys() == actual.keys()
            return has_keys and all(self.values(value, actual.get(key), partial) for key, value in expected.items())
        if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
            pairs = zip(expected, actual, strict=True)
            return len(expected) == len(actual) and all(self.values(*pair, partial) for pair in pairs)
        if self._is_inexact(expected, actual) and _is_number(expected) and _is_number(actual):
            both_nan = math.isnan(expected) and math.isnan(actual)
            noise = _FLOAT_NOISE if float in (type(expected), type(actual)) else 0
            # Without the slack, 0.3 and 0.31 would be a hair more than 0.01 apart.
            return both_nan or math.isclose(expected, actual, rel_tol=noise, abs_tol=self.tolerance * 1.000001)
        return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)

    def _is_inexact(self, *values: Any) -> bool:
        return any(isinstance(value, float) or (self.tolerance and isinstance(value, Decimal)) for value in values)

    def exact_names(self, row: Row) -> tuple[str, ...]:
        """The columns by which a row's partners can be looked up."""
        return tuple(name for name, value in row.items() if isinstance(value, Hashable) and not self._is_inexact(value))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def pair_rows(expected: Sequence[Row], actual: Sequence[Row], likeness: Likeness) -> dict[int, int]:
    """Return as many pairs as there can be, from an expected row's index to an actual one's.

    The first fit is not enough: a row that lists few columns may take the only partner of one that lists many.
    """
    matcher = _Matcher(expected, actual, likeness)
    for index in [index for index in range(len(expected)) if not matcher.take_free(index)]:
        matcher.make_room(index)
    return matcher.partners


class _Matcher:
    def __init__(self, expected: Sequence[Row], actual: Sequence[Row], likeness: Likeness) -> None:
        self._expected, self._actual, self._likeness = expected, actual, likeness
        self._indexes: dict[tuple[str, ...], dict[tuple[Any, ...], deque[int]]] = {}
        self._owners: dict[int, int] = {}
        self._hopeless: set[int] = set()
        self.partners: dict[int, int] = {}

    def take_free(self, index: int) -> bool:
        candidates = self._candidates(index)
        found = next((other for other in candidates if other not in self._owners and self._fits(index, other)), None)
        if found is not None:
            self._owners[found], self.partners[index] = index, found
            # The next search starts after this row, which keeps many equal rows from taking quadratic time.
            candidates.rotate(-candidates.index(found) - 1)
        return found is not None

    def make_room(self, start: int) -> None:
        """Look for a chain of rows that can each move to another partner."""
        reached_from: dict[int, int] = {}
        queue = deque([start])
        while queue:
            index = queue.popleft()
            for other in self._candidates(index):
                if other in reached_from or other in self._hopeless or not self._fits(index, other):
                    continue
                reached_from[other] = index
                if other not in self._owners:
                    self._shift(other, reached_from)
                    return
                queue.append(self._owners[other])
        self._hopeless.update(reached_from)

    def _shift(self, free: int | None, reached_from: dict[int, int]) -> None:
        while free is not None:
            index = self._owners[free] = reached_from[free]
            given_up = self.partners.get(index)
            self.partners[index] = free
            free = given_up

    def _fits(self, index: int, other: int) -> bool:
        return self._likeness.rows(self._expected[index], self._actual[other])

    def _candidates(self, index: int) -> deque[int]:
        row = self._expected[index]
        names = self._likeness.exact_names(row)
        if names not in self._indexes:
            self._indexes[names] = defaultdict(deque)
            for other, actual in enumerate(self._actual):
                self._indexes[names][_key(actual, names)].append(other)
        return self._indexes[names][_key(row, names)]


def _key(row: Row, names: Sequence[str]) -> tuple[Any, ...]:
    return tuple(value if isinstance(value := row.get(name), Hashable) else repr(value) for name in names)
