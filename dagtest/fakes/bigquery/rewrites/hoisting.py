"""Subqueries that do not depend on the row, computed once. The evaluator would run them again for every row."""

from collections.abc import Callable, Collection

from dagtest.fakes.bigquery.storage.cells import literal, string_literal
from dagtest.sql.googlesql import Node, Refused, Table, Unsupported
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.names import aliases, starts_with_alias
from dagtest.sql.googlesql.types import type_sql

MIN_ROWS = 100
"""Below this, running a subquery on its own costs more than repeating it."""

_MEMBERS = """SELECT ANY_VALUE(v), STRING_AGG(DISTINCT TO_JSON_STRING(v), '\\n'), LOGICAL_OR(v IS NULL)
    FROM UNNEST(ARRAY({query})) AS v"""
_IS_MEMBER = "STRPOS({members}, '\\n' || NULLIF(TO_JSON_STRING(STRUCT<v {type}>(({value})).v), 'null') || '\\n') > 0"
_EQUAL_AS_JSON = ("INTEGER", "STRING", "BYTES", "DATE", "DATETIME", "TIMESTAMP")


class Hoister:
    """A rewrite. `run` evaluates a form made of the statement's parts."""

    def __init__(self, statement: Node, variables: Collection[str], run: Callable[[Pieces], Table]) -> None:
        self._run, self._done = run, dict[Node, Pieces | None]()
        subqueries = statement.walk("ExpressionSubquery", "InExpression")
        self.candidates = {node for node in subqueries if node.query and _may_stand_alone(node, variables)}

    def __call__(self, node: Node) -> Pieces | None:
        if node in self.candidates and node not in self._done:
            self._done[node] = None
            try:
                self._done[node] = self._membership(node) if node.kind == "InExpression" else self._constant(node)
            except (Refused, Unsupported):
                # It needs the outer row after all, or fails where it may never be reached.
                return None
        return self._done.get(node)

    def _constant(self, subquery: Node) -> Pieces:
        result = self._run(_in_context(subquery, ["SELECT ", subquery]))
        return [literal(result.rows[0][0], result.columns[0])]

    def _membership(self, test: Node) -> Pieces | None:
        """Searching one string is a hundred times quicker than the evaluator's search of an array."""
        result = self._run(_in_context(test, fill(_MEMBERS, query=test.query)))
        column, (_, members, has_null) = result.columns[0], result.rows[0]
        if column.type not in _EQUAL_AS_JSON:
            return None
        outcome = "IFNULL({found}, FALSE)" if members is None else "NULLIF({found}, FALSE)" if has_null else "{found}"
        listed = string_literal(f"\n{members}\n" if members else "")
        found = fill(_IS_MEMBER, members=listed, type=type_sql(column), value=test.lhs)
        return ["(NOT " if test.is_not else "(", *fill(outcome, found=found), ")"]


def _may_stand_alone(node: Node, variables: Collection[str]) -> bool:
    """A column of the outer query could hide a variable, so a subquery that may name one stays in its place."""
    own = {name for clause in node.query.walk("FromClause") for name in aliases(clause)}
    for path in node.query.walk("PathExpression"):
        first = path.names[0].dotted.lower()
        if first in variables or (len(path.names) > 1 and first not in own and starts_with_alias(path)):
            return False
    reads_table = any(source.path_expr for source in node.query.walk("TablePathExpression"))
    return reads_table and not any(map(_hides_its_names, node.ancestors()))


def _hides_its_names(query: Node) -> bool:
    pipes = query.pipe_operator_list or ()
    return bool(query.with_clause and query.with_clause.recursive) or any(one.with_clause for one in pipes)


def _in_context(node: Node, form: Pieces) -> Pieces:
    """Put a query within the WITH clauses that `node` can see."""
    for query in node.ancestors():
        if visible := [entry for entry in query.items("with_clause") if entry.end <= node.start]:
            form = ["WITH ", *joined(", ", visible), " SELECT * FROM (", *form, ")"]
    return form
