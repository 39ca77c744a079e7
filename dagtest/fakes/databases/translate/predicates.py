"""Comparisons and logic."""

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError, only_in_postgres
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.storage.physical import quoted
from dagtest.fakes.databases.translate.coercion import as_condition, cast, converts_implicitly, typed, with_padding
from dagtest.fakes.databases.translate.comparing import comparable, compare, equality_key
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope, translate, translate_all, translates, unsupported
from dagtest.fakes.databases.translate.terms import StatementContext, Term, column, truth
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import DUCKDB_FOLDING

_OPERATORS = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}


def condition(node: exp.Expr | None, scope: QueryScope) -> str:
    return as_condition(translate(node or exp.true(), scope), scope.context).sql


@translates(exp.And, exp.Or)
def connective(node: exp.Connector, scope: QueryScope) -> Term:
    return truth(f" {node.key} ".join(condition(operand, scope) for operand in node.flatten()))


@translates(exp.Not)
def negation(node: exp.Not, scope: QueryScope) -> Term:
    return truth(f"NOT {condition(node.this, scope)}")


@translates(exp.Is, parts="this expression negate")
def is_test(node: exp.Is, scope: QueryScope) -> Term:
    verb = "IS NOT" if node.args.get("negate") else "IS"
    if isinstance(node.expression, exp.Null):
        return truth(f"{translate(node.this, scope).sql} {verb} NULL")
    if not isinstance(node.expression, exp.Boolean):
        raise unsupported(node, scope)
    return truth(f"{condition(node.this, scope)} {verb} {node.expression.this}")


def _row(node: exp.Expr, scope: QueryScope) -> list[Term]:
    is_row = isinstance(node, exp.Tuple) or (isinstance(node, exp.Anonymous) and node.name.upper() == "ROW")
    return translate_all(node.expressions if is_row else [node], scope)


@translates(*_OPERATORS)
def comparison(node: exp.Binary, scope: QueryScope) -> Term:
    operator, left = _OPERATORS[type(node)], _row(node.this, scope)
    if isinstance(node.expression, exp.Any | exp.All):
        return _quantified(left, operator, node.expression.this, isinstance(node.expression, exp.All), scope)
    if isinstance(node.expression, exp.Anonymous) and node.expression.name.upper() in ("ALL", "SOME"):
        return _quantified(left, operator, node.expression.expressions[0], node.expression.name.upper() == "ALL", scope)
    return truth(compare(left, operator, _row(node.expression, scope), scope.context))


@translates(exp.NullSafeEQ, exp.NullSafeNEQ)
def null_safe_comparison(node: exp.Binary, scope: QueryScope) -> Term:
    if scope.context.mysql and isinstance(node, exp.NullSafeNEQ):
        raise Fault.SYNTAX("MySQL has no IS DISTINCT FROM; write NOT (a <=> b)")
    sides = zip(_row(node.this, scope), _row(node.expression, scope), strict=True)
    pairs = (comparable(pair, "=", scope.context) for pair in sides)
    same = " AND ".join(f"({one.sql} IS NOT DISTINCT FROM {other.sql})" for one, other in pairs)
    return truth(same if isinstance(node, exp.NullSafeEQ) else f"NOT ({same})")


@translates(exp.Between, parts="this low high")
def between(node: exp.Between, scope: QueryScope) -> Term:
    value, low, high = (_row(node.args[part], scope) for part in ("this", "low", "high"))
    return truth(f"{compare(value, '>=', low, scope.context)} AND {compare(value, '<=', high, scope.context)}")


@translates(exp.In, parts="this expressions query")
def membership(node: exp.In, scope: QueryScope) -> Term:
    left = _row(node.this, scope)
    listed = next((item for item in node.expressions if isinstance(item, exp.Values)), None)
    if subquery := node.args.get("query") or listed:
        return _quantified(left, "=", subquery, False, scope)
    rows = [_row(item, scope) for item in node.expressions]
    if all(len(row) == 1 for row in (left, *rows)) and len({row[0].kind for row in rows}) == 1:
        value, *items = comparable([*left, *(term for row in rows for term in row)], "=", scope.context)
        return truth(f"{value.sql} IN ({', '.join(item.sql for item in items)})")
    return truth(" OR ".join(compare(left, "=", row, scope.context) for row in rows))


