"""The tables that a statement reads and writes."""

from collections.abc import Iterator
from typing import NamedTuple

from dagtest_sqlglot import exp

from dagtest.model.tables import Mode
from dagtest.sql.trees.parsing import start_of

RELATIONS = ("TABLE", "VIEW")
_TOUCHING = (exp.Query, exp.DML, exp.Create, exp.Drop, exp.Alter, exp.TruncateTable)


class TableUse(NamedTuple):
    parts: tuple[str, ...]
    mode: Mode
    offset: int
    metadata_only: bool = False


def parts_of(table: exp.Expr) -> tuple[str, ...]:
    """A table's dotted name; empty for a function or anything else that stands where a table can."""
    table = table.this if isinstance(table, exp.Schema) else table
    if not isinstance(table, exp.Table) or not isinstance(table.this, exp.Identifier | exp.Dot):
        return ()
    return tuple(piece for part in table.parts for piece in part.name.split("."))


def touches(tree: exp.Expr) -> list[TableUse]:
    """In the order of the text, without WITH names."""
    if not isinstance(tree, _TOUCHING) or _is_of_other_object(tree):
        return []
    nodes = list(tree.find_all(exp.Table, exp.DML, exp.Into))
    written = {id(table): mode for node in (tree, *nodes) for table, mode in _targets(node)}
    found = [
        TableUse(
            parts,
            written.get(id(node), "read"),
            start_of(node.this),
            id(node) not in written and _takes_no_rows(node, tree),
        )
        for node in nodes
        if (parts := parts_of(node)) and not _is_mention(node, parts) and not _is_with_name(node, parts)
    ]
    return sorted(found, key=lambda touch: touch.offset)


def _takes_no_rows(table: exp.Expr, tree: exp.Expr) -> bool:
    is_view = isinstance(tree, exp.Create) and tree.kind == "VIEW" and not tree.find(exp.MaterializedProperty)
    return is_view or isinstance(table.parent, exp.LikeProperty)


def _is_of_other_object(tree: exp.Expr) -> bool:
    """DDL for an index, a schema or the like."""
    return isinstance(tree, exp.Create | exp.Drop | exp.Alter) and tree.args.get("kind") not in RELATIONS


def _targets(node: exp.Expr) -> Iterator[tuple[exp.Expr, Mode]]:
    target = node.this.this if isinstance(node.this, exp.Schema) else node.this
    if isinstance(node, exp.Insert):
        merges = node.args.get("conflict") or node.args.get("ignore")
        yield target, "replace" if node.args.get("overwrite") else "modify" if merges else "append"
    elif isinstance(node, exp.Update | exp.Delete):
        yield from ((table, "modify") for table in _changed_tables(node))
    elif isinstance(node, exp.Merge | exp.Alter):
        yield target, "modify"
    elif isinstance(node, exp.Create | exp.Into):
        yield target, "replace" if node.args.get("replace") else "create"
    elif isinstance(node, exp.Drop):
        yield from ((table, "drop") for table in dropped(node))
    elif isinstance(node, exp.TruncateTable):
        yield from ((table, "replace") for table in node.expressions)


def dropped(node: exp.Expr) -> list[exp.Expr]:
    return node.args.get("tables") or [node.this]


def _changed_tables(node: exp.Expr) -> list[exp.Expr]:
    """MySQL's UPDATE and DELETE join several tables, and change those that they name."""
    named = node.args.get("tables") or []
    if not node.this:
        return named
    joined = [node.this, *(join.this for join in node.this.args.get("joins") or ())]
    aliases = {table.name for table in named} | {assignment.this.text("table") for assignment in _assignments(node)}
    return [table for table in joined if table.alias_or_name in aliases] or [node.this]


def _assignments(node: exp.Expr) -> list[exp.Expr]:
    return [assignment for assignment in node.expressions if isinstance(assignment, exp.EQ)]


def _is_mention(table: exp.Expr, parts: tuple[str, ...]) -> bool:
    """A name that reads no rows: a foreign key's target, an alias, a new name, or an array column in BigQuery."""
    parent = table.parent
    if table.arg_key == "tables" and isinstance(parent, exp.Delete):
        return bool(parent.this)
    in_constraint = table.find_ancestor(exp.Reference, exp.AddConstraint)
    if in_constraint or isinstance(parent, exp.Lock | exp.IndexTableHint | exp.AlterRename | exp.SwapTable):
        return True
    if len(parts) == 1 or not isinstance(parent, exp.From | exp.Join):
        return False
    select = table.parent_select
    while select:
        sources = [clause.this for clause in (select.args.get("from_"), *select.args.get("joins", ())) if clause]
        if any(source is not table and source.alias == parts[0] for source in sources):
            return True
        select = select.parent_select
    return False


def _is_with_name(table: exp.Expr, parts: tuple[str, ...]) -> bool:
    if len(parts) > 1 or (table.arg_key == "this" and isinstance(table.parent, exp.DML | exp.Schema | exp.Create)):
        return False
    node = table
    while parent := node.parent:
        if isinstance(parent, exp.With):
            visible = parent.expressions if parent.recursive else parent.expressions[: node.index]
        else:
            clause = parent.args.get("with_")
            visible = clause.expressions if clause and clause is not node else []
        if any(entry.alias.lower() == parts[0].lower() for entry in visible):
            return True
        node = parent
    return False
