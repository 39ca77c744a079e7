"""Columns for a table that has no schema, from the way that SQL uses it."""

import re
from collections.abc import Callable, Iterator, Sequence

from dagtest_sqlglot import exp

from dagtest.model.tables import Column
from dagtest.sql.fault import SqlMistake, Unchecked
from dagtest.sql.guessing.types import Typing, by_name
from dagtest.sql.guessing.uses import ColumnUse, ColumnUses
from dagtest.sql.schemas.known import UNTYPED
from dagtest.sql.text.statements import split
from dagtest.sql.trees.mistakes import parse_statement
from dagtest.sql.trees.touches import parts_of

_PLACEHOLDER = Column("column_1", "STRING")


def guess_columns(
    uri: str,
    sql: str,
    stated: Sequence[Column] = (),
    columns_of: Callable[[str], Sequence[Column] | None] = lambda _: None,
) -> tuple[Column, ...]:
    """The columns that a table needs for this SQL to run, with those that it has or that a file states. Never none."""
    service, _, dotted = uri.partition("://")
    before = columns_of(dotted) or stated
    columns = {column.name.lower(): column for column in before if column != _PLACEHOLDER}
    # In a function's arguments, sqlglot reads `doc -> 'key'` as a lambda.
    sql = re.sub(r"->(?!>)", "->>", sql) if service in ("postgres", "mysql") else sql
    for statement in split(sql, service):
        tree = parse_statement(statement, service)
        if not isinstance(tree, SqlMistake | Unchecked):
            columns = _fitted(columns, tree, dotted.lower().split("."), service, columns_of)
    return tuple(by_name(one.name) if one.type == UNTYPED else one for one in columns.values()) or (_PLACEHOLDER,)


def columns_used(sql: str, dialect: str, table: str) -> list[Column]:
    """Only those that the SQL names."""
    guessed = guess_columns(f"{dialect}://{table.rpartition('://')[2]}", sql)
    return [column for column in guessed if column != _PLACEHOLDER]


def _fitted(
    columns: dict[str, Column],
    tree: exp.Expr,
    wanted: list[str],
    dialect: str,
    columns_of: Callable[[str], Sequence[Column] | None],
) -> dict[str, Column]:
    def others(table: exp.Expr) -> Sequence[Column] | None:
        parts = parts_of(table)
        return columns_of(".".join(parts)) if parts and not _is_table(parts, wanted) else None

    uses, typing = ColumnUses(tree, dialect, others), Typing(tree, dialect, others)
    tables = [node for node in tree.find_all(exp.Table) if _is_table(parts_of(node), wanted)]
    found = uses.of(tables)
    for table in tables:
        if (given := uses.by_position(table)) is not None:
            # Only as many columns as the statement gives will do, in its order.
            columns = {use.path[0].lower(): Column(use.path[0], UNTYPED) for use in given}
            found = [*given, *found]
    return columns | {column.name.lower(): column for column in _columns(found, columns, typing)}


def _is_table(parts: tuple[str, ...], wanted: list[str]) -> bool:
    shared = min(len(parts), len(wanted))
    return shared > 0 and [part.lower() for part in parts[-shared:]] == wanted[-shared:]


def _columns(uses: list[ColumnUse], before: dict[str, Column], typing: Typing) -> Iterator[Column]:
    grouped: dict[str, list[ColumnUse]] = {}
    for use in uses:
        grouped.setdefault(use.path[0].lower(), []).append(use)
    for key, same in grouped.items():
        old = before.get(key)
        name = old.name if old else same[0].path[0]
        is_list = any(use.is_unnested and len(use.path) == 1 for use in same)
        if inner := [use._replace(path=use.path[1:]) for use in same if len(use.path) > 1]:
            fields = {field.name.lower(): field for field in (old.fields if old else ())}
            fields |= {field.name.lower(): field for field in _columns(inner, fields, typing)}
            column = Column(name, "RECORD", old.mode if old else "NULLABLE", tuple(fields.values()))
        else:
            column = typing.column(name, same) or (old if old and old.type != UNTYPED else by_name(name))
        yield Column(name, column.type, "REPEATED" if is_list else column.mode, column.fields)
