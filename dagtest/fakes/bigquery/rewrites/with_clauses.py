"""WITH clauses in routines, as subqueries: the evaluator cannot use a routine's arguments within them."""

from dagtest.sql.googlesql import SyntaxNode
from dagtest.sql.googlesql.edits import Pieces
from dagtest.sql.googlesql.names import with_entry

_ROUTINES = ("CreateFunctionStatement", "CreateTableFunctionStatement")


def drop_clause(clause: SyntaxNode) -> Pieces | None:
    return [""] if _is_inlined(clause) else None


def inline_name(path: SyntaxNode) -> Pieces | None:
    owner = path.parent
    entry = with_entry(path) if owner and owner.kind == "TablePathExpression" else None
    if not (owner and entry and entry.parent and _is_inlined(entry.parent)):
        return None
    return ["(", entry.query, ")", "" if owner.alias else f" AS {path.text}"]


def _is_inlined(clause: SyntaxNode) -> bool:
    owner, *others = clause.ancestors()
    return owner.kind == "Query" and not clause.recursive and any(other.kind in _ROUTINES for other in others)
