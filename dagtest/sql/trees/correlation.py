"""Subqueries that take a column of the outer query where one of their own was meant."""

from dagtest_sqlglot import exp

from dagtest.model.suggest import did_you_mean
from dagtest.sql.fault import SqlMistake
from dagtest.sql.trees.parsing import start_of
from dagtest.sql.trees.scopes import Scope


def find_outer_column(column: exp.Column, scope: Scope) -> SqlMistake | None:
    """A bare name that only an outer table has is legal, and is a mistake where it is compared with itself."""
    name, own = column.name.lower(), scope.sources
    if not own or not all(source.label for source in own) or any(source.may_have(name) for source in own):
        return None
    if name in scope.aliases or not scope.parent:
        return None
    outer = next((one for level in scope.parent.chain() for one in level.sources if name in one.folded), None)
    if outer is None:
        return None
    if not any(
        one.name.lower() == name and one.table.lower() in ("", outer.alias.lower()) for one in _compared(column)
    ):
        return None
    labels = " or ".join(source.label for source in own)
    message = (
        f"{labels} has no column {column.name}, so this subquery compares {outer.label}'s {column.name} with itself"
    )
    advice = did_you_mean(column.name, [other for source in own for other in source.names or ()])
    return SqlMistake("outer-column", start_of(column), message, advice or f"use a column of {labels}", "names")


def _compared(column: exp.Column) -> list[exp.Column]:
    """The columns on the other side of the = that it is in, or of the IN whose subquery selects it."""
    parent, select = column.parent, column.parent_select
    if isinstance(parent, exp.EQ):
        other = parent.expression if column is parent.this else parent.this
        return [other] if isinstance(other, exp.Column) else []
    holder = select.parent.parent if select and select.parent else None
    if not select or not isinstance(holder, exp.In) or holder.args.get("query") is not select.parent:
        return []
    is_selected = any(node is column for item in select.expressions for node in item.find_all(exp.Column))
    left = holder.this.unnest().expressions if isinstance(holder.this.unnest(), exp.Tuple) else [holder.this]
    # `day IN (SELECT day + n FROM offsets)` would be odd, but `a + b IN (SELECT a + n ...)` is no such slip.
    is_same = any(item.unalias() == side for item in select.expressions for side in left)
    is_bare = any(item.unalias() is column for item in select.expressions)
    return list(holder.this.find_all(exp.Column)) if is_selected and (is_same or is_bare) else []
