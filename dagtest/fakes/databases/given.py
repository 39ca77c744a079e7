"""Turning the columns and rows that a fixture or a test gives into a table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dagtest.fakes.databases.errors import SqlError
from dagtest.fakes.databases.flavour import REDSHIFT, Flavour
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.dml.writer import Given, Writer
from dagtest.fakes.databases.storage.store import Store
from dagtest.fakes.databases.storage.tables import Field, Name, Row, Table
from dagtest.fakes.databases.translate.terms import StatementContext
from dagtest.fakes.databases.values.plain import from_plain, to_column, type_of_column
from dagtest.model.tables import Column
from dagtest.repo.fixtures.records import TypedRows

_ROWS_AT_ONCE = 500
"""Defaults and checks cost a query for each batch. One that fails is done again row by row, to find the culprit."""


def columns_of(table: Table) -> list[Column]:
    return [to_column(field.name, field.type, field.required) for field in table.fields]


def table_from(name: Name, columns: Sequence[Column], flavour: Flavour, guessed: bool) -> Table:
    spell = str.lower if flavour is REDSHIFT else str
    fields = tuple(
        Field(spell(column.name), type_of_column(column, flavour), column.mode == "REQUIRED") for column in columns
    )
    return Table(name, fields, any_case=True, guessed=guessed, undeclared=True)


def filled(table: Table, rows: TypedRows, store: Store) -> Table:
    """The table with these rows added. A row that does not fit is reported by its file and line."""
    writer = _writer(table, store)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        batch = rows[start : start + _ROWS_AT_ONCE]
        try:
            whole = writer.completed([_given(row, writer) for row in batch])
        except SqlError:
            whole = []
        for index, row in enumerate(batch):
            try:
                writer.editor.insert(whole[index] if whole else _completed(row, writer))
            except SqlError as error:
                raise rows.error(start + index, error.message(store.flavour)) from None
    return writer.editor.finish()


def filled_as_far_as_possible(table: Table, rows: Sequence[Mapping[str, Any]], store: Store) -> Table:
    """The generator knows nothing of lengths, labels or constraints, so a row that still breaks one is left out."""
    for number, row in enumerate(rows):
        fitted = {name: _fitted(value, table.fields[table.position(name)], number) for name, value in row.items()}
        with suppress(SqlError):
            writer = _writer(table, store)
            writer.editor.insert(_completed(fitted, writer))
            table = writer.editor.finish()
    return replace(table, unfilled=False)


def _fitted(value: Any, field: Field, number: int) -> Any:
    if labels := field.type.labels:
        return labels[number % len(labels)]
    return value[: field.type.size] if isinstance(value, str) and field.type.kind == "text" else value


def _writer(table: Table, store: Store) -> Writer:
    """Foreign keys are not checked, since a fixture is only a sample."""
    return Writer(table, StatementContext(DatabaseSession(store, loads=True)))


def _completed(row: Mapping[str, Any], writer: Writer) -> Row:
    (whole,) = writer.completed([_given(row, writer)])
    return whole


def _given(row: Mapping[str, Any], writer: Writer) -> Given:
    """An empty cell asks for the next id, or for the default of a column that cannot be null."""
    given = {}
    for name, value in row.items():
        at = writer.table.position(name)
        field = writer.table.fields[at]
        if value is not None or not (field.sequence or (field.required and field.default)):
            try:
                given[at] = from_plain(value, field.type, writer.context.flavour)
            except SqlError as error:
                raise error.at(f"column {name}") from None
    return given
