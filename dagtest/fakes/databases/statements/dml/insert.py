"""INSERT and REPLACE."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.assignments import read_assignments, value_or_default
from dagtest.fakes.databases.statements.dml.literal_rows import LITERAL_INSERT, literal_rows
from dagtest.fakes.databases.statements.dml.upsert import (
    OnConflict,
    Upsert,
    carry_columns,
    read_on_conflict,
    unique_keys,
)
from dagtest.fakes.databases.statements.dml.writer import Given, Writer
from dagtest.fakes.databases.statements.registry import Result, check_text, find_statement, statement
from dagtest.fakes.databases.storage.tables import Row, Table
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope, translate
from dagtest.fakes.databases.translate.terms import StatementContext, Term
from dagtest.sql.text.statements import Statement, split

_Cells = Sequence[exp.Expr | Term | None]
_VALUES_A_QUERY = 500
"""How many expressions of a VALUES list DuckDB computes at a time."""


def read_returning(reader: Reader) -> list[exp.Expr]:
    return reader.several(reader.projection) if reader.flavour is POSTGRES and reader.accept("RETURNING") else []


def listed_positions(table: Table, names: Sequence[str]) -> list[int]:
    positions = table.positions(names)
    for name, at in zip(names, positions, strict=True):
        if positions.count(at) > 1:
            raise Fault.COLUMN_TWICE(name)
    return positions


class _Target(NamedTuple):
    parts: list[str]
    names: list[str] | None
    replaces: bool
    ignores: bool


@statement("INSERT", "write")
@statement("REPLACE", "write", [MYSQL])
def insert(reader: Reader, scope: QueryScope) -> Result:
    context = scope.context
    replaces, ignores = _read_opening(reader)
    table = context.table(parts := reader.dotted_name())
    context.open_once(table, place=0)
    alias = reader.name() if context.flavour is POSTGRES and reader.accept("AS") else ""
    writer = Writer(table, context, lenient=ignores)
    names, source = _read_source(reader, writer)
    conflict = read_on_conflict(reader, table)
    returning = read_returning(reader)
    reader.finish()
    return _insert(_Target(parts, names, replaces, ignores), source, writer, conflict, scope, alias, returning)


def insert_literals(statement: Statement, context: StatementContext) -> Result | None:
    """The quick way, for the inserts of dumps and loops. None if the statement is not so plain."""
    at = statement.find(LITERAL_INSERT)
    target = at and _plain_target(statement.text[: statement.tokens[at].start - statement.start], context.flavour)
    if not (target and (rows := literal_rows(statement.tokens[at:], context))):
        return None
    session, table = context.session, context.table(target.parts)
    # Otherwise a loop would copy the table for each row. Nothing can fail after such a row is in.
    in_place = table is session.growing and len(rows) == 1 and not (target.replaces or table.foreign_keys)
    writer = Writer(table, context, lenient=target.ignores, in_place=in_place)
    result = _insert(target, rows, writer, None, QueryScope(context), "", [])
    session.in_transaction |= not session.autocommit
    session.growing = session.workspace.find(table.name) if session.in_transaction else None
    return result


@lru_cache
def _plain_target(opening: str, flavour: Flavour) -> _Target | None:
    reader = Reader(opening, flavour)
    with suppress(SqlError):
        find_statement(reader)
        replaces, ignores = _read_opening(reader)
        parts, names = reader.dotted_name(), reader.enclosed(reader.name) if reader.sees("(") else None
        check_text(split(f"{opening}({', '.join('0' * len(names or [0]))})", flavour.value)[0], flavour)
        reader.expect("VALUES")
        return _Target(parts, names, replaces, ignores)
    return None


def _insert(
    target: _Target,
    source: Sequence[_Cells] | exp.Expr,
    writer: Writer,
    conflict: OnConflict | None,
    scope: QueryScope,
    alias: str,
    returning: list[exp.Expr],
) -> Result:
    context, names = scope.context, target.names
    if conflict is None and (target.replaces or target.ignores):
        conflict = OnConflict(unique_keys(writer.table), target.replaces)
    context.strict = not writer.lenient
    writer.refuses_nulls = isinstance(source, list) and len(source) == 1 and not target.ignores
    carried: list[Row]
    if not isinstance(source, exp.Expr):
        given, carried = _from_values(source, names, writer, scope), [()] * len(source)
    else:
        given, carried = _from_query(source, names, writer, conflict, scope)
    rows = [] if context.describing else writer.completed(given)
    upsert = Upsert(writer, conflict or OnConflict([]), alias, scope)
    upsert.add_all(zip(rows, carried, strict=False), in_bulk=not isinstance(source, list))
    writer.finish("modify" if conflict and conflict.keys else "append")
    result = _returned(returning, upsert, alias)
    result.tag, result.count = "INSERT 0", upsert.count
    if context.mysql:
        result.insert_id = upsert.ids.insert_id(upsert.written)
    return result


def _read_opening(reader: Reader) -> tuple[bool, bool]:
    """Whether it is MySQL's REPLACE, and whether it has IGNORE."""
    if reader.flavour is not MYSQL:
        reader.expect("INTO")
        return False, False
    reader.accept("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED")
    ignores = bool(reader.accept("IGNORE"))
    reader.accept("INTO")
    return reader.opening == "REPLACE", ignores


