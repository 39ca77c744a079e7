"""Calls, and the operators and special forms that are calls in disguise."""

from sqlglot import exp

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.functions.registry import Call, resolve
from dagtest.fakes.databases.translate.rowsets import ROWSETS, rowset_columns
from dagtest.fakes.databases.translate.scope import Scope, allow_only, translates, unsupported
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
    exp.CurrentTimestamp: ("current_timestamp", ()),
    exp.Localtimestamp: ("localtimestamp", ()),
    exp.CurrentUser: ("current_user", ()),
    exp.SessionUser: ("current_user", ()),
    exp.CurrentSchema: ("current_schema", ()),
    exp.CurrentCatalog: ("current_database", ()),
}
_TRIMS = {"LEADING": "trim_leading", "TRAILING": "trim_trailing"}


@translates(exp.Anonymous, exp.Unnest, exp.Trim, exp.Dot, exp.Window, exp.Filter, exp.WithinGroup, *_DISGUISES)
def function_call(node: exp.Expr, scope: Scope) -> Term:
    call = Call("", [], scope)
    while isinstance(node, exp.Window | exp.Filter | exp.WithinGroup | exp.IgnoreNulls | exp.RespectNulls):
        match node:
            case exp.Window():
                call.window = node
            case exp.Filter():
                call.filter = node.expression.this
            case exp.WithinGroup():
                call.within_group = node.expression
            case exp.IgnoreNulls():
                call.ignore_nulls = True
        node = node.this
    if isinstance(node, exp.Dot) and node.this.name == "pg_catalog":
        node = node.expression
    if isinstance(node, exp.Unnest) or (isinstance(node, exp.Anonymous) and node.name.lower() in ROWSETS):
        return _rows_in_select_list(node, scope)
    if isinstance(node, exp.Anonymous):
        call.name, call.nodes = node.name.lower(), list(node.expressions)
    elif isinstance(node, exp.Trim):
        call.name = _TRIMS.get(node.text("position"), "trim_both")
        call.nodes = [part for part in (node.this, node.expression) if part]
    elif isinstance(node, exp.CurrentTimestamp) and node.args.get("sysdate"):
        call.name = "sysdate"
    elif type(node) in _DISGUISES:
        call.name, parts = _DISGUISES[type(node)]
        if not isinstance(node, exp.Extract):
            allow_only(node, *parts, "safe")
        call.nodes = [node.args[part] for part in parts if node.args.get(part)]
    else:
        raise unsupported(node, scope)
    return resolve(call)


def _rows_in_select_list(node: exp.Expr, scope: Scope) -> Term:
    if not scope.allows_windows:
        raise UnsupportedError("a set-returning function outside FROM and the select list")
    items, *others = rowset_columns(node, scope).values()
    if others:
        raise unsupported(node, scope)
    return column(f"unnest({items.sql})", items.type.item)
