"""A first schema for a table that has no fixture, from the way that SQL uses it."""

import re
from collections.abc import Iterator

from sqlglot import exp

from dagtest.model.tables import Column
from dagtest.sql.fault import Fault, Unchecked
from dagtest.sql.text.statements import split
from dagtest.sql.trees.columns import type_name
from dagtest.sql.trees.mistakes import parse_statement
from dagtest.sql.trees.parsing import start_of
from dagtest.sql.trees.scopes import is_column
from dagtest.sql.trees.touches import parts_of

_BY_NAME = {
    r"(?i:(.*_)?(id|count|year))|.*[a-z]Id": "INTEGER",
    r"(?i:(.*_)?(at|time|timestamp|ts))|.*[a-z](At|Time)": "TIMESTAMP",
    r"(?i:(.*_)?(date|day|on|dt))|.*[a-z]Date": "DATE",
    r"(is|has)[_A-Z].*": "BOOLEAN",
}
_BY_TEXT = {r"\d{4}-\d\d-\d\d": "DATE", r"\d{4}-\d\d-\d\d[T ]\d.*": "TIMESTAMP"}
_BY_PARENT = (
    ((exp.Sum, exp.Avg, exp.Mul, exp.Div, exp.Round, exp.Abs), "FLOAT"),
    ((exp.Like, exp.ILike, exp.Lower, exp.Upper, exp.Trim, exp.Concat, exp.DPipe, exp.StrToDate), "STRING"),
    ((exp.Date, exp.TimestampTrunc, exp.TimestampDiff, exp.AtTimeZone), "TIMESTAMP"),
    ((exp.Where, exp.Not, exp.Connector), "BOOLEAN"),
)

_Use = tuple[list[str], exp.Expr]
"""The path from the table to a column or one of its fields, and where the SQL names it."""


def columns_used(sql: str, dialect: str, table: str) -> list[Column]:
    """The columns that the SQL takes from or gives to the table of this dotted name, with guessed types."""
    wanted = table.rpartition("://")[2].lower().split(".")
    uses: list[_Use] = []
    for statement in split(sql, dialect):
        tree = parse_statement(statement, dialect)
        if not isinstance(tree, Fault | Unchecked):
            nodes = [node for node in tree.find_all(exp.Table) if _is_table(parts_of(node), wanted)]
            uses += sorted((use for node in nodes for use in _uses(node)), key=lambda use: start_of(use[1]))
    return list(_columns(uses))


def _is_table(parts: tuple[str, ...], wanted: list[str]) -> bool:
    shared = min(len(parts), len(wanted))
    return shared > 0 and [part.lower() for part in parts[-shared:]] == wanted[-shared:]


def _uses(table: exp.Table) -> Iterator[_Use]:
    if isinstance(table.parent, exp.Schema):
        yield from (([name.name], name) for name in table.parent.expressions)
    owner = table.find_ancestor(exp.Select, exp.Update, exp.Delete, exp.Merge)
    if owner is None:
        return
    own = list(owner.walk(prune=lambda node: node is not owner and isinstance(node, exp.Query | exp.With)))
    others = {node.alias_or_name.lower() for node in own if isinstance(node, exp.Table | exp.Subquery)}
    others |= {name.name.lower() for node in own if isinstance(node, exp.TableAlias) for name in node.columns}
    aliases = {node.alias.lower() for node in own if isinstance(node, exp.Alias)}
    # A bare name in a join may be any table's, and is given to the first.
    is_first = not isinstance(table.parent, exp.Join)
    for node in own:
        if isinstance(node, exp.Join):
            yield from (([name.name], name) for name in node.args.get("using") or ())
        elif isinstance(node, exp.Column) and is_column(node) and not node.is_star:
            path = [part.name for part in node.parts]
            is_alias = path[0].lower() in aliases and node.find_ancestor(exp.Group, exp.Order, exp.Having, exp.Qualify)
            if len(path) > 1 and path[0].lower() == table.alias_or_name.lower():
                yield path[1:], node
            elif is_first and path[0].lower() not in others and not is_alias:
                yield path, node


def _columns(uses: list[_Use]) -> Iterator[Column]:
    by_name: dict[str, list[_Use]] = {}
    for path, node in uses:
        by_name.setdefault(path[0].lower(), []).append((path, node))
    for same in by_name.values():
        name = same[0][0][0]
        if fields := tuple(_columns([(path[1:], node) for path, node in same if len(path) > 1])):
            yield Column(name, "RECORD", fields=fields)
        else:
            is_list = any(isinstance(node.parent, exp.Unnest) for _, node in same)
            yield Column(name, _guess(name, [node for _, node in same]), "REPEATED" if is_list else "NULLABLE")


def _guess(name: str, nodes: list[exp.Expr]) -> str:
    by_name = next((kind for pattern, kind in _BY_NAME.items() if re.fullmatch(pattern, name)), None)
    by_use = next(filter(None, map(_type_by_use, nodes)), None)
    # A TIMESTAMP is often compared with a date in quotes.
    return "TIMESTAMP" if (by_name, by_use) == ("TIMESTAMP", "DATE") else by_use or by_name or "STRING"


def _type_by_use(node: exp.Expr) -> str | None:
    parent = node.parent
    if by_parent := next((kind for parents, kind in _BY_PARENT if isinstance(parent, parents)), None):
        return by_parent
    if not isinstance(parent, exp.Binary | exp.Between | exp.In):
        return None
    return next(filter(None, (_type_of(other) for other in parent.iter_expressions() if other is not node)), None)


def _type_of(value: exp.Expr) -> str | None:
    if isinstance(value, exp.Cast):
        return type_name(value.to)
    if isinstance(value, exp.Literal):
        if not value.is_string:
            return "INTEGER" if value.is_int else "FLOAT"
        return next((kind for pattern, kind in _BY_TEXT.items() if re.fullmatch(pattern, value.name)), "STRING")
    return {"boolean": "BOOLEAN", "currentdate": "DATE", "currenttimestamp": "TIMESTAMP"}.get(value.key)
