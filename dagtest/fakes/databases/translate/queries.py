"""Whole queries: set operations, VALUES and WITH."""

from collections.abc import Sequence
from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.translate.coercion import as_shown, cast, typed, unify
from dagtest.fakes.databases.translate.ordering import at_position, limit_and_offset, order_by
from dagtest.fakes.databases.translate.scope import Entry, QueryScope, allow_only, translate, translate_all, unsupported
from dagtest.fakes.databases.translate.select import TAIL, Select
from dagtest.fakes.databases.translate.strictness import check_equality, check_recursion
from dagtest.fakes.databases.translate.terms import Relation, StatementContext, Term, column, select_list
from dagtest.fakes.databases.values.convert import store
from dagtest.fakes.databases.values.types import SqlType


def query(node: exp.Expr, outer: QueryScope) -> Relation:
    nested = outer.entries or outer.parent or outer.common_tables or outer.subquery_aliases
    return query_in(node, outer.child() if nested else QueryScope(outer.context))


def query_in(node: exp.Expr, scope: QueryScope) -> Relation:
    """For a caller that asks the query's own scope what it came to hold."""
    with scope.context.own_aliases():
        prefix = common_tables(node.args.get("with_"), scope)
        relation = _body(node, scope)
    return replace(relation, sql=f"{prefix}SELECT * FROM ({relation.sql})") if prefix else relation


def _body(node: exp.Expr, scope: QueryScope) -> Relation:
    match node:
        case exp.Select():
            return Select(node, scope, query).relation()
        case exp.SetOperation():
            return _sorted(_set_operation(node, scope), node, scope)
        case exp.Values():
            return _sorted(_values(node, scope), node, scope)
        case exp.Subquery() | exp.Paren():
            allow_only(node, "this", "alias", *TAIL)
            return _sorted(query(node.this, scope), node, scope)
    raise unsupported(node, scope)


def common_tables(with_: exp.Expr | None, scope: QueryScope) -> str:
    """Bring a WITH clause into scope, and give the SQL that goes before the query."""
    if with_ is None:
        return ""
    allow_only(with_, "expressions", "recursive")
    recursive = bool(with_.args.get("recursive"))
    definitions = ", ".join(_common_table(cte, recursive, scope) for cte in with_.expressions)
    return f"WITH RECURSIVE {definitions} " if recursive else f"WITH {definitions} "


def _common_table(cte: exp.Expr, recursive: bool, scope: QueryScope) -> str:
    name, alias, body = scope.name(cte.args["alias"].this), scope.context.alias(), cte.this.unnest()
    given = [scope.name(part) for part in cte.args["alias"].columns]
    if name in scope.common_tables:
        raise Fault.DUPLICATE_ALIAS(name)
    recurs = recursive and isinstance(body, exp.Union) and bool(_references(body, cte.alias))
    if recurs and len(_references(body.expression, cte.alias)) > 1:
        raise Fault.BAD_RECURSION(f"can name {name} only once")
    relation = _anchor(body, scope) if recurs else query(cte.this, scope)
    scope.common_tables[name] = Relation(f"SELECT * FROM {alias}", given + relation.names[len(given) :], relation.terms)
    return f"{alias} AS ({_recursion(relation, body, scope) if recurs else relation.sql})"


def _references(node: exp.Expr, name: str) -> list[exp.Table]:
    return [table for table in node.find_all(exp.Table) if table.name == name and not table.db]


def _anchor(union: exp.Expr, scope: QueryScope) -> Relation:
    """The first branch decides the types. In MySQL that includes the length of a text literal."""
    allow_only(union, "this", "expression", "distinct")
    first = query(union.this, scope)
    terms = [typed(term, scope.context) for term in first.columns("r")]
    if scope.context.mysql and isinstance(union.this, exp.Select) and not union.this.is_star:
        for at, item in enumerate(union.this.expressions):
            if item.unalias().is_string:
                terms[at] = terms[at].retyped(SqlType("text", "varchar", len(item.unalias().name)))
    return _converted(first, terms)


def _recursion(anchor: Relation, union: exp.Expr, scope: QueryScope) -> str:
    context, inner = scope.context, scope.child()
    step = query_in(union.expression, inner)
    if inner.aggregated:
        raise Fault.BAD_RECURSION("cannot have an aggregate function")
    if len(step.terms) != len(anchor.terms):
        raise Fault.SET_WIDTH()
    for first, later in zip(anchor.types, step.types, strict=True):
        check_recursion(first, later, context)
    terms = [
        context.call(store, [term], type_, MYSQL, term.type, type_)
        if context.mysql and type_.kind == "text"
        else cast(term, type_.unbounded(), context)
        for term, type_ in zip(step.columns("r"), anchor.types, strict=True)
    ]
    return f"{anchor.sql} {_operator(union)} {_converted(step, terms).sql}"


