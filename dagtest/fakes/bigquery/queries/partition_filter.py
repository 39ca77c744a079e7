"""Tables that require a partition filter."""

from collections.abc import Iterator, Sequence

from dagtest.fakes.bigquery.errors import invalid_query
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.sql.googlesql import SyntaxNode


def check_partition_filter(table: WarehouseTable, statements: Sequence[SyntaxNode]) -> None:
    """BigQuery's planner moves filters through subqueries and views, so one anywhere in `statements` counts."""
    columns = table.required_filter_columns
    if not columns or any(map(_reads_nothing, statements)):
        return
    names = {name.lower() for name in columns}
    for statement in reversed(statements):
        for output in reversed(list(statement.walk("SelectColumn"))):
            if output.alias and _mentions(output.expression, names):
                names.add(output.alias.dotted.lower())
    if not any(_prunes(condition, names) for statement in statements for condition in _conditions(statement)):
        listed = ", ".join(f"'{name}'" for name in columns)
        raise invalid_query(
            f"Cannot query over table '{table.name}' without a filter over column(s) {listed} "
            "that can be used for partition elimination"
        )


def _reads_nothing(statement: SyntaxNode) -> bool:
    """LIMIT 0 and WHERE FALSE, with which tools ask for a query's columns."""
    counts = (limit.children[0].text.split()[-1] for limit in statement.walk("LimitOffset"))
    filters = (clause.expression.text.upper() for clause in statement.walk("WhereClause"))
    return "0" in counts or "FALSE" in filters


def _conditions(statement: SyntaxNode) -> Iterator[SyntaxNode]:
    for node in statement.walk():
        if node.kind in ("WhereClause", "OnClause", "Having"):
            yield node.expression
        elif node.kind in ("UpdateStatement", "DeleteStatement", "MergeStatement", "MergeWhenClause"):
            yield from filter(None, (node.where, node.merge_condition, node.search_condition))


def _prunes(condition: SyntaxNode, names: set[str]) -> bool:
    if condition.kind in ("AndExpr", "OrExpr"):
        combine = any if condition.kind == "AndExpr" else all
        return combine(_prunes(part, names) for part in condition.children)
    return _mentions(condition, names) and not _reads_table(condition)


def _reads_table(condition: SyntaxNode) -> bool:
    return any(source.path_expr for source in condition.walk("TablePathExpression"))


def _mentions(expression: SyntaxNode, names: set[str]) -> bool:
    return any(name.id_string.lower() in names for name in expression.walk("Identifier"))