def _read_source(reader: Reader, writer: Writer) -> tuple[list[str] | None, list[_Cells] | exp.Expr]:
    mysql = reader.flavour is MYSQL
    if mysql and reader.accept("SET"):
        assignments = read_assignments(reader)
        return [assignment.target[-1] for assignment in assignments], [[assignment.value for assignment in assignments]]
    if reader.accept(*(("( ) VALUES ( )", "VALUES ( )") if mysql else ("DEFAULT VALUES",))):
        return [], [[]]
    names = None
    if reader.sees("(") and not reader.sees_query():
        names = reader.enclosed(lambda: reader.dotted_name()[-1] if mysql else reader.name())
    writer.overriding = reader.flavour is POSTGRES and bool(reader.accept("OVERRIDING SYSTEM VALUE"))
    if not mysql and reader.sees("VALUE"):
        raise Fault.SYNTAX("write VALUES, not VALUE")
    if reader.accept("VALUES", "VALUE"):
        return names, reader.several(lambda: reader.enclosed(lambda: value_or_default(reader)))
    return names, reader.query()


def _returned(returning: list[exp.Expr], upsert: Upsert, alias: str) -> Result:
    """`RETURNING xmax = 0` is how an upsert tells the rows that it inserted from those that it updated."""
    if not returning:
        return Result("")
    inserted = set(map(id, upsert.writer.editor.added))
    rows = [(*row, int(id(row) not in inserted)) for row in upsert.written]
    return upsert.writer.returned(returning, rows, alias, xmax=True)


def _targets(names: list[str] | None, width: int, writer: Writer) -> list[int]:
    """With no list of columns, Postgres fills the first ones and MySQL wants all."""
    everything = list(range(len(writer.table.fields)))
    if names is not None:
        positions = listed_positions(writer.table, names)
    else:
        positions = everything if writer.context.mysql else everything[:width]
    if len(positions) != width:
        raise Fault.VALUE_COUNT()
    return positions


def _from_values(rows: Sequence[_Cells], names: list[str] | None, writer: Writer, scope: QueryScope) -> list[Given]:
    if len({len(cells) for cells in rows}) > 1:
        raise Fault.VALUE_COUNT()
    if scope.context.flavour is REDSHIFT and len(rows) > 1 and _holds_a_query(rows):
        raise Fault.UNSUPPORTED("cannot use subqueries in multi-row VALUES")
    positions = _targets(names, len(rows[0]), writer)
    given: list[Given] = [{} for _ in rows]
    waiting: list[tuple[Given, int, Term]] = []
    for row, cells in zip(given, rows, strict=True):
        for at, cell in zip(positions, cells, strict=True):
            if cell is not None:
                if scope.context.mysql and not isinstance(cell, exp.Literal | Term):
                    _refuse_own_columns(cell, writer.table)
                term = cell if isinstance(cell, Term) else translate(cell, scope)
                writer.check_source(term.type, at)
                if term.constant:
                    row[at] = writer.stored(term.value, term.type, at)
                else:
                    waiting.append((row, at, term))
    for start in range(0, len(waiting), _VALUES_A_QUERY):
        batch = waiting[start : start + _VALUES_A_QUERY]
        for values in scope.context.select([term for _, _, term in batch]):
            for (row, at, term), value in zip(batch, values, strict=True):
                row[at] = writer.stored(value, term.type, at)
    return given


def _holds_a_query(rows: Sequence[_Cells]) -> bool:
    return any(isinstance(cell, exp.Expr) and cell.find(exp.Select) for cells in rows for cell in cells)


def _refuse_own_columns(cell: exp.Expr, table: Table) -> None:
    if any(table.find(node.name) is not None and not node.parent_select for node in cell.find_all(exp.Column)):
        raise UnsupportedError("a column of the new row in VALUES")


def _from_query(
    select: exp.Expr, names: list[str] | None, writer: Writer, conflict: OnConflict | None, scope: QueryScope
) -> tuple[list[Given], list[Row]]:
    carried = carry_columns(conflict, select, writer.table, scope) if conflict and scope.context.mysql else []
    relation = query(select, scope)
    width = len(relation.terms) - len(carried)
    if conflict:
        conflict.carried = list(zip(carried, relation.terms[width:], strict=True))
    columns = list(zip(_targets(names, width, writer), relation.types, strict=False))
    for at, type_ in columns:
        writer.check_source(type_, at)
    rows = scope.context.rows(relation)
    given = [
        {at: writer.stored(value, type_, at) for (at, type_), value in zip(columns, row, strict=False)} for row in rows
    ]
    return given, [row[width:] for row in rows]
