"""Queries that GoogleSQL can analyse and BigQuery cannot plan. Each function gives BigQuery's refusal, if any."""

from dagtest.sql.googlesql.names import aliases, references, self_references, starts_with_alias
from dagtest.sql.googlesql.syntax import SyntaxNode

_NOT_TOP_LEVEL = (
    *("TableSubquery", "AliasedQuery"),
    *("CreateFunctionStatement", "CreateTableFunctionStatement", "CreateMaterializedViewStatement"),
)
_COMMON_AGGREGATES = ("sum", "avg", "min", "max", "count", "countif", "any_value", "array_agg", "string_agg")


def full_join(join: SyntaxNode) -> str | None:
    """A constant condition is allowed. IS NOT DISTINCT FROM does not count as an equality."""
    if join.join_type != "FULL" or not join.on_clause or not any(join.on_clause.walk("PathExpression")):
        return None
    if not any(references(join)):
        # The limit is in how tables are read. Arrays and constants are joined in memory.
        return None
    tests = list(join.on_clause.walk("BinaryExpression", "BetweenExpression"))
    if not tests or any(test.op == "EQ" for test in tests):
        return None
    return (
        "FULL OUTER JOIN cannot be used without a condition that is an equality of fields from both sides of the join."
    )


def correlated_subquery(subquery: SyntaxNode) -> str | None:
    """`(SELECT ... FROM d.t WHERE t.key = outer.key ORDER BY ... LIMIT 1)`. Other forms depend on the query plan."""
    query = subquery.query
    where, tables = query.query_expr.where_clause, query.query_expr.from_clause
    if subquery.modifier == "EXISTS" or not (where and tables and query.order_by and query.limit_offset):
        return None
    if not any(references(tables)) or any(where.walk("Query")):
        return None
    qualified = (path for path in where.walk("PathExpression") if len(path.names) > 1)
    if not any(path.names[0].dotted.lower() not in aliases(tables) and starts_with_alias(path) for path in qualified):
        return None
    return (
        "Correlated subqueries that reference other tables are not supported unless they can be de-correlated, "
        "such as by transforming them into an efficient JOIN."
    )


def recursion(clause: SyntaxNode) -> str | None:
    if not clause.recursive or all(outer.kind not in _NOT_TOP_LEVEL for outer in clause.ancestors()):
        return None
    return (
        "WITH RECURSIVE is only allowed at the top level of the SELECT, CREATE TABLE AS SELECT, CREATE VIEW, "
        "INSERT, EXPORT DATA statements."
    )


def recursive_union(entry: SyntaxNode) -> str | None:
    operations = entry.query.query_expr.items("metadata")
    if all(operation.all_or_distinct.value == "ALL" for operation in operations) or not self_references(entry):
        return None
    return "A recursive query must use UNION ALL"


def set_operation(operation: SyntaxNode) -> str | None:
    word, keeps_duplicates = operation.op_type.value, operation.all_or_distinct.value == "ALL"
    return f"{word} ALL is not supported" if keeps_duplicates and word != "UNION" else None


def function_call(call: SyntaxNode) -> str | None:
    name = call.function.dotted.lower()
    is_windowed = bool(call.parent and call.parent.kind == "AnalyticFunctionCall" and call.parent.function is call)
    if name == "collate" and call.children[-1].string_value == "binary":
        return "Collation 'binary' in collate function is not supported."
    if name.startswith("safe.") and (is_windowed or name.removeprefix("safe.") in _COMMON_AGGREGATES):
        return f"SAFE with function {name.removeprefix('safe.')} is not supported."
    if name in ("percentile_cont", "percentile_disc") and not is_windowed:
        is_private = any(outer.select_with for outer in call.ancestors())
        return None if is_private else f"{name} aggregate function is not supported."
    if is_windowed and name in ("array_agg", "string_agg") and call.distinct:
        return f"Analytic function {name} does not support DISTINCT."
    if is_windowed and name == "array_agg" and call.null_handling_modifier in ("IGNORE_NULLS", "RESPECT_NULLS"):
        return "Analytic function array_agg does not support IGNORE NULLS or RESPECT NULLS."
    return None
