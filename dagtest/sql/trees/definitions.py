"""What CREATE, ALTER, DROP and SELECT INTO do to tables' columns."""

from collections.abc import Sequence
from functools import partial

from dagtest_sqlglot import exp
from msgspec.structs import replace

from dagtest.model.tables import Column
from dagtest.sql.checker import Checker
from dagtest.sql.schemas.known import UNTYPED, Known, derived
from dagtest.sql.trees.columns import column_of, primary_key
from dagtest.sql.trees.parsing import start_of
from dagtest.sql.trees.scopes import Names
from dagtest.sql.trees.touches import RELATIONS, dropped, parts_of

# By key, as older releases of sqlglot lack some of these classes.
_KEEPING_COLUMNS = ("altercolumn", "alterset", "alterdiststyle", "altersortkey", "alterindex", "renameindex")


def query_result(names: Names, tree: exp.Expr, sources: Sequence[Known], origin: str) -> Known | None:
    if not names or "" in names:
        return None
    return derived((Column(name, UNTYPED) for name in names), origin, sources, tree.find(exp.Star) is not None)


def apply_definition(tree: exp.Expr, result: Known | None, checker: Checker, start: int) -> None:
    """`result` is what the statement's query gives."""
    if isinstance(tree, exp.Query):
        if (into := tree.find(exp.Into)) and (parts := parts_of(into.this)):
            checker.put(parts, result, temporary=bool(into.args.get("temporary")))
    elif tree.args.get("kind") not in RELATIONS:
        return
    elif isinstance(tree, exp.Create) and (parts := parts_of(tree.this)):
        temporary = tree.find(exp.TemporaryProperty) is not None
        checker.create(parts, _created(tree, result, checker), temporary, if_missing=bool(tree.args.get("exists")))
    elif isinstance(tree, exp.Drop):
        for parts in filter(None, map(parts_of, dropped(tree))):
            checker.drop(parts)
    elif isinstance(tree, exp.Alter) and (parts := parts_of(tree.this)):
        _alter(tree, parts, checker, start)


def _created(tree: exp.Create, result: Known | None, checker: Checker) -> Known | None:
    listed = tree.this.expressions
    defined = [column_of(part) for part in listed if isinstance(part, exp.ColumnDef)]
    if tree.expression:
        return None if listed else result
    if like := tree.find(exp.LikeProperty, exp.Clone):
        original = checker.peek(parts) if (parts := parts_of(like.this)) and len(listed) <= 1 else None
        return original and replace(original, key=None)
    if heritage := tree.find(exp.InheritsProperty, exp.PartitionedOfProperty):
        parents = [checker.peek(parts_of(table)) for table in heritage.find_all(exp.Table)]
        if len(parents) != 1 or not (parent := parents[0]):
            return None
        own = [column for column in defined if not parent.has(column.name)]
        return replace(parent, columns=(*parent.columns, *own), key=None)
    # The partition keys of Redshift's external tables are further columns.
    if not defined or (checker.dialect == "redshift" and tree.find(exp.PartitionedByProperty)):
        return None
    return Known(tuple(defined), checker.flow.origin, key=primary_key(tree.this))


def _alter(tree: exp.Alter, parts: Sequence[str], checker: Checker, start: int) -> None:
    for action in tree.args.get("actions") or ():
        if isinstance(action, exp.AlterRename) and (renamed := parts_of(action.this)):
            # MySQL reads the new name in the default database; the others keep the table where it is.
            old, parts = parts, renamed if checker.dialect == "mysql" else (*parts[:-1], renamed[-1])
            checker.rename(old, parts, start + start_of(action))
        elif action.key == "swaptable" and (other := parts_of(action.this)):
            own, swapped = checker.peek(parts), checker.peek(other)
            checker.put(parts, swapped)
            checker.put(other, own)
            checker.touch(other, "replace", start + start_of(action))
        else:
            checker.alter(parts, partial(_altered, action))


def _altered(action: exp.Expr, known: Known) -> Known | None:
    if isinstance(action, exp.ColumnDef):
        return replace(known.with_column(action.name, column_of(action)), key=None)
    if isinstance(action, exp.RenameColumn):
        return known.renamed(action.this.name, action.args["to"].name)
    if isinstance(action, exp.Drop):
        if action.args.get("kind") != "COLUMN":
            return known
        return known.with_column(dropped(action)[0].name, None)
    if action.key == "modifycolumn":
        return known.with_column((action.args.get("rename_from") or action.this).name, column_of(action.this))
    if isinstance(action, exp.AddConstraint):
        return replace(known, key=primary_key(action) or known.key)
    return known if action.key in _KEEPING_COLUMNS else None
