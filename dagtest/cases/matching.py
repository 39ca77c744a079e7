"""Pairs expected rows with actual ones."""

import math
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Collection, Container, Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeGuard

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
        if self.is_inexact(expected, actual) and _is_number(expected) and _is_number(actual):
            both_nan = math.isnan(expected) and math.isnan(actual)
            noise = _FLOAT_NOISE if float in (type(expected), type(actual)) else 0
            # Without the slack, 0.3 and 0.31 would be a hair more than 0.01 apart.
            return both_nan or math.isclose(expected, actual, rel_tol=noise, abs_tol=self.tolerance * 1.000001)
        return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)

    def is_inexact(self, *values: Any) -> bool:
        return any(isinstance(value, float) or (self.tolerance and isinstance(value, Decimal)) for value in values)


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
    """Equal expected rows share their searches, which keeps many of them from taking quadratic time."""

    def __init__(self, expected: Sequence[Row], actual: Sequence[Row], likeness: Likeness) -> None:
        self._expected, self._fitting = expected, _Index(actual, likeness).fitting
        self._searches: dict[str, Iterator[int]] = {}
        self._owners: dict[int, int] = {}
        self._hopeless: set[str] = set()
        self.partners: dict[int, int] = {}

    def take_free(self, index: int) -> bool:
        row = self._expected[index]
        search = self._searches.setdefault(repr(row), self._fitting(row, self._owners))
        if (found := next(search, None)) is not None:
            self._owners[found], self.partners[index] = index, found
        return found is not None

    def make_room(self, start: int) -> None:
        """Look for a chain of rows that can each move to another partner."""
        reached_from: dict[int, int] = {}
        queue, searched = deque([start]), set()
        while queue:
            row = self._expected[index := queue.popleft()]
            if (text := repr(row)) in searched or text in self._hopeless:
                continue
            searched.add(text)
            for other in self._fitting(row, reached_from):
                reached_from[other] = index
                if other not in self._owners:
                    self._shift(other, reached_from)
                    return
                queue.append(self._owners[other])
        self._hopeless |= searched

    def _shift(self, free: int | None, reached_from: dict[int, int]) -> None:
        while free is not None:
            index = self._owners[free] = reached_from[free]
            given_up = self.partners.get(index)
            self.partners[index] = free
            free = given_up


class _Index:
    """Finds rows by their exact values, and among those by the first number that need only be close."""

    def __init__(self, rows: Sequence[Row], likeness: Likeness) -> None:
        self._rows, self._likeness = rows, likeness
        self._groups: dict[tuple[str | None, ...], dict[tuple[Any, ...], list[tuple[float, int]]]] = {}

    def fitting(self, row: Row, taken: Container[int]) -> Iterator[int]:
        likeness = self._likeness
        exact = [name for name, value in row.items() if isinstance(value, Hashable) and not likeness.is_inexact(value)]
        pivot = next((name for name, value in row.items() if name not in exact and _is_finite(value)), None)
        group = self._grouped(exact, pivot).get(_key(row, exact), [])
        middle = float(row[pivot]) if pivot else 0
        reach = 2 * (likeness.tolerance + abs(middle) * _FLOAT_NOISE)
        for place in range(bisect_left(group, (middle - reach,)), bisect_left(group, (middle + reach, math.inf))):
            if (other := group[place][1]) not in taken and likeness.rows(row, self._rows[other]):
                yield other

    def _grouped(self, exact: list[str], pivot: str | None) -> dict[tuple[Any, ...], list[tuple[float, int]]]:
        if (shape := (pivot, *exact)) not in self._groups:
            groups = self._groups[shape] = defaultdict(list)
            numbers = ((row.get(pivot) if pivot else 0, index) for index, row in enumerate(self._rows))
            for number, index in sorted((float(number), index) for number, index in numbers if _is_finite(number)):
                groups[_key(self._rows[index], exact)].append((number, index))
        return self._groups[shape]


def _is_finite(value: Any) -> TypeGuard[float]:
    return _is_number(value) and math.isfinite(value)


def _key(row: Row, names: Sequence[str]) -> tuple[Any, ...]:
    return tuple(value if isinstance(value := row.get(name), Hashable) else repr(value) for name in names)
