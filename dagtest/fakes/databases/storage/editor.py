"""Changes a table's rows, holding NOT NULL and unique keys."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT, Flavour
from dagtest.fakes.databases.limits import MAX_ROWS
from dagtest.fakes.databases.storage.tables import Key, Row, Table
from dagtest.fakes.databases.values.collation import comparison_key
from dagtest.fakes.databases.values.show import show
from dagtest.fakes.databases.values.types import SqlType

_row_ids = itertools.count(1)


class Editor:
    """Works on a copy, so a statement that fails leaves nothing behind. One insert can safely be made `in_place`."""

    def __init__(self, table: Table, flavour: Flavour, in_place: bool = False) -> None:
        self.table, self.flavour = table, flavour
        own: Callable[..., Any] = (lambda mapping: mapping) if in_place else dict
        self.rows: dict[int, Row] = own(table.rows)
        enforced = [key for key in table.keys if key.unique and flavour is not REDSHIFT]
        self._positions = {key: table.positions(key.columns) for key in enforced}
        self._indexes = {key: own(table.indexes.get(key, {})) for key in enforced}
        self._required = [position for position, field in enumerate(table.fields) if field.required]
        self.added: list[Row] = []
        self.changed: list[tuple[Row, Row]] = []
        self.removed: list[Row] = []

    def conflicts(self, row: Row) -> dict[Key, int]:
        """The stored rows that share a unique value with this one."""
        found = ((key, self._indexes[key].get(value)) for key, value in self._entries(row))
        return {key: row_id for key, row_id in found if row_id is not None}

    def insert(self, row: Row) -> int:
        if len(self.rows) >= MAX_ROWS:
            raise UnsupportedError(f"tables of more than {MAX_ROWS:,} rows")
        row_id = next(_row_ids)
        self._put(row_id, row)
        self.added.append(row)
        return row_id

    def update(self, row_id: int, row: Row) -> None:
        old = self.rows[row_id]
        if row != old:
            self._unindex(old)
            self._put(row_id, row)
            self.changed.append((old, row))

    def delete(self, row_id: int) -> None:
        self.removed.append(self.rows.pop(row_id))
        self._unindex(self.removed[-1])

    def check_required(self, row: Row) -> None:
        for position in self._required:
            if row[position] is None:
                raise Fault.NOT_NULL(self.table.fields[position].name, self.table.name.table)

    def finish(self) -> Table:
        if self.rows is self.table.rows:
            return self.table
        return replace(self.table, rows=self.rows, indexes=self._indexes, unfilled=False)

    def _put(self, row_id: int, row: Row) -> None:
        self.check_required(row)
        for key, value in (entries := self._entries(row)):
            if value in self._indexes[key]:
                shown = (show(row[at], self.table.fields[at].type, self.flavour) for at in self._positions[key])
                if self.flavour is MYSQL:
                    raise Fault.DUPLICATE_KEY(f"{self.table.name.table}.{key.name}", "-".join(shown))
                raise Fault.DUPLICATE_KEY(key.name, ", ".join(shown))
        for key, value in entries:
            self._indexes[key][value] = row_id
        self.rows[row_id] = row

    def _unindex(self, row: Row) -> None:
        for key, value in self._entries(row):
            del self._indexes[key][value]

    def _entries(self, row: Row) -> list[tuple[Key, Row]]:
        values = ((key, key_value(self.table, row, at, self.flavour)) for key, at in self._positions.items())
        return [(key, value) for key, value in values if value is not None]


def key_value(table: Table, row: Row, positions: list[int], flavour: Flavour) -> Row | None:
    """Equal for rows whose columns the server takes to be equal; None if one of them is null."""
    value = tuple(_comparable(row[at], table.fields[at].type, flavour) for at in positions)
    return None if None in value else value


def _comparable(value: Any, type_: SqlType, flavour: Flavour) -> Any:
    if isinstance(value, str) and flavour is MYSQL:
        return comparison_key(type_, value)
    return tuple(value) if isinstance(value, list) else value


def rebuilt(table: Table, rows: list[Row], flavour: Flavour) -> Table:
    """The table with these rows and no others."""
    editor = Editor(table.emptied(), flavour)
    for row in rows:
        editor.insert(row)
    return editor.finish()
