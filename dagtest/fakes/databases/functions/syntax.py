"""Calls, and the operators and special forms that are calls in disguise."""

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.functions.registry import Call, resolve
from dagtest.fakes.databases.translate.rowsets import ROWSETS, rowset_columns
from dagtest.fakes.databases.translate.scope import QueryScope, allow_only, translates, unsupported
from dagtest.fakes.databases.translate.terms import Term, column

_DISGUISES: dict[type[exp.Expr], tuple[str, tuple[str, ...]]] = {
    exp.DPipe: ("||", ("this", "expression")),
    exp.Pow: ("power", ("this", "expression")),
    exp.RegexpLike: ("~", ("this", "expression")),
    exp.RegexpILike: ("~*", ("this", "expression")),
    exp.SimilarTo: ("similar_to", ("this", "expression")),
    exp.ArrayContainsAll: ("@>", ("this", "expression")),
    exp.ArrayContainedBy: ("@>", ("expression", "this")),
    exp.ArrayOverlaps: ("&&", ("this", "expression")),
    exp.JSONBContainsTopKey: ("jsonb_exists", ("this", "expression")),
    exp.JSONBContainsAnyTopKeys: ("jsonb_exists_any", ("this", "expression")),
    exp.JSONBContainsAllTopKeys: ("jsonb_exists_all", ("this", "expression")),
    exp.Substring: ("substring", ("this", "start", "length")),
    exp.StrPosition: ("position", ("substr", "this")),
    exp.Extract: ("extract", ("this", "expression")),
    exp.AtTimeZone: ("timezone", ("zone", "this")),
    exp.GroupConcat: ("group_concat", ("this", "separator")),
    exp.CurrentDate: ("current_date", ()),
    exp.CurrentTime: ("curtime", ()),
    exp.Localtime: ("localtime", ()),
    exp.CurrentTimestamp: ("current_timestamp", ()),
    exp.Localtimestamp: ("localtimestamp", ()),
    exp.CurrentUser: ("current_user", ()),
    exp.SessionUser: ("current_user", ()),
    exp.CurrentSchema: ("current_schema", ()),
    exp.CurrentCatalog: ("current_database", ()),
}
_TRIMS = {"LEADING": "trim_leading", "TRAILING": "trim_trailing"}


@translates(
    exp.Anonymous,
    exp.Unnest,
    exp.Trim,
    exp.Dot,
    exp.Window,
    exp.Filter,
    exp.WithinGroup,
    exp.Chr,
    *_DISGUISES,
    parts=None,
)
def function_call(node: exp.Expr, scope: QueryScope) -> Term:
    call = Call("", [], scope)
    node = _without_modifiers(node, call)
    if isinstance(node, exp.Unnest) or (isinstance(node, exp.Anonymous) and node.name.lower() in ROWSETS):
        return _rows_in_select_list(node, scope)
    call.name, call.nodes = _name_and_arguments(node, scope)
    return resolve(call)


def _without_modifiers(node: exp.Expr, call: Call) -> exp.Expr:
    """Move OVER, FILTER and the like from around a node into the call."""
    match node:
        case exp.Window():
            call.window = node
        case exp.Filter():
            call.filter = node.expression.this
        case exp.WithinGroup():
            call.within_group = node.expression
        case exp.IgnoreNulls() | exp.RespectNulls():
            call.ignore_nulls = isinstance(node, exp.IgnoreNulls)
        case exp.Dot() if node.this.name == "pg_catalog":
            return node.expression
        case _:
            return node
    return _without_modifiers(node.this, call)


def _name_and_arguments(node: exp.Expr, scope: QueryScope) -> tuple[str, list[exp.Expr]]:
    match node:
        case exp.Anonymous():
            return node.name.lower(), list(node.expressions)
        case exp.Chr() if not node.args.get("charset"):
            return "char", list(node.expressions)
        case exp.Trim():
            operands = [part for part in (node.this, node.expression) if part]
            return _TRIMS.get(node.text("position"), "trim_both"), operands
        case exp.CurrentTimestamp() if node.args.get("sysdate"):
            return "sysdate", []
    if type(node) not in _DISGUISES:
        raise unsupported(node, scope)
    name, parts = _DISGUISES[type(node)]
    if not isinstance(node, exp.Extract):
        allow_only(node, *parts, "safe")
    return name, [node.args[part] for part in parts if node.args.get(part)]


def _rows_in_select_list(node: exp.Expr, scope: QueryScope) -> Term:
    if not scope.allows_windows:
        raise UnsupportedError("a set-returning function outside FROM and the select list")
    items, *others = rowset_columns(node, scope).values()
    if others:
        raise unsupported(node, scope)
    return column(f"unnest({items.sql})", items.type.item)
