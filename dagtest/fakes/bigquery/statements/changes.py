"""The changes that a DML statement makes to its table.

The evaluator has no MERGE, and joins an UPDATE's tables row by row. So these statements are analysed as they are,
and then run as queries that give the numbers of the rows to change and their new values.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from dagtest.fakes.bigquery.errors import invalid_query
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.constraints import conform
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import SyntaxNode, Unsupported
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.scope import Row
from dagtest.sql.googlesql.syntax import quote
from dagtest.sql.googlesql.types import type_sql

ROW_NUMBER = Column("_dagtest_row", "INTEGER")

Path = Sequence[int]
"""The positions of a column and of the fields within it."""


class Assignments(NamedTuple):
    """A SET list."""

    paths: list[Path]
    columns: list[Column]
    values: list[SyntaxNode]


class Changes:
    def __init__(self, session: QuerySession, statement: SyntaxNode) -> None:
        self.session, self.statement = session, statement
        self.table = session.warehouse.table(session.name(statement.target_path.dotted))
        if self.table.kind != "TABLE":
            raise invalid_query(f"DML over table {self.table.name} is not supported, as it is a {self.table.kind}.")
        self.columns = self.table.columns + self.table.pseudo_columns
        self.alias = quote((statement.alias or statement.target_path.children[-1]).dotted)
        self._may_update = any(statement.walk("UpdateItem"))
        self._inserted: dict[tuple[Column, ...], list[Row]] = {}
        self._replaced: dict[int, Row | None] = {}

    def scanned(self, numbers: Iterable[int] | None = None) -> googlesql.CatalogTable:
        table = self.table
        self.session.scanning(table, self.statement)
        return numbered(googlesql.CatalogTable(table.columns, table.pseudo_columns, table.rows), numbers)

    def _path(self, names: Iterable[str]) -> tuple[Path, Column]:
        columns, indexes = self.columns, []
        for name in names:
            if (index := schemas.position(columns, name)) is None:
                raise Unsupported(f"cannot assign to {name}")
            indexes.append(index)
            column = columns[index]
            columns = column.fields
        return indexes, column

    def inserted_columns(self, listed: Sequence[SyntaxNode]) -> Sequence[Column]:
        if self.table.pseudo_columns and not listed:
            message = "Omitting INSERT target column list is unsupported for ingestion-time partitioned table"
            raise invalid_query(f"{message} {self.table.name}")
        return [self._path([name.dotted])[1] for name in listed] or self.table.columns

    def assignments(self, items: Sequence[SyntaxNode]) -> Assignments:
        assignments = Assignments([], [], [])
        for place, value in ((item.set_value.path, item.set_value.value) for item in items):
            if place.kind != "PathExpression":
                raise Unsupported(f"cannot assign to {place.text}")
            names = [name.dotted for name in place.names]
            is_qualified = len(names) > 1 and quote(names[0]).lower() == self.alias.lower()
            path, column = self._path(names[1:] if is_qualified else names)
            assignments.paths.append(path)
            assignments.columns.append(column)
            assignments.values.append(value)
        return assignments

    def struct(self, columns: Sequence[Column], values: Sequence[SyntaxNode | str]) -> Pieces:
        cells = (
            self.default(column) if isinstance(value, SyntaxNode) and value.kind == "DefaultLiteral" else value
            for column, value in zip(columns, values, strict=True)
        )
        casts = (
            fill("CAST({cell} AS {type})", cell=cell, type=type_sql(one))
            for one, cell in zip(columns, cells, strict=True)
        )
        return ["STRUCT(", *joined(", ", casts), ")"]

    def default(self, column: Column) -> str:
        return (schemas.find(self.table.fields, column.name) or {}).get("defaultValueExpression") or "NULL"

    def insert(self, given: Sequence[Column], rows: Sequence[Row]) -> None:
        self._inserted.setdefault(tuple(given), []).extend(rows)

    def update(self, paths: Sequence[Path], number: int, values: Row) -> None:
        row = self.table.rows[number]
        for path, value in zip(paths, values, strict=True):
            row = _assigned(row, path, value, self.columns)
        self._replace(number, row)

    def delete(self, number: int) -> None:
        """Several source rows may delete one row, unless the statement could also update it."""
        if number not in self._replaced or self._may_update:
            self._replace(number, None)

    def _replace(self, number: int, row: Row | None) -> None:
        if number in self._replaced:
            raise invalid_query("UPDATE/MERGE must match at most one source row for each target row")
        self._replaced[number] = row

    def commit(self, statement_type: str) -> QueryOutcome:
        table = self.table
        updated = {number: row for number, row in self._replaced.items() if row is not None}
        after = self._replaced | dict(zip(updated, self._stored(updated.values()), strict=True))
        kept = filter(None, (after.get(number, row) for number, row in enumerate(table.rows)))
        new = [row for given, rows in self._inserted.items() for row in completed(self.session, table, given, rows)]
        inserted, deleted = len(new), len(after) - len(updated)
        self.session.warehouse.store(
            table.holding([*kept, *self._stored(new)]),
            "append" if statement_type == "INSERT" else "modify",
            added=inserted,
            changed=sum(after[number] != table.rows[number] for number in updated),
            removed=deleted,
        )
        counts = {"insertedRowCount": inserted, "updatedRowCount": len(updated), "deletedRowCount": deleted}
        total = sum(counts.values())
        stats = {key: str(count) for key, count in counts.items() if count}
        return QueryOutcome(statement_type, None, {"numDmlAffectedRows": str(total), "dmlStats": stats})

    def _stored(self, rows: Iterable[Row]) -> list[Row]:
        if self.table.pseudo_columns:
            width = len(self.table.columns)
            rows = [row[:width] + self._pseudo_cells(row[width]) for row in rows]
        return conform(rows, self.table.fields)

    def _pseudo_cells(self, stated: datetime | None) -> Row:
        cells = self.table.pseudo_cells(stated or self.session.warehouse.now())
        if stated and stated != cells[0]:
            raise invalid_query(f"Invalid timestamp value for _PARTITIONTIME: {stated} does not start a partition")
        return cells


def numbered(table: googlesql.CatalogTable, numbers: Iterable[int] | None = None) -> googlesql.CatalogTable:
    """The table, or some of its rows, with a pseudo-column that tells which row is which."""
    rows = [(*table.rows[number], number) for number in (range(len(table.rows)) if numbers is None else numbers)]
    return googlesql.CatalogTable(table.columns, (*table.pseudo_columns, ROW_NUMBER), rows)


def completed(session: QuerySession, table: WarehouseTable, given: Sequence[Column], rows: Sequence[Row]) -> list[Row]:
    """Rows of the table's width, where the columns that are not given hold their defaults."""
    omitted = (field for field in table.fields if schemas.position(given, field["name"]) is None)
    defaulted = [field for field in omitted if field.get("defaultValueExpression")]
    if defaulted and rows:
        defaults = _defaults(session, defaulted, len(rows))
        given = [*given, *schemas.to_columns(defaulted)]
        rows = [row + more for row, more in zip(rows, defaults, strict=True)]
    return list(map(schemas.reshaper(given, table.columns + table.pseudo_columns), rows))


def _defaults(session: QuerySession, fields: Sequence[Json], count: int) -> Sequence[Row]:
    """Each row gets its own, as a default may be GENERATE_UUID()."""
    cells = (
        f"CAST({field['defaultValueExpression']} AS {type_sql(column)})"
        for field, column in zip(fields, schemas.to_columns(fields), strict=True)
    )
    query = googlesql.parse(f"SELECT {', '.join(cells)}")[0]
    counted = googlesql.CatalogTable([ROW_NUMBER], rows=[(number,) for number in range(count)])
    return session.query(query, [query, " FROM _rows"], _rows=counted).rows


def _assigned(record: Row | None, path: Path, value: Any, columns: Sequence[Column]) -> Row:
    if record is None:
        raise invalid_query(f"Cannot set field of NULL {type_sql(Column('', 'RECORD', fields=tuple(columns)), False)}")
    index, *deeper = path
    cell = _assigned(record[index], deeper, value, columns[index].fields) if deeper else value
    return (*record[:index], cell, *record[index + 1 :])
