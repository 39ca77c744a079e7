"""Compares a table with what a test expects of it."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from msgspec import Struct

from dagtest.cases.matching import Likeness, Row, pair_rows
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import coerce_rows

_MAX_NEAR_PAIRS = 200


class Options(Struct, kw_only=True, frozen=True):
    exact: bool = False
    """A column that a row leaves out must be NULL."""
    ordered: bool = False
    contains: bool = False
    """The table may hold other rows too."""
    tolerance: float = 0


class Comparison(Struct):
    """Rows are told by their index."""

    columns: list[str]
    expected: Sequence[Row]
    actual: Sequence[Row]
    likeness: Likeness
    same: dict[int, int]
    changed: dict[int, int]
    """Expected rows, each with the actual one that it is likeliest to mean."""
    missing: list[int]
    unexpected: list[int]
    misordered: bool = False

    @property
    def passed(self) -> bool:
        return not (self.changed or self.missing or self.unexpected or self.misordered)


def compare(rows: Any, columns: Sequence[Column], actual: Sequence[Row], options: Options, source: str) -> Comparison:
    """`rows` is anything that a fake's `load` takes, and gets the table's types. Raises InputError if it cannot."""
    typed, expected = coerce_rows(rows, columns, partial=not options.exact, source=source)
    likeness = Likeness(options.tolerance, {column.name for column in typed if column.type == "RECORD"})
    in_order = _pair_in_order(expected, actual, likeness) if options.ordered else {}
    same = in_order if len(in_order) == len(expected) else pair_rows(expected, actual, likeness)
    misordered = options.ordered and len(in_order) < len(same) == len(expected)

    missing = [index for index in range(len(expected)) if index not in same]
    spare = sorted(set(range(len(actual))) - set(same.values()))
    changed = _nearest(expected, actual, missing, spare, likeness)
    listed = {name for row in expected for name in row}
    return Comparison(
        [column.name for column in typed if column.name in listed or not listed],
        expected,
        actual,
        likeness,
        same,
        changed,
        [index for index in missing if index not in changed],
        [] if options.contains else sorted(set(spare) - set(changed.values())),
        misordered,
    )


def _pair_in_order(expected: Sequence[Row], actual: Sequence[Row], likeness: Likeness) -> dict[int, int]:
    pairs, remaining = {}, iter(enumerate(actual))
    for index, row in enumerate(expected):
        partner = next((other for other, candidate in remaining if likeness.rows(row, candidate)), None)
        if partner is not None:
            pairs[index] = partner
    return pairs


def _nearest(
    expected: Sequence[Row], actual: Sequence[Row], missing: list[int], spare: list[int], likeness: Likeness
) -> dict[int, int]:
    """Pair the rows that agree in at least half of their cells, the closest first."""
    scored = []
    for index in islice(missing, _MAX_NEAR_PAIRS):
        row = expected[index]
        for other in islice(spare, _MAX_NEAR_PAIRS):
            agreeing = [likeness.cells(name, value, actual[other].get(name)) for name, value in row.items()]
            # The first column is most often the key.
            if 2 * sum(agreeing) >= len(agreeing) or agreeing[0]:
                scored.append((-sum(agreeing), not agreeing[0], index, other))
    pairs: dict[int, int] = {}
    for *_, index, other in sorted(scored):
        if index not in pairs and other not in pairs.values():
            pairs[index] = other
    return dict(sorted(pairs.items()))
