"""ORDER BY and LIMIT."""

from collections.abc import Callable

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.translate.coercion import cast, position_in_enum, sortable
from dagtest.fakes.databases.translate.scope import Scope, allow_only, translate
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t


def order_by(order: exp.Expr | None, scope: Scope, key: Callable[[exp.Expr], Term] | None = None) -> str:
    if order is None:
        return ""
    items = []
    for item in order.expressions:
        allow_only(item, "this", "desc", "nulls_first")
        term = key(item.this) if key else translate(item.this, scope)
        term = position_in_enum(term) if term.type.labels else sortable(term, scope.context)
        direction = "DESC" if item.args.get("desc") else "ASC"
        items.append(f"{term.sql} {direction} NULLS {'FIRST' if item.args.get('nulls_first') else 'LAST'}")
    return f" ORDER BY {', '.join(items)}"


def limit_and_offset(node: exp.Expr, scope: Scope) -> str:
    sql = ""
    if limit := node.args.get("limit"):
        options = limit.args.get("limit_options")
        if options and (options.args.get("percent") or options.args.get("with_ties")):
            raise UnsupportedError("FETCH with PERCENT or WITH TIES")
        count = limit.args.get("count") or exp.Literal.number(1) if isinstance(limit, exp.Fetch) else limit.expression
        if count.name.upper() != "ALL":
            sql += f" LIMIT {row_count(count, scope)}"
    if offset := node.args.get("offset"):
        sql += f" OFFSET {row_count(offset.expression, scope)}"
    return sql


def row_count(node: exp.Expr, scope: Scope) -> str:
    context = scope.context
    if context.mysql and not (isinstance(node, exp.Literal) and node.is_int):
        raise Fault.SYNTAX("LIMIT and OFFSET take a whole number")
    count = int(node.name) if context.mysql else context.value(cast(translate(node, Scope(context)), t.BIGINT, context))
    if count is not None and count < 0:
        raise Fault.BAD_ARGUMENT("LIMIT and OFFSET must not be negative")
    return "NULL" if count is None else str(min(count, 2**61))
