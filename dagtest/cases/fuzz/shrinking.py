"""Makes failing rows as few and as plain as they can be, so that what is left is the cause.

Each try is a whole dry run. Halving takes some twenty, and Hypothesis's shrinker about three times as many.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from dagtest.cases.fuzz.inputs import Tables
from dagtest.datagen.ordinary import ordinary_single
from dagtest.model.tables import Column

MAX_TRIES = 200

_Place = tuple[str | int, ...]
"""The keys that lead to a value: a table, a row's index, a column, and on into lists and records."""
_Edits = list[tuple[_Place, Any]]
_GONE = object()
_ROW_DEPTH = 2


class _Part(NamedTuple):
    place: _Place
    column: Column
    value: Any


def shrink(
    tables: Tables, schemas: Mapping[str, Sequence[Column]], moment: datetime, fails: Callable[[Tables], bool]
) -> Tables:
    """A cell that does not matter is left out of its row. A NULL that does matter is written."""
    shrinker = _Shrinker(tables, schemas, fails)

    def plain(column: Column) -> Any:
        return ordinary_single(column, 0, moment)

    shrinker.drop_items()
    shrinker.attempt([(place, plain(column)) for place, column, value in shrinker.cells() if value != plain(column)])
    shrinker.drop_items()
    idle = [place for place, column, value in shrinker.cells() if column.mode == "NULLABLE" and value == plain(column)]
    shrinker.attempt([(place, _GONE) for place in idle])
    shrinker.attempt([(place, _GONE) for place in _hollow(shrinker.tables, ()) if len(place) > _ROW_DEPTH])
    return shrinker.tables


def _hollow(value: Any, place: _Place) -> Iterator[_Place]:
    """The places of empty lists and records."""
    if value in ([], {}):
        yield place
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _hollow(item, (*place, key))


class _Shrinker:
    def __init__(
        self, tables: Tables, schemas: Mapping[str, Sequence[Column]], fails: Callable[[Tables], bool]
    ) -> None:
        self.tables, self._schemas, self._fails = tables, schemas, fails
        self._tries = 0

    def drop_items(self) -> None:
        """Rows first, then the items of repeated fields, until none can go."""
        before = None
        while before != self.tables:
            before = self.tables
            self.attempt([((uri, index), _GONE) for uri, rows in self.tables.items() for index in range(len(rows))])
        self.attempt([(place, _GONE) for place, _, _ in self._parts() if isinstance(place[-1], int)])

    def cells(self) -> list[_Part]:
        """Column by column, so that equal keys are changed together."""
        found = [part for part in self._parts() if part.column.type != "RECORD" or part.value is None]
        return sorted(found, key=lambda part: part.column.name)

    def attempt(self, edits: _Edits) -> None:
        """Keep as many of the edits as leave the failure in place."""
        original, pending = self.tables, [edits] if edits else []
        kept: dict[_Place, Any] = {}
        while pending and self._tries < MAX_TRIES:
            chunk = pending.pop()
            candidate = _edited(original, (), kept | dict(chunk))
            self._tries += 1
            if self._fails(candidate):
                self.tables = candidate
                kept.update(chunk)
            elif len(chunk) > 1:
                pending += [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]

    def _parts(self) -> Iterator[_Part]:
        for uri, rows in self.tables.items():
            for index, row in enumerate(rows):
                yield from _parts((uri, index), self._schemas[uri], row)


def _parts(place: _Place, columns: Sequence[Column], record: Mapping[str, Any]) -> Iterator[_Part]:
    for column in columns:
        value, here = record.get(column.name), (*place, column.name)
        placed = [(here, value)]
        if column.mode == "REPEATED":
            placed = [((*here, index), item) for index, item in enumerate(value or ())]
        for at, item in placed:
            yield _Part(at, column, item)
            if column.type == "RECORD" and item is not None:
                yield from _parts(at, column.fields, item)


def _edited(value: Any, place: _Place, edits: Mapping[_Place, Any]) -> Any:
    if place in edits:
        return edits[place]
    if isinstance(value, dict):
        fields = ((key, _edited(item, (*place, key), edits)) for key, item in value.items())
        return {key: item for key, item in fields if item is not _GONE}
    if isinstance(value, list):
        items = (_edited(item, (*place, index), edits) for index, item in enumerate(value))
        return [item for item in items if item is not _GONE]
    return value