def _quantified(left: list[Term], operator: str, source: exp.Expr, every: bool, scope: QueryScope) -> Term:
    context, alias = scope.context, "q"
    if isinstance(source.unnest(), exp.Query | exp.Values):
        if context.mysql and source.unnest().args.get("limit"):
            raise Fault.LIMIT_IN_SUBQUERY()
        relation = query(source, scope)
        rows, right = f"({relation.sql}) {alias}", [typed(term, context) for term in relation.columns(alias)]
        return truth(_over_rows(left, operator, right, rows, every, context))
    items = translate(source, scope)
    if items.kind in t.UNTYPED:
        items = cast(items, t.array(typed(left[0], context).type.unbounded()), context)
    if items.kind != "array" or context.flavour is REDSHIFT:
        raise unsupported(source, scope)
    if operator == "=" and not every and [term.kind for term in left] == [items.type.item.kind] == ["int"]:
        # DuckDB 1.1 takes no subquery in an outer join's condition, which is where SQLAlchemy's reflection asks this.
        value, listed = left[0].sql, items.sql
        lacks = f"len({listed}) = 0 OR ({value} IS NOT NULL AND list_count({listed}) = len({listed}))"
        return truth(f"CASE WHEN list_contains({listed}, {value}) THEN true WHEN {lacks} THEN false END")
    rows, right = f"(SELECT unnest({items.sql}) AS c0) {alias}", [column(f"{alias}.c0", items.type.item)]
    return truth(
        f"CASE WHEN {items.sql} IS NOT NULL THEN {_over_rows(left, operator, right, rows, every, context)} END"
    )


def _over_rows(
    left: list[Term], operator: str, right: list[Term], rows: str, every: bool, context: StatementContext
) -> str:
    if len(left) == len(right) == 1:
        terms = comparable([*left, *right], operator, context)
        value, item = (equality_key(term, context) if operator in ("=", "<>") else term for term in terms)
        return f"{value.sql} {operator} {'ALL' if every else 'ANY'} (SELECT {item.sql} FROM {rows})"
    test = compare(left, operator, right, context)
    test = f"NOT {test}" if every else test
    found, unknown = (f"EXISTS (SELECT 1 FROM {rows} WHERE {part})" for part in (test, f"({test}) IS NULL"))
    return f"CASE WHEN {found} THEN {not every} WHEN {unknown} THEN NULL ELSE {every} END"


@translates(exp.Exists)
def exists(node: exp.Exists, scope: QueryScope) -> Term:
    if isinstance(node.this, exp.Select) and not node.this.expressions and scope.context.flavour is POSTGRES:
        node.this.append("expressions", exp.Null())
    return truth(f"EXISTS ({query(node.this, scope).sql})")


@translates(exp.Subquery, exp.Select, parts=None)
def scalar_subquery(node: exp.Expr, scope: QueryScope) -> Term:
    relation = query(node, scope)
    if len(relation.terms) != 1:
        if isinstance(node.parent, exp.Predicate):
            raise UnsupportedError("comparing a row with a subquery")
        raise Fault.SUBQUERY_WIDTH(1)
    return column(f"({relation.sql})", typed(relation.terms[0], scope.context).type)


@translates(exp.Like, exp.ILike, exp.Escape, parts="this expression negate")
def like(node: exp.Expr, scope: QueryScope) -> Term:
    context, escape = scope.context, "\\"
    if isinstance(node, exp.Escape):
        escape, node = node.expression.name, node.this
    if not isinstance(node, exp.Like | exp.ILike):
        raise unsupported(node, scope)
    patterns = [node.expression]
    if isinstance(node.expression, exp.Any) and isinstance(listed := node.expression.this.unnest(), exp.Array):
        patterns = listed.expressions
    terms = translate_all([node.this, *patterns], scope)
    if not all(converts_implicitly(term.type, t.TEXT, context) for term in terms):
        raise only_in_postgres(context.flavour, Fault.NO_OPERATOR(f"{terms[0].type.name} ~~ {terms[1].type.name}"))
    terms[0] = with_padding(terms[0], context)
    exact = any(term.type.binary or term.kind in ("bytes", "json") for term in terms)
    fold = "lower({})" if isinstance(node, exp.ILike) else "{}"
    if context.mysql and not exact:
        fold = DUCKDB_FOLDING
    value, *texts = (f'({fold.format(cast(term, t.TEXT, context).sql)} COLLATE "binary")' for term in terms)
    negate = "NOT " if node.args.get("negate") else ""
    return truth(" OR ".join(f"{negate}like_escape({value}, {text}, {quoted(escape)})" for text in texts))
