"""Alembic's migrations as DDL. They are read, and never run."""

import ast
import re
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from dagtest.model.errors import InputError
from dagtest.repo.schema_files import SchemaFile
from dagtest.sql.text.lexer import quote

_IS_MIGRATION = re.compile(r"^down_revision\b", re.MULTILINE)
_TYPES = {
    **dict.fromkeys(("STRING", "UNICODE", "UNICODETEXT", "ENUM", "AUTOSTRING", "VARCHAR", "CHAR", "TEXT"), "TEXT"),
    **dict.fromkeys(("FLOAT", "DOUBLE", "DOUBLE_PRECISION", "REAL"), "DOUBLE PRECISION"),
    **dict.fromkeys(("BIGINTEGER", "BIGINT"), "BIGINT"),
    **dict.fromkeys(("INTEGER", "INT", "SMALLINTEGER", "SMALLINT"), "INTEGER"),
    **dict.fromkeys(("DATETIME", "TIMESTAMP"), "TIMESTAMP"),
    **dict.fromkeys(("NUMERIC", "DECIMAL"), "DECIMAL(38, 9)"),
    **{name: name for name in ("BOOLEAN", "DATE", "TIME", "JSON", "JSONB", "UUID", "INTERVAL")},
    "LARGEBINARY": "BYTEA",
}
_IN_MYSQL = {"TEXT": "VARCHAR(700)", "TIMESTAMP": "DATETIME", "BYTEA": "BLOB", "UUID": "CHAR(36)"}


def is_migration(text: str) -> bool:
    return "alembic" in text and bool(_IS_MIGRATION.search(text))


def migrations(texts: Mapping[SchemaFile, str]) -> Iterator[tuple[SchemaFile, str]]:
    """Each file with the DDL of its `upgrade`, in the order of the revisions."""
    trees = {file: _parsed(file, text) for file, text in texts.items()}
    files = {_assigned(tree, "revision"): file for file, tree in trees.items()}
    parents = {revision: _assigned(trees[file], "down_revision") for revision, file in files.items()}
    graph = {revision: [own] if isinstance(own, str) else own or () for revision, own in parents.items()}
    try:
        order = [files[revision] for revision in TopologicalSorter(graph).static_order() if revision in files]
    except CycleError as error:
        raise InputError(files[error.args[1][0]].path, None, "its down_revision leads back to it") from None
    for file in order:
        upgrades = (node for node in trees[file].body if isinstance(node, ast.FunctionDef) and node.name == "upgrade")
        writer = _Writer(file.service == "mysql")
        yield file, "".join(f"{sql};\n" for upgrade in upgrades for sql in writer.block(upgrade, {}))


