"""The names that the servers give to result columns."""

from dagtest_sqlglot import exp

from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.parsing import refuse_reserved
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values.oids import internal_type_name

_KEYWORDS: dict[type[exp.Expr], str] = {
    exp.CurrentDate: "current_date", exp.CurrentTimestamp: "current_timestamp", exp.Localtimestamp: "localtimestamp",
    exp.CurrentUser: "current_user", exp.CurrentSchema: "current_schema", exp.Exists: "exists", exp.Array: "array",
    exp.Extract: "extract", exp.Substring: "substring", exp.StrPosition: "position", exp.AtTimeZone: "timezone",
}  # fmt: skip
_REDSHIFT_CALLS = {
    "dateadd": "date_add", "datediff": "date_diff", "date_part": "pgdate_part", "extract": "date_part",
    "nvl": "coalesce", "decode": "case",
}  # fmt: skip
_MYSQL_LONGEST_NAME = 255


def output_name(node: exp.Expr, term: Term, scope: QueryScope) -> str:
    if isinstance(node, exp.Alias):
        if not node.args["alias"].quoted:
            refuse_reserved(node.alias, scope.context.flavour)
        return scope.name(node.args["alias"])
    if scope.context.mysql:
        return _mysql_name(node)[:_MYSQL_LONGEST_NAME]
    name = _postgres_name(node, scope) or _fallback(node.unnest(), term, scope)
    is_call = node.find(exp.Anonymous, exp.Extract) is not None
    return _REDSHIFT_CALLS.get(name, name) if scope.context.flavour is REDSHIFT and is_call else name


def _mysql_name(node: exp.Expr) -> str:
    """A column or a literal gives its own name, and anything else the text that it was written as."""
    match node if isinstance(node, exp.Subquery) else node.unnest():
        case exp.Column() | exp.Literal() | exp.National() as named:
            return named.name
        case exp.Concat(expressions=[first, *_]) | exp.Introducer(expression=exp.Literal() as first):
            return first.name
        case exp.Null():
            return "NULL"
    return str(node.meta.get("text") or node.sql("mysql"))


def _fallback(node: exp.Expr, term: Term, scope: QueryScope) -> str:
    if isinstance(node, exp.Cast | exp.Interval):
        return internal_type_name(term.type.item)
    if isinstance(node, exp.Boolean) and scope.context.flavour is REDSHIFT:
        return "bool"
    return "case" if isinstance(node, exp.Case) else "?column?"


def _postgres_name(node: exp.Expr | None, scope: QueryScope) -> str | None:
    match node:
        case exp.Alias():
            return scope.name(node.args["alias"])
        case exp.Column() if not node.is_star:
            return scope.name(node.this)
        case exp.Anonymous() if node.name.isidentifier():
            return node.name.lower()
        case exp.Trim():
            return {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.text("position"), "btrim")
        case exp.Dot():
            return _postgres_name(node.expression, scope)
        case exp.Case():
            return _postgres_name(node.args.get("default"), scope)
        case exp.Select():
            return _postgres_name(node.expressions[0], scope)
        case exp.Cast() | exp.Paren() | exp.Subquery() | exp.Window() | exp.Filter() | exp.WithinGroup():
            return _postgres_name(node.this, scope)
        case exp.Bracket() | exp.Collate() | exp.IgnoreNulls():
            return _postgres_name(node.this, scope)
    return _KEYWORDS.get(type(node)) if node else None
