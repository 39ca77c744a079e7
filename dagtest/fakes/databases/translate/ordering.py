"""ORDER BY and LIMIT."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.comparing import position_in_enum, sortable
from dagtest.fakes.databases.translate.scope import QueryScope, allow_only, translate
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t

T = TypeVar("T")

_DUCKDB_LARGEST_LIMIT = 2**61


def order_by(order: exp.Expr | None, scope: QueryScope, key: Callable[[exp.Expr], Term] | None = None) -> str:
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


def at_position(key: exp.Expr, items: Sequence[T]) -> T | None:
    """The item that `ORDER BY 2` means; None if the key is not a position."""
    if not (isinstance(key, exp.Literal) and key.is_int):
        return None
    if not 0 < int(key.name) <= len(items):
        raise Fault.BAD_POSITION(key.name)
    return items[int(key.name) - 1]


def limit_and_offset(node: exp.Expr, scope: QueryScope) -> str:
    sql, limit, offset = "", node.args.get("limit"), node.args.get("offset")
    if scope.context.mysql and (isinstance(limit, exp.Fetch) or (offset and not limit)):
        raise Fault.SYNTAX("MySQL has only LIMIT count OFFSET start")
    if limit:
        options = limit.args.get("limit_options")
        if options and (options.args.get("percent") or options.args.get("with_ties")):
            raise UnsupportedError("FETCH with PERCENT or WITH TIES")
        count = limit.expression or limit.args.get("count") or exp.Literal.number(1)
        if count.name.upper() != "ALL":
            sql += f" LIMIT {row_count(count, scope)}"
    if offset:
        sql += f" OFFSET {row_count(offset.expression, scope)}"
    return sql


def row_count(node: exp.Expr, scope: QueryScope) -> str:
    context = scope.context
    if context.mysql and not (isinstance(node, exp.Literal) and node.is_int):
        raise Fault.SYNTAX("LIMIT and OFFSET take a whole number")
    count = (
        int(node.name)
        if context.mysql
        else context.value(cast(translate(node, QueryScope(context)), t.BIGINT, context))
    )
    if count is not None and count < 0:
        raise Fault.BAD_ARGUMENT("LIMIT and OFFSET must not be negative")
    return "NULL" if count is None else str(min(count, _DUCKDB_LARGEST_LIMIT))
