"""What a statement never uses. BigQuery does not compute it, so a fault in its values is no fault."""

from collections import Counter
from collections.abc import Callable
from itertools import compress

from dagtest.sql.googlesql import CatalogTable, SyntaxNode
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.names import SAFE_PREFIX
from dagtest.sql.googlesql.syntax import quote

_TAKE_EVERY_COLUMN = {
    *("Star", "StarWithModifiers", "DotStar", "DotStarWithModifiers", "FromQuery", "TableClause", "MergeStatement"),
    *("PivotClause", "UnpivotClause", "MatchRecognizeClause", "PipeJoin"),
}
_NO_LIMIT = 2**62
"""A LIMIT keeps the evaluator from moving filters into a subquery."""


class ColumnUsage:
    def __init__(self, statement: SyntaxNode, is_routine: Callable[[str], object]) -> None:
        self._source = statement.source
        self._mentions = Counter(name.id_string.lower() for name in statement.walk("Identifier"))
        calls = (call.function or call.name for call in statement.walk("FunctionCall", "TVF"))
        # The body of a routine uses names too.
        self._is_whole = not any(is_routine(SAFE_PREFIX.sub("", call.dotted)) for call in calls)
        self._by_name_only = self._is_whole and _names_every_column(statement)

    def narrow(self, table: CatalogTable) -> CatalogTable:
        """Leave out the columns that are never named, which is quicker and lets a table hold GEOGRAPHY values."""
        return _narrowed(table, [not self._ignores(column.name) for column in table.columns])

    def _ignores(self, column: str, definitions: int = 0) -> bool:
        return self._by_name_only and self._mentions[column.lower()] == definitions

    def prune(self, node: SyntaxNode) -> Pieces | None:
        """Keep the type of an unused column or WITH query, and compute nothing."""
        owner = node.parent if node.source is self._source else None
        if owner and owner.kind == "AliasedQuery" and node is owner.query:
            unused = self._is_whole and self._mentions[owner.alias.dotted.lower()] == 1
            return ["(SELECT * FROM (", node, ") LIMIT 0)"] if unused else None
        if owner and owner.kind == "SelectColumn" and owner.alias and node is owner.expression:
            unused = node.kind != "PathExpression" and self._ignores(owner.alias.dotted, 1) and _is_optional(owner)
            return ["IF(FALSE, ", node, ", NULL)"] if unused else None
        return None


def narrow_to_form(table: CatalogTable, alias: str, form: Pieces) -> CatalogTable:
    """Leave out the columns that a form, which has the table under this quoted alias and no star, does not name."""
    nodes = [piece for piece in form if isinstance(piece, SyntaxNode)]
    if any(quote(path.dotted).lower() == alias.lower() for node in nodes for path in node.walk("PathExpression")):
        return table
    names = (quote(name.id_string) for node in nodes for name in node.walk("Identifier"))
    text = "".join([*names, *(piece for piece in form if isinstance(piece, str))]).lower()
    return _narrowed(table, [quote(column.name).lower() in text for column in table.columns])


def _narrowed(table: CatalogTable, used: list[bool]) -> CatalogTable:
    if all(used):
        return table
    # A table needs a column.
    used[0] |= not any(used)
    kept = used + [True] * len(table.pseudo_columns)
    rows = [tuple(compress(row, kept)) for row in table.rows]
    return CatalogTable(list(compress(table.columns, used)), table.pseudo_columns, rows)


def _names_every_column(statement: SyntaxNode) -> bool:
    """False if columns can be used without being named: by a star, or as part of a whole row."""
    tables, values = set(), set()
    for node in statement.walk():
        if node.kind in _TAKE_EVERY_COLUMN and not (node.parent and node.parent.kind == "FunctionCall"):
            return False
        if node.kind in ("TablePathExpression", "TableSubquery") and (name := node.alias or node.path_expr):
            tables.add(name.children[-1].dotted.lower())
        elif node.kind == "PathExpression" and node.parent and node.parent.kind != "TablePathExpression":
            values.add(node.dotted.lower())
    return not tables & values


def _is_optional(column: SyntaxNode) -> bool:
    """Whether its value has no bearing on which rows its query gives, and that query only feeds another."""
    _, select, query, *outer = column.ancestors()
    if select.kind != "Select" or query.kind != "Query" or not outer or query.pipe_operator_list:
        return False
    if outer[0].kind not in ("TableSubquery", "AliasedQuery") or select.distinct or select.select_as:
        return False
    clauses = filter(None, (select.group_by, query.order_by))
    return not any(any(clause.walk("IntLiteral", "GroupByAll")) for clause in clauses)


def left_to_right(node: SyntaxNode) -> Pieces | None:
    """Let a condition guard those after it and those outside its subquery, as it does in BigQuery.

    The evaluator computes every operand of AND and OR, and merges filters. This is slower, so it is a second try.
    """
    if node.kind in ("AndExpr", "OrExpr"):
        word, decisive = ("AND", "FALSE") if node.kind == "AndExpr" else ("OR", "TRUE")
        *guards, _ = node.children
        branches = (fill(f"WHEN ({{guard}}) IS {decisive} THEN {decisive} ", guard=guard) for guard in guards)
        return ["CASE ", *joined("", branches), "ELSE (", *joined(f") {word} (", node.children), ") END"]
    is_source = node.kind == "Query" and node.parent and node.parent.kind in ("TableSubquery", "AliasedQuery")
    if is_source and node.query_expr.where_clause and not (node.limit_offset or node.pipe_operator_list):
        return ["((", node, f") LIMIT {_NO_LIMIT})"]
    return None
