"""MERGE, as up to three queries: the rows that match, the source's other rows, and the target's other rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from dagtest.fakes.bigquery.queries.evaluation import Evaluation
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.fakes.bigquery.rewrites.pruning import narrow_to_form
from dagtest.fakes.bigquery.statements.changes import ROW_NUMBER, Changes, numbered
from dagtest.fakes.bigquery.storage import schemas
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import SyntaxNode
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.scope import Row
from dagtest.sql.googlesql.syntax import quote
from dagtest.sql.googlesql.types import type_sql

_QUERIES = {
    "MATCHED": "SELECT {t}.{row}, {s}.{row}, {choice} FROM _target AS {t} JOIN _source AS {s} ON {on}",
    "NOT_MATCHED_BY_TARGET": "SELECT NULL, {s}.{row}, {choice} FROM _source AS {s}",
    "NOT_MATCHED_BY_SOURCE": "SELECT {t}.{row}, NULL, {choice} FROM _target AS {t}",
}


class _Clause(NamedTuple):
    condition: SyntaxNode | None
    values: Pieces
    """A STRUCT of what the clause computes."""
    apply: Callable[[int, Row], None]
    """Takes the number of a row of the target, and those values."""
    copied: Sequence[int] | None
    """The columns of the source that the values are, if they are nothing more."""


def merge(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    session.analyse(statement)
    return _Merge(session, statement).run()


class _Merge:
    def __init__(self, session: QuerySession, statement: SyntaxNode) -> None:
        self._session, self._statement = session, statement
        self._changes = Changes(session, statement)
        self._source = _source(session, statement)
        self._source_alias = _source_alias(statement.table_expression, self._source)

    def run(self) -> QueryOutcome:
        condition, changes = self._statement.merge_condition, self._changes
        never_matches = condition.kind == "BooleanLiteral" and not condition.value
        pairs = [] if never_matches else self._matched()
        lone_sources = sorted(set(range(len(self._source.rows))) - {source for _, source in pairs})
        lone_targets = sorted(set(range(len(changes.table.rows))) - {target for target, _ in pairs})
        self._insert(lone_sources)
        if clauses := self._clauses("NOT_MATCHED_BY_SOURCE"):
            self._evaluate("NOT_MATCHED_BY_SOURCE", clauses, _target=changes.scanned(lone_targets))
        return changes.commit("MERGE")

    def _matched(self) -> list[tuple[int, int]]:
        clauses = self._clauses("MATCHED")
        evaluate = partial(self._evaluate, "MATCHED", _target=self._changes.scanned(), _source=numbered(self._source))
        if not _only_copies(clauses):
            return evaluate(clauses)
        pairs = evaluate([])
        self._copy(clauses[0], pairs)
        return pairs

    def _insert(self, sources: Sequence[int]) -> None:
        clauses = self._clauses("NOT_MATCHED_BY_TARGET")
        if _only_copies(clauses):
            self._copy(clauses[0], [(0, source) for source in sources])
        elif clauses:
            self._evaluate("NOT_MATCHED_BY_TARGET", clauses, _source=numbered(self._source, sources))

    def _copy(self, clause: _Clause, pairs: Sequence[tuple[int, int]]) -> None:
        for target, source in pairs:
            row = self._source.rows[source]
            clause.apply(target, tuple(row[position] for position in clause.copied or ()))

    def _evaluate(
        self, match_type: str, clauses: Sequence[_Clause], **tables: googlesql.CatalogTable
    ) -> list[tuple[int, int]]:
        """Apply the first fitting clause to each row. Gives the numbers of their target and source rows."""
        if not all(table.rows for table in tables.values()):
            return []
        aliases = {"_target": self._changes.alias, "_source": self._source_alias}
        form = fill(
            _QUERIES[match_type],
            t=aliases["_target"],
            s=aliases["_source"],
            row=ROW_NUMBER.name,
            choice=_choice(clauses),
            on=self._statement.merge_condition,
        )
        narrowed = {name: narrow_to_form(table, aliases[name], form) for name, table in tables.items()}
        rows = self._session.query(self._statement, form, **narrowed).rows
        for target, _, chosen in rows:
            for clause, values in zip(clauses, chosen or (), strict=False):
                if values is not None:
                    clause.apply(target, values)
        return [(target, source) for target, source, _ in rows]

    def _clauses(self, match_type: str) -> list[_Clause]:
        return [self._clause(when) for when in self._statement.items("when_clauses") if when.match_type == match_type]

    def _clause(self, when: SyntaxNode) -> _Clause:
        changes, action, condition = self._changes, when.action, when.search_condition
        if action.action_type == "DELETE":
            return _Clause(condition, ["STRUCT(TRUE)"], lambda number, _: changes.delete(number), copied=())
        if action.action_type == "UPDATE":
            paths, columns, values = changes.assignments(action.items("update_item_list"))
            copied = self._copied(columns, [self._source_position(value) for value in values])
            return _Clause(condition, changes.struct(columns, values), partial(changes.update, paths), copied)
        given = changes.inserted_columns(action.items("insert_column_list"))
        cells: Sequence[SyntaxNode | str]
        if listed := action.items("insert_row"):
            cells, copied = listed, self._copied(given, [self._source_position(value) for value in listed])
        else:
            cells = [f"{self._source_alias}.{quote(column.name)}" for column in self._source.columns]
            copied = self._copied(given, range(len(cells)))
        return _Clause(condition, changes.struct(given, cells), lambda _, row: changes.insert(given, [row]), copied)

    def _source_position(self, value: SyntaxNode) -> int | None:
        if value.kind != "PathExpression":
            return None
        *table, name = (quote(part.dotted).lower() for part in value.names)
        aliases = self._source_alias.lower(), self._changes.alias.lower()
        if table not in ([], [aliases[0]]) or name in aliases:
            return None
        return schemas.position(self._source.columns, value.names[-1].dotted)

    def _copied(self, columns: Sequence[Column], positions: Sequence[int | None]) -> list[int] | None:
        copied = [
            position
            for column, position in zip(columns, positions, strict=True)
            if position is not None and type_sql(self._source.columns[position]) == type_sql(column)
        ]
        return copied if len(copied) == len(columns) else None


def _only_copies(clauses: Sequence[_Clause]) -> bool:
    """Most often the first clause takes every row and only copies columns, which needs no evaluator."""
    return bool(clauses) and not clauses[0].condition and clauses[0].copied is not None


def _source(session: QuerySession, statement: SyntaxNode) -> googlesql.CatalogTable:
    using = statement.table_expression
    if using.path_expr and (table := Evaluation(session, statement).contents(using.path_expr.dotted)):
        return table
    source = session.query(statement, ["SELECT * FROM ", using])
    named = (replace(column, name=column.name or f"_column_{index}") for index, column in enumerate(source.columns))
    return source._replace(columns=list(named))


def _source_alias(using: SyntaxNode, source: googlesql.CatalogTable) -> str:
    name = using.alias or (using.path_expr and using.path_expr.children[-1])
    # The alias of an array of plain values names the value, and not a row.
    if not name or (using.unnest_expr and source.columns[0].name == name.dotted):
        return "_source"
    return quote(name.dotted)


def _choice(clauses: Sequence[_Clause]) -> Pieces:
    """A CASE that gives a struct with a field for each clause, where only the first that applies is not NULL."""
    branches: list[str | SyntaxNode] = []
    for clause in clauses:
        # IF(FALSE, x, NULL) is a NULL of the type of x.
        cells = (one.values if one is clause else ["IF(FALSE, ", *one.values, ", NULL)"] for one in clauses)
        branches += fill(
            "WHEN {test} THEN STRUCT({cells}) ", test=clause.condition or "TRUE", cells=joined(", ", cells)
        )
    return ["CASE ", *branches, "END"] if branches else ["NULL"]
