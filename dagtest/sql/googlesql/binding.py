"""Tying a statement to its scope: the text that GoogleSQL gets, and the catalog and options that go with it.

Tables and routines get stand-in names, so that statements which differ only in their projects and datasets
share one catalog and one analysis.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dagtest.model.tables import Column
from dagtest.sql.googlesql import protos, types, values
from dagtest.sql.googlesql.edits import Pieces, Rewrite, Rewritten, rewrite
from dagtest.sql.googlesql.errors import Refused, Unsupported
from dagtest.sql.googlesql.extensions import SYSTEM_VARIABLES, extension_function
from dagtest.sql.googlesql.language import language_options
from dagtest.sql.googlesql.names import references
from dagtest.sql.googlesql.routines import add_routine
from dagtest.sql.googlesql.scope import PARTITION_COLUMNS, Scope, Table, Value
from dagtest.sql.googlesql.syntax import Node, quote

_STAND_IN = re.compile(r"_dagtest_(\d+)", re.IGNORECASE)
_ALIASED = {"TablePathExpression", "UpdateStatement", "DeleteStatement", "MergeStatement"}
_SAFE_PREFIX = re.compile(r"safe\.", re.IGNORECASE)


class Binding:
    def __init__(self, root: Node, scope: Scope, for_evaluation: Rewrite | None = None) -> None:
        self.scope, self._extra = scope, for_evaluation
        self.catalog = protos.message("SimpleCatalogProto")
        self.options = protos.message(
            "AnalyzerOptionsProto",
            language_options=language_options(),
            error_message_mode="ERROR_MESSAGE_ONE_LINE",
            default_timezone="UTC",
            allow_undeclared_parameters=scope.parameters is None,
        )
        self.tables: dict[str, Table] = {}
        """What is in the catalog, by stand-in name."""
        self.parameters: dict[str, Value] = {}
        self._names: list[tuple[str, str]] = []
        self._declared: set[str] = set()
        self.sql = self.bind(root)
        self.catalog.builtin_function_options.language_options.CopyFrom(language_options())
        for alias in types.INTEGER_ALIASES:
            self.catalog.named_type.add(name=alias, type=types.to_proto(Column("", "INTEGER")))

    def bind(self, root: Node) -> Rewritten:
        """Rewrite a statement or a routine's body, adding all that it needs to the catalog."""
        words = {node.id_string.lower() for node in root.walk("Identifier")}
        self._declare_variables(words)
        edits: dict[Node, Pieces] = {}
        for path, _ in references(root):
            if (table := self.scope.table(path.dotted)) is not None:
                edits[path] = self._table(path, table, words)
        for node in root.walk("FunctionCall", "TVF", "ParameterExpr", "SystemVariableExpr"):
            if node.kind == "ParameterExpr":
                edits[node] = self._parameter(node)
            elif node.kind == "SystemVariableExpr":
                self._declare_system_variable(node.path.dotted.lower())
            elif pieces := self._routine(node):
                edits[node.function or node.name] = pieces
        if root.kind in ("CreateTableStatement", "CreateViewStatement") and root.parent:
            edits[root.name] = [self._stand_in("created", root.name.dotted)]
            for column in PARTITION_COLUMNS:
                self.options.ddl_pseudo_columns.add(name=column.name, type=types.to_proto(column))
        return rewrite(root, lambda node: edits.get(node) or (self._extra(node) if self._extra else None))

    def restore_names(self, message: str) -> str:
        return _STAND_IN.sub(lambda match: self._names[int(match[1])][1], message)

    def _stand_in(self, kind: str, name: str) -> str:
        if (kind, name) not in self._names:
            self._names.append((kind, name))
        return f"_dagtest_{self._names.index((kind, name))}"

    def _is_new(self, name: str) -> bool:
        new = name not in self._declared
        self._declared.add(name)
        return new

    def _table(self, path: Node, table: Table, words: set[str]) -> Pieces:
        owner = path.parent
        assert owner
        alias = "" if owner.alias or owner.kind not in _ALIASED else f" AS {quote(path.children[-1].dotted)}"
        plain = owner.kind == "TablePathExpression" and not owner.for_system_time and not owner.with_offset
        uses_pseudo_columns = any(column.name.lower() in words for column in table.pseudo_columns)
        if not self._extra and plain and table.columns and not uses_pseudo_columns:
            # As a subquery the table needs no catalog of its own.
            cells = (f"CAST(NULL AS {types.type_sql(column)}) AS {quote(column.name)}" for column in table.columns)
            return [f"(SELECT {', '.join(cells)}){alias}"]
        name = self._stand_in("table", path.dotted)
        if self._is_new(name):
            self.tables[name] = table
            proto = self.catalog.table.add(name=name, serialization_id=len(self.tables))
            for index, column in enumerate((*table.columns, *table.pseudo_columns)):
                proto.column.add(
                    name=column.name,
                    type=types.to_proto(column),
                    is_pseudo_column=index >= len(table.columns),
                    is_writable_column=True,
                )
        return [name + alias]

    def _routine(self, call: Node) -> Pieces | None:
        written = (call.function or call.name).dotted
        prefix = safe[0] if (safe := _SAFE_PREFIX.match(written)) else ""
        name = written[len(prefix) :]
        named_arguments = any(child.kind == "NamedArgument" for child in call.children)
        definition = self.scope.routine(name) or (None if named_arguments else extension_function(name))
        if not definition:
            return None
        stand_in = self._stand_in("routine", name)
        if self._is_new(stand_in):
            if self._extra and not (definition.sql_function_body or definition.query):
                raise Unsupported(f"the function {name} is not written in SQL")
            outer, self.scope = self.scope, replace(self.scope, variables={})
            add_routine(self.catalog, stand_in, definition, lambda body: self.bind(body).text)
            self.scope = outer
        return [prefix + stand_in]

    def _parameter(self, node: Node) -> Pieces:
        given = self.scope.parameters
        name = node.name.dotted.lower() if node.name else f"_position_{node.position}"
        if isinstance(given, Mapping):
            value = given.get(name)
        else:
            value = given[node.position - 1] if given and not node.name and node.position <= len(given) else None
        if value is None and given is not None and not node.name:
            raise Refused(f"Query parameter number {node.position} is not defined", node.start)
        if value is not None and self._is_new(f"@{name}"):
            self.parameters[name] = value
            self.options.query_parameters.add(name=name, type=types.to_proto(value.type))
        return [node if node.name else f"@{name}"]

    def _declare_variables(self, words: set[str]) -> None:
        for name in sorted(words & self.scope.variables.keys()):
            if self._is_new(name):
                column, data = self.scope.variables[name]
                constant: Any = self.catalog.constant.add(name_path=[name], type=types.to_proto(column))
                values.encoder(column)(constant.value, data if self._extra else None)

    def _declare_system_variable(self, path: str) -> None:
        for name, column in SYSTEM_VARIABLES.items():
            if f"{path}.".startswith(f"{name}.") and self._is_new(f"@@{name}"):
                self.options.system_variables.add(name_path=name.split("."), type=types.to_proto(column))
