"""Legacy SQL, which the API assumes unless told otherwise, as do Airflow's check operators.

Only queries that mean the same in both dialects are run: plain columns and aggregates of one table.
"""

import re
from collections.abc import Iterable

from dagtest.fakes.activity import Stage
from dagtest.fakes.bigquery.errors import invalid_query
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.sql.bigquery import legacy
from dagtest.sql.googlesql import Refused, SyntaxNode, Unsupported, parse

_BACKTICKS = re.compile(r"\b(?:FROM|JOIN)\s+(`[^`]*`)", re.IGNORECASE)
_BRACKETS = re.compile(r"(\bFROM\s+)\[([\w.:-]+)\]", re.IGNORECASE)
_SHARED_KINDS = re.compile(
    r"QueryStatement|Query|Select(List|Column)?|Star|Alias|Identifier|PathExpression|FromClause|TablePathExpression"
    r"|WhereClause|GroupBy|GroupingItem|Having|OrderBy|OrderingExpression|Limit(Offset)?|(And|Or)Expr|InExpression|InList"
    r"|(Int|Float|Boolean|Null|String)Literal(Component)?|(Unary|Binary|Between)Expression|Location|FunctionCall"
)
_SHARED_FUNCTIONS = ("COUNT", "SUM", "MIN", "MAX", "AVG")


def is_legacy(sql: str, flag: object) -> bool:
    return legacy.is_legacy(sql, by_default=str(flag).lower() != "false")


def job_is_legacy(sql: str, flag: object, stage: Stage) -> bool:
    """A job that does not say gets its project's default. While that is unknown, plain GoogleSQL runs as such."""
    if flag is None and stage.legacy_sql is None and is_legacy(sql, True) and legacy.find_googlesql(sql):
        stage.note("the job leaves useLegacySql out, and ran as GoogleSQL; set bigquery-legacy-sql to your default")
        return False
    return is_legacy(sql, stage.legacy_sql if flag is None else flag)


def from_legacy(sql: str) -> str:
    if quoted := _BACKTICKS.search(sql):
        raise invalid_query(
            f"Invalid table name: {quoted[1]} "
            "[Try using standard SQL (https://cloud.google.com/bigquery/docs/reference/standard-sql/enabling-standard-sql)]."
        )
    standard = _BRACKETS.sub(r"\1`\2`", sql)
    try:
        statements = parse(standard)
    except Refused:
        statements = ()
    if len(statements) != 1 or not all(map(_means_the_same, statements[0].walk())):
        raise Unsupported("it is sent as legacy SQL (set useLegacySql to false if it is GoogleSQL)")
    return standard


def _means_the_same(node: SyntaxNode) -> bool:
    if node.kind == "FunctionCall" and node.function.dotted.upper() not in _SHARED_FUNCTIONS:
        return False
    if node.op in ("DIVIDE", "CONCAT_OP") or (node.kind == "Select" and node.distinct):
        return False
    if node.path_expr and (len(node.path_expr.names) > 2 or re.match(r"[^`]*-", node.path_expr.text)):
        return False
    return bool(_SHARED_KINDS.fullmatch(node.kind))


def check_readable(tables: Iterable[WarehouseTable]) -> None:
    for table in tables:
        if table.view_query is not None:
            raise invalid_query("Cannot reference a standard SQL view in a legacy SQL query.")
        if table.partition_column and not table.pseudo_columns:
            raise invalid_query(f"Querying tables partitioned on a field is not supported in Legacy SQL: {table.name}.")
