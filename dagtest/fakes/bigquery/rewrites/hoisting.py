"""Subqueries computed once. The evaluator would run them again for every row.

That suits those which do not depend on the row, and an EXISTS or a scalar that depends on it only through equalities.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from dagtest.fakes.bigquery.rewrites.lookups import (
    are_equal_as_json,
    as_text,
    has_plain_context,
    in_context,
    json_literal,
)
from dagtest.fakes.bigquery.storage.cells import literal
from dagtest.sql.googlesql import CatalogTable, Refused, SyntaxNode, Unsupported
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.names import aliases, starts_with_alias
from dagtest.sql.googlesql.types import type_sql

MIN_ROWS = 100
"""Below this, running a subquery on its own costs more than repeating it."""

# A set is a JSON object, whose keys are its members as JSON.
_MEMBERS = "SELECT IF(FALSE, v, NULL), TO_JSON_STRING(v) FROM (SELECT AS VALUE * FROM ({query})) AS v"
_ENTRY = "{entries}[TO_JSON_STRING(STRUCT<v {type}>(({key})).v)]"
_VALUES = "SELECT IF(FALSE, _key, NULL), TO_JSON_STRING(_key), _value FROM ({query})"
# The branch that is never taken has the types checked, as IN compares fewer of them than = does.
_IN = """CASE WHEN FALSE THEN ({value}) IN (SELECT CAST(NULL AS {type}))
    WHEN ({value}) IS NULL THEN {for_null} WHEN {is_member} THEN TRUE ELSE {for_others} END"""


class _Correlation(NamedTuple):
    """The WHERE of a subquery: each of `inner` equals its match in `outer`, and all of `filters` hold."""

    inner: list[SyntaxNode]
    outer: list[SyntaxNode]
    filters: list[SyntaxNode]


class Hoister:
    """A rewrite. `run` evaluates a form made of the statement's parts."""

    def __init__(
        self, statement: SyntaxNode, variables: Collection[str], run: Callable[[Pieces], CatalogTable]
    ) -> None:
        self._run = run
        self._done: dict[SyntaxNode, Pieces | None] = {}
        subqueries = statement.walk("ExpressionSubquery", "InExpression")
        self.candidates = {node for node in subqueries if node.query and _is_candidate(node, variables)}

    def __call__(self, node: SyntaxNode) -> Pieces | None:
        if node in self.candidates and node not in self._done:
            self._done[node] = None
            # It may need the outer row after all, or fail where it would never be reached.
            with suppress(Refused, Unsupported):
                self._done[node] = self._computed(node)
        return self._done.get(node)

    def _computed(self, node: SyntaxNode) -> Pieces | None:
        if node.kind == "InExpression":
            return self._in(node)
        if correlation := _correlation(node):
            return (self._exists if node.modifier == "EXISTS" else self._scalar)(node, correlation)
        result = self._run(in_context(node, ["SELECT ", node]))
        return [literal(result.rows[0][0], result.columns[0])]

    def _in(self, test: SyntaxNode) -> Pieces | None:
        members = self._run(in_context(test, fill(_MEMBERS, query=test.query)))
        if not are_equal_as_json(members.columns[:1]):
            return None
        found = fill(
            _IN,
            value=test.lhs,
            type=type_sql(members.columns[0]),
            is_member=_is_member(test.lhs, members),
            for_null="NULL" if members.rows else "FALSE",
            for_others="NULL" if any(member == "null" for _, member in members.rows) else "FALSE",
        )
        return ["(NOT " if test.is_not else "(", *found, ")"]

    def _exists(self, subquery: SyntaxNode, correlation: _Correlation) -> Pieces | None:
        keys = fill("SELECT {key} {rows}", key=_key(correlation.inner), rows=_matchable(subquery, correlation))
        members = self._run(in_context(subquery, fill(_MEMBERS, query=keys)))
        if not are_equal_as_json(members.columns[0].fields):
            return None
        return _is_member(_key(correlation.outer), members)

    def _scalar(self, subquery: SyntaxNode, correlation: _Correlation) -> Pieces | None:
        value, rows = subquery.query.query_expr.select_list.children[0].expression, _matchable(subquery, correlation)
        # Only an aggregate gives a row from none, and that is its answer to a key with no match.
        unmatched = self._run(
            in_context(subquery, fill("SELECT {value} {rows} AND FALSE", value=value, rows=rows))
        ).rows
        query = fill(
            "SELECT {key} AS _key, {value} AS _value {rows} {grouping}",
            key=_key(correlation.inner),
            value=value,
            rows=rows,
            grouping="GROUP BY _key" if unmatched else "",
        )
        found = self._run(in_context(subquery, fill(_VALUES, query=query)))
        key, _, result = found.columns
        values = {text: as_text(value, result) for _, text, value in found.rows}
        # A key with several rows is an error, but only if an outer row has it.
        if len(values) < len(found.rows) or not are_equal_as_json(key.fields):
            return None
        return fill(
            "CAST(JSON_VALUE(COALESCE({entry}, {otherwise})) AS {type})",
            entry=fill(_ENTRY, entries=json_literal(values), type=type_sql(key), key=_key(correlation.outer)),
            otherwise=json_literal(as_text(unmatched[0][0] if unmatched else None, result)),
            type=type_sql(result),
        )


