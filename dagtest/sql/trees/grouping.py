"""Columns that are neither grouped nor aggregated, and aggregates in WHERE."""

from collections.abc import Collection, Iterator

from dagtest_sqlglot import exp

from dagtest.sql.advice import grouping_help
from dagtest.sql.fault import SqlMistake
from dagtest.sql.trees.parsing import start_of
from dagtest.sql.trees.scopes import Scope, is_column

_SURE_AGGREGATES = (exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max)
_OWN_RULES = (exp.Query, exp.Window, exp.Filter, exp.WithinGroup, exp.Lambda, exp.Star)
# Any function but these might be an aggregate that sqlglot does not know as one.
_SURE_SCALARS = (
    exp.Cast, exp.Coalesce, exp.Case, exp.If, exp.Round, exp.Lower, exp.Upper, exp.Concat, exp.Date, exp.Extract,
    exp.DateTrunc, exp.TimestampTrunc, exp.Connector, exp.Nullif, exp.SafeDivide, exp.Substring, exp.Trim, exp.Abs,
)  # fmt: skip


def find_misgrouped(select: exp.Select, scope: Scope, dialect: str, variables: Collection[str]) -> Iterator[SqlMistake]:
    # In a subquery, a column or an aggregate may belong to the query around it.
    if scope.is_correlated:
        return
    if (where := select.args.get("where")) and (aggregate := next(_aggregates(where), None)):
        message = f"the aggregate {aggregate.key.upper()} is not allowed in WHERE"
        yield SqlMistake("grouping", start_of(aggregate) or start_of(where), message, "move the condition to HAVING")
    # Whether MySQL minds depends on the server's sql_mode.
    if dialect == "mysql":
        return
    group = select.args.get("group")
    is_aggregating = group or any(any(_aggregates(item)) for item in select.expressions)
    if not is_aggregating or (group and group.args.get("all")):
        return
    keys = _grouped_names(select, group)
    if group and dialect == "postgres" and _may_group_by_key(scope, keys):
        return
    exempt = (
        keys
        | set(variables)
        | {item.alias.lower() for item in select.expressions if dialect in ("redshift", "snowflake")}
    )
    for item in select.expressions:
        for column in item.walk(bfs=False, prune=_hides_columns):
            if isinstance(column, exp.Column) and not column.is_star and is_column(column):
                parts = [part.name.lower() for part in column.parts]
                if not exempt & set(parts):
                    message = f"the column {column.name} is neither grouped nor aggregated"
                    yield SqlMistake("grouping", start_of(column), message, grouping_help(column.name))
                    return


def _aggregates(root: exp.Expr) -> Iterator[exp.Expr]:
    nodes = root.walk(prune=lambda node: isinstance(node, _OWN_RULES))
    return (node for node in nodes if isinstance(node, _SURE_AGGREGATES))


def _hides_columns(node: exp.Expr) -> bool:
    return isinstance(node, _OWN_RULES) or (isinstance(node, exp.Func) and not isinstance(node, _SURE_SCALARS))


def _grouped_names(select: exp.Select, group: exp.Expr | None) -> set[str]:
    """Every column that takes part in a grouping key, directly, by an alias or by a position."""
    if not group:
        return set()
    names = {column.name.lower() for column in group.find_all(exp.Column)}
    positions = {literal.name for literal in group.find_all(exp.Literal)}
    has_star = any(item.is_star for item in select.expressions)
    for position, item in enumerate(select.expressions, 1):
        if str(position) in positions or (positions and has_star) or item.alias.lower() in names:
            names = names | {column.name.lower() for column in item.find_all(exp.Column)}
    return names


def _may_group_by_key(scope: Scope, names: set[str]) -> bool:
    """Postgres lets a table's other columns through once its primary key is grouped."""
    return any(
        source.names is None or (source.known and (source.known.key is None or names & set(source.known.key)))
        for source in scope.sources
    )
