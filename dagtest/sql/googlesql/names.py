"""The tables that a statement names, and what those names mean."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.syntax import SyntaxNode

INFORMATION_SCHEMA = "INFORMATION_SCHEMA"
REGION_PREFIX = "region-"
SESSION_PREFIX = "_SESSION."
SAFE_PREFIX = re.compile(r"^safe\.", re.IGNORECASE)
DML = ("InsertStatement", "UpdateStatement", "DeleteStatement", "MergeStatement", "TruncateStatement")

_SOURCES = {
    "TablePathExpression": "path_expr",
    "TableClause": "table_path",
    "CopyDataSource": "path_expr",
    "CloneDataSource": "path_expr",
    "CreateTableStatement": "like_table_name",
    "ForeignKeyReference": "table_name",
}


class TableName(NamedTuple):
    project: str
    dataset: str
    table: str
    """May end in `*` or `$partition`, or start with `INFORMATION_SCHEMA.`; the dataset may then be empty."""

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class Reference(NamedTuple):
    """A table that must exist. What a statement creates or drops is in its own `name`."""

    path: SyntaxNode
    role: Literal["read", "target"]


def split_name(name: str) -> list[str]:
    """Split at dots, except in a project's domain (`example.com:project`)."""
    domain, colon, rest = name.rpartition(":")
    parts = rest.split(".")
    if colon and "." not in domain:
        return [domain, *parts]
    return [domain + colon + parts[0], *parts[1:]]


def resolve_table(name: str, project: str, dataset: str | None = None) -> TableName:
    """Complete a name from the job's project and its default dataset, which may be `project.dataset`."""
    parts = split_name(name)
    if INFORMATION_SCHEMA in map(str.upper, parts[-2:-1]):
        *qualifiers, _, view = parts
        parts = [*qualifiers, f"{INFORMATION_SCHEMA}.{view}"]
        if _is_of_project(view, qualifiers) or not (qualifiers or dataset):
            return TableName(qualifiers[0] if qualifiers else project, "", parts[-1])
    if len(parts) == 1:
        if not dataset:
            message = f'Table "{name}" must be qualified with a dataset (e.g. dataset.table).'
            raise Refused(message, kind="unknown-name")
        parts = [*split_name(dataset), *parts]
    if len(parts) == 2:
        parts = [project, *parts]
    if len(parts) > 3:
        raise Refused(
            f"Invalid project ID '{'.'.join(parts[:-2])}'. Project IDs must contain 6-63 lowercase letters, digits, "
            "or dashes. Some project IDs also include domain name separated by a colon. "
            "IDs must start with a letter and may not end with a dash.",
            kind="unknown-name",
        )
    return TableName(*parts)


def _is_of_project(view: str, qualifiers: list[str]) -> bool:
    """The views that list datasets take a project's name where the others take a dataset's."""
    names_region = any(qualifier.lower().startswith(REGION_PREFIX) for qualifier in qualifiers)
    return view.upper().startswith("SCHEMATA") and len(qualifiers) < 2 and not names_region


def references(root: SyntaxNode) -> Iterator[Reference]:
    """The tables in and below a node, without WITH names and without array columns that are joined as tables."""
    for node in root.walk():
        if node.kind in DML and not (node.parent and node.parent.kind == "UpdateItem"):
            yield Reference(node.target_path, "target")
        elif node.kind in ("AlterTableStatement", "AlterViewStatement", "AlterMaterializedViewStatement"):
            yield Reference(node.path, "target")
        elif node.kind in _SOURCES and (path := getattr(node, _SOURCES[node.kind])) and not _is_local(path):
            yield Reference(path, "read")


def model_of(creation: SyntaxNode) -> SyntaxNode | None:
    """The name after LIKE, COPY or CLONE."""
    source = creation.copy_data_source or creation.clone_data_source
    return source.path_expr if source else creation.like_table_name


def with_entry(path: SyntaxNode) -> SyntaxNode | None:
    """The entry of a WITH clause that a table's name refers to."""
    name = path.dotted.lower()
    for query in (ancestor for ancestor in path.ancestors() if ancestor.kind == "Query"):
        for clause in filter(None, (owner.with_clause for owner in (query, *(query.pipe_operator_list or ())))):
            for entry in clause.children:
                if entry.alias.dotted.lower() == name and (clause.recursive or entry.end <= path.start):
                    return entry
    return None


def self_references(entry: SyntaxNode) -> list[SyntaxNode]:
    """The places at which an entry of a WITH clause names itself as a table."""
    if not entry.parent or not entry.parent.recursive:
        return []
    paths = filter(None, (table.path_expr for table in entry.walk("TablePathExpression")))
    return [path for path in paths if with_entry(path) is entry]


def _is_local(path: SyntaxNode) -> bool:
    if len(path.names) > 1:
        return starts_with_alias(path)
    names = []
    for ancestor in path.ancestors():
        if ancestor.kind == "PipeRecursiveUnion" and ancestor.alias:
            names.append(ancestor.alias)
        elif ancestor.kind == "CreateTableFunctionStatement":
            names += filter(None, (parameter.name for parameter in ancestor.function_declaration.items("parameters")))
    return bool(with_entry(path)) or any(name.dotted.lower() == path.dotted.lower() for name in names)


def starts_with_alias(path: SyntaxNode) -> bool:
    """Whether a FROM item of that name is in sight: to the left in the same FROM, or in an enclosing query."""
    name, below, in_table_subquery = path.names[0].dotted.lower(), path, False
    for scope in path.ancestors():
        in_table_subquery |= scope.kind == "TableSubquery"
        if clauses := _from_clauses(scope):
            items = [item for clause in clauses for item in _from_items(clause)]
            if below in clauses:
                items = [] if in_table_subquery else [item for item in items if item.end <= path.start]
            if name in map(_alias, items) and not (scope.kind == "MergeStatement" and below is scope.table_expression):
                return True
            in_table_subquery = False
        below = scope
    return False


def _from_clauses(scope: SyntaxNode) -> list[SyntaxNode]:
    if scope.kind == "Query" and scope.query_expr.kind == "FromQuery":
        return [scope.query_expr, *(pipe for pipe in scope.pipe_operator_list or () if pipe.kind == "PipeJoin")]
    if scope.kind in ("UpdateStatement", "DeleteStatement", "MergeStatement"):
        return [scope, *filter(None, (scope.from_clause, scope.table_expression))]
    return [scope.from_clause] if scope.kind == "Select" and scope.from_clause else []


def _from_items(node: SyntaxNode) -> Iterator[SyntaxNode]:
    pending = [node]
    while pending:
        node = pending.pop()
        if node.kind in ("TablePathExpression", "TableSubquery", "TVF", *DML):
            yield node
        elif node.kind in ("FromQuery", "FromClause", "PipeJoin", "Join", "ParenthesizedJoin"):
            pending += node.children


def aliases(from_clause: SyntaxNode) -> set[str]:
    """The names of its tables, in lower case."""
    return set(filter(None, map(_alias, _from_items(from_clause))))


def _alias(item: SyntaxNode) -> str | None:
    name = item.alias or item.path_expr or item.target_path
    return name.children[-1].dotted.lower() if name else None