def _matchable(subquery: SyntaxNode, correlation: _Correlation) -> Pieces:
    """FROM and WHERE for the rows that some outer row could match."""
    present = [fill("({key}) IS NOT NULL", key=key) for key in correlation.inner]
    filters = [fill("({condition})", condition=condition) for condition in correlation.filters]
    # An outer table's name may be hidden by a column within. Then it is ambiguous here, and the query fails.
    outer_names = sorted({path.names[0].text.lower() for path in correlation.outer})
    return fill(
        "{tables}, (SELECT {names}) WHERE {where}",
        tables=subquery.query.query_expr.from_clause,
        names=", ".join(f"TRUE AS {name}" for name in outer_names),
        where=joined(" AND ", [*filters, *present, *outer_names]),
    )


def _key(parts: Sequence[SyntaxNode]) -> Pieces:
    """A struct, also of one part."""
    return ["(", *joined(", ", parts), ", TRUE)"]


def _is_member(value: SyntaxNode | Pieces, members: CatalogTable) -> Pieces:
    entries = json_literal({member: 1 for _, member in members.rows})
    return ["(", *fill(_ENTRY, entries=entries, type=type_sql(members.columns[0]), key=value), " IS NOT NULL)"]


def _is_candidate(node: SyntaxNode, variables: Collection[str]) -> bool:
    """A column of the outer query could hide a variable, so a subquery that may name one stays in its place."""
    if any(path.names[0].dotted.lower() in variables for path in node.query.walk("PathExpression")):
        return False
    reads_table = any(source.path_expr for source in node.query.walk("TablePathExpression"))
    if not reads_table or not has_plain_context(node):
        return False
    correlation = _correlation(node)
    return _outer_paths(node.query) <= set(correlation.outer if correlation else ())


def _outer_paths(query: SyntaxNode) -> set[SyntaxNode]:
    own = {name for clause in query.walk("FromClause") for name in aliases(clause)}
    qualified = (path for path in query.walk("PathExpression") if len(path.names) > 1)
    return {path for path in qualified if path.names[0].dotted.lower() not in own and starts_with_alias(path)}


def _correlation(subquery: SyntaxNode) -> _Correlation | None:
    if subquery.kind != "ExpressionSubquery" or not _is_plain_filter(subquery):
        return None
    outer, correlation = _outer_paths(subquery.query), _Correlation([], [], [])
    for condition in _conjuncts(subquery.query.query_expr.where_clause.expression):
        if condition.op == "EQ" and (condition.lhs in outer) != (condition.rhs in outer):
            inner_side, outer_side = sorted((condition.lhs, condition.rhs), key=lambda side: side in outer)
            correlation.inner.append(inner_side)
            correlation.outer.append(outer_side)
        else:
            correlation.filters.append(condition)
    return correlation if correlation.outer else None


def _is_plain_filter(subquery: SyntaxNode) -> bool:
    """Whether its WHERE alone decides which rows count."""
    select = subquery.query.query_expr
    clauses = {clause.kind for clause in select.children}
    if len(subquery.query.children) != 1 or clauses != {"SelectList", "FromClause", "WhereClause"}:
        return False
    if subquery.modifier == "EXISTS":
        # Any call may be an aggregate, which always gives a row.
        return not any(select.select_list.walk("FunctionCall"))
    is_scalar = subquery.modifier in (None, "NONE") and len(select.select_list.children) == 1
    return is_scalar and not select.distinct and not any(select.select_list.walk("AnalyticFunctionCall"))


def _conjuncts(condition: SyntaxNode) -> Iterator[SyntaxNode]:
    if condition.kind != "AndExpr":
        yield condition
        return
    for part in condition.children:
        yield from _conjuncts(part)