def _operator(node: exp.Expr) -> str:
    return node.key.upper() if node.args["distinct"] else f"{node.key.upper()} ALL"


def _converted(relation: Relation, terms: list[Term]) -> Relation:
    """`terms` are computed from the columns of `relation` under the alias r."""
    sql = f"SELECT {select_list(terms)} FROM ({relation.sql}) r"
    return Relation(sql, relation.names, [Term(term.sql, term.type) for term in terms])


def _aligned(rows: Sequence[Sequence[Term]], what: str, context: StatementContext) -> list[list[Term]]:
    if len({len(row) for row in rows}) > 1:
        raise Fault.SET_WIDTH()
    columns = [unify([as_shown(term, context) for term in terms], what, context) for terms in zip(*rows, strict=True)]
    return [list(row) for row in zip(*columns, strict=True)]


def _set_operation(node: exp.SetOperation, scope: QueryScope) -> Relation:
    allow_only(node, "this", "expression", "distinct", *TAIL)
    first, branches = node.this, [node.expression]
    # A long chain of one operator is taken as a whole, to keep the nesting flat.
    while isinstance(first, exp.SetOperation) and _operator(first) == _operator(node) and not first.args.get("limit"):
        branches.append(first.expression)
        first = first.this
    cut_short = isinstance(first, exp.Select) and (first.args.get("order") or first.args.get("limit"))
    if cut_short and scope.context.flavour is not REDSHIFT:
        raise Fault.SYNTAX(f"a SELECT with ORDER BY or LIMIT needs parentheses before {node.key.upper()}")
    sides = [query(branch, scope) for branch in (first, *reversed(branches))]
    columns = [side.columns("r") for side in sides]
    if scope.context.flavour is POSTGRES:
        # Postgres settles the types pair by pair, so two nulls are text before it sees a third branch.
        columns[:2] = _aligned(columns[:2], node.key.upper(), scope.context)
    rows = _aligned(columns, node.key.upper(), scope.context)
    if _operator(node) != "UNION ALL":
        check_equality(rows[0], scope.context)
    sides = list(map(_converted, sides, rows))
    if not (scope.context.mysql and node.args["distinct"]):
        return replace(sides[0], sql=f" {_operator(node)} ".join(f"({side.sql})" for side in sides))
    # Up to 1.4, DuckDB applies a collation to GROUP BY, but not to these operators.
    marked = " UNION ALL ".join(f"SELECT *, {at} AS side FROM ({side.sql})" for at, side in enumerate(sides))
    kept = {"union": "TRUE", "except": "max(side) = 0", "intersect": f"count(DISTINCT side) = {len(sides)}"}[node.key]
    keys = ", ".join(f"c{at}" for at in range(len(rows[0])))
    return replace(sides[0], sql=f"SELECT {keys} FROM ({marked}) GROUP BY {keys} HAVING {kept}")


def _values(node: exp.Values, scope: QueryScope) -> Relation:
    if scope.context.flavour is not POSTGRES:
        raise UnsupportedError("VALUES as a table")
    rows = _aligned([translate_all(row.expressions, scope) for row in node.expressions], "VALUES", scope.context)
    listed = ", ".join(f"({', '.join(term.sql for term in row)})" for row in rows)
    width = range(len(rows[0]))
    sql = f"SELECT * FROM (VALUES {listed}) v({', '.join(f'c{at}' for at in width)})"
    return Relation(sql, [f"column{at + 1}" for at in width], [Term("", term.type) for term in rows[0]])


def _sorted(relation: Relation, node: exp.Expr, scope: QueryScope) -> Relation:
    """The ORDER BY and LIMIT of anything but a plain SELECT see only its result."""
    if not any(node.args.get(part) for part in ("order", "limit", "offset")):
        return relation
    result, terms = scope.child(), [column(f"r.c{at}", type_) for at, type_ in enumerate(relation.types)]
    result.entries = [
        Entry(name, term, None, scope.context.mysql) for name, term in zip(relation.names, terms, strict=True)
    ]
    order = order_by(node.args.get("order"), result, lambda key: at_position(key, terms) or translate(key, result))
    return Relation(
        f"SELECT * FROM ({relation.sql}) r{order}{limit_and_offset(node, scope)}", relation.names, relation.terms
    )