def _parsed(file: SchemaFile, text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise InputError(file.path, error.lineno, f"not valid Python: {error.msg}") from None


def _assigned(tree: ast.Module, name: str) -> Any:
    for node in tree.body:
        target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(target, ast.Name) and target.id == name:
            return tuple(value) if isinstance(value := _value(node.value), list) else value
    return None


def _value(node: ast.expr | None) -> Any:
    """None for what is computed."""
    try:
        return node and ast.literal_eval(node)
    except (ValueError, TypeError):
        return None


def _called(node: ast.expr) -> str:
    function = node.func if isinstance(node, ast.Call) else node
    return function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")


def _keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


class _Writer:
    def __init__(self, is_mysql: bool) -> None:
        self._is_mysql = is_mysql

    def block(self, node: ast.AST, batches: dict[str, str]) -> Iterator[str]:
        """`batches` has the table of each `with op.batch_alter_table(...) as name`."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.withitem) and isinstance(call := child.context_expr, ast.Call):
                if _called(call) == "batch_alter_table" and child.optional_vars and call.args:
                    batches[_called(child.optional_vars)] = self._table(call.args[0], call)
            elif isinstance(child, ast.Call) and isinstance(child.func, ast.Attribute):
                yield from self._operation(child, batches.get(_called(child.func.value)))
            else:
                yield from self.block(child, batches)

    def _operation(self, call: ast.Call, table: str | None) -> Iterator[str]:
        kind, arguments = _called(call), list(call.args)
        if kind == "execute" and arguments and isinstance(sql := _value(arguments[0]), str):
            yield sql
        elif kind == "create_unique_constraint" and len(arguments) > 1 + (not table):
            keys = ", ".join(map(self._quoted, _value(arguments[-1]) or ()))
            yield f"ALTER TABLE {table or self._table(arguments[1], call)} ADD UNIQUE ({keys})"
        elif arguments and (table := table or self._table(arguments.pop(0), call)):
            if kind == "create_table":
                yield self._creation(table, arguments)
            elif kind == "drop_table":
                yield f"DROP TABLE {table}"
            elif arguments:
                yield from (f"ALTER TABLE {table} {action}" for action in self._actions(kind, arguments[0], call))

    def _actions(self, kind: str, subject: ast.expr, call: ast.Call) -> Iterator[str]:
        """A name that is computed gives a statement that cannot be read, after which the table is unknown."""
        name = self._quoted(_value(subject))
        if kind == "add_column":
            yield f"ADD COLUMN {self._column(subject, [])}"
        elif kind == "drop_column":
            yield f"DROP COLUMN {name}"
        elif kind == "rename_table":
            yield f"RENAME TO {name}"
        elif kind == "alter_column":
            if new_type := _keyword(call, "type_"):
                action = f"MODIFY {name}" if self._is_mysql else f"ALTER COLUMN {name} TYPE"
                yield f"{action} {self._type(new_type)}"
            if new_name := _keyword(call, "new_column_name"):
                yield f"RENAME COLUMN {name} TO {self._quoted(_value(new_name))}"

    def _creation(self, table: str, items: list[ast.expr]) -> str:
        calls = [item for item in items if isinstance(item, ast.Call)]
        columns = [item for item in items if not _called(item).endswith(("Constraint", "Index"))]
        key = [_value(name) for call in calls if _called(call) == "PrimaryKeyConstraint" for name in call.args]
        key += [_value(call.args[0]) for call in calls if _value(_keyword(call, "primary_key"))]
        unique = [list(map(_value, call.args)) for call in calls if _called(call) == "UniqueConstraint"]
        keys = [("PRIMARY KEY", key), *(("UNIQUE", names) for names in unique)]
        constraints = [f"{kind} ({', '.join(map(self._quoted, names))})" for kind, names in keys if names]
        return f"CREATE TABLE {table} ({', '.join([*(self._column(one, key) for one in columns), *constraints])})"

    def _column(self, node: ast.expr, key: list[str]) -> str:
        """It may hold NULL, since a default that Python gives is not in the migration."""
        if not isinstance(node, ast.Call) or _called(node) != "Column" or len(node.args) < 2:
            return "?"
        name, kind = _value(node.args[0]), self._type(node.args[1])
        if key == [name] and kind in ("INTEGER", "BIGINT"):
            kind = f"{kind} AUTO_INCREMENT" if self._is_mysql else "BIGSERIAL"
        return f"{self._quoted(name)} {kind}" + " UNIQUE" * bool(_value(_keyword(node, "unique"))) if name else "?"

    def _type(self, node: ast.expr) -> str:
        if isinstance(node, ast.Call) and _called(node) == "ARRAY" and node.args:
            return f"{self._type(node.args[0])}[]"
        kind = _TYPES.get(_called(node).upper(), "TEXT")
        if self._is_mysql:
            return _IN_MYSQL.get(kind, kind)
        return f"{kind}TZ" if isinstance(node, ast.Call) and _value(_keyword(node, "timezone")) else kind

    def _table(self, name: ast.expr, call: ast.Call) -> str:
        if not isinstance(table := _value(name), str):
            return ""
        return ".".join(map(self._quoted, filter(None, (_value(_keyword(call, "schema")), table))))

    def _quoted(self, name: Any) -> str:
        return quote(name, "mysql" if self._is_mysql else "postgres") if isinstance(name, str) else "?"
