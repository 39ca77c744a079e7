"""Telling a misspelt column from one that production has and a schema file in the repository lacks."""

from collections.abc import Iterable, Iterator

from dagtest_sqlglot import exp

from dagtest.model.tables import Column
from dagtest.sql.advice import is_misspelling
from dagtest.sql.fault import SqlMistake, Unchecked
from dagtest.sql.schemas.flow import Lookup
from dagtest.sql.schemas.known import name_of
from dagtest.sql.text.statements import split
from dagtest.sql.trees.mistakes import parse_statement
from dagtest.sql.trees.touches import parts_of


def outdated_file(column: str, service: str, sql: str, lookup: Lookup) -> str | None:
    """The file that may only have fallen behind, if the SQL fails for lack of this column."""
    trees = (parse_statement(statement, service) for statement in split(sql, service))
    nodes = (
        node for tree in trees if not isinstance(tree, SqlMistake | Unchecked) for node in tree.find_all(exp.Table)
    )
    names = dict.fromkeys(name_of(f"{service}://{'.'.join(parts)}", None) for parts in map(parts_of, nodes) if parts)
    tables = list(filter(None, map(lookup, names)))
    known = [name for table in tables for name in _all_names(table.columns)]
    if is_misspelling(column, known):
        return None
    return next((table.origin for table in tables if table.may_be_outdated), None)


def _all_names(columns: Iterable[Column]) -> Iterator[str]:
    for column in columns:
        yield column.name
        yield from _all_names(column.fields)
