"""Tying a statement to its scope: the text that GoogleSQL gets, and the catalog and options that go with it.

Building a catalog takes longer than most statements do. So tables and routines get stand-in names, and what can be
is written as a subquery or a parameter: then many statements share one catalog.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from dagtest.model.tables import Column
from dagtest.sql.googlesql import protos, types, values
from dagtest.sql.googlesql.edits import Pieces, Rewrite, Rewritten, rewrite
from dagtest.sql.googlesql.errors import Refused, Unsupported
from dagtest.sql.googlesql.extensions import SYSTEM_VARIABLES, extension_function, is_absent
from dagtest.sql.googlesql.language import language_options
from dagtest.sql.googlesql.names import INFORMATION_SCHEMA, SAFE_PREFIX, references, split_name
from dagtest.sql.googlesql.routines import add_routine
from dagtest.sql.googlesql.scope import PARTITION_COLUMNS, CatalogScope, CatalogTable, Value
from dagtest.sql.googlesql.sessionize import range_sessionize
from dagtest.sql.googlesql.syntax import SyntaxNode, quote

MAX_PARAMETER_ROWS = 30
"""A parameter is slower to scan than a table of the catalog, so only small tables are sent as one."""

_STAND_IN = re.compile(r"(?:Templated_SQL_Function:|UDF:)?_dagtest_(\d+)", re.IGNORECASE)
_ALIASED = {"TablePathExpression", "UpdateStatement", "DeleteStatement", "MergeStatement"}
_DATE_PARTS = {
    *("microsecond", "millisecond", "second", "minute", "hour", "day", "dayofweek", "dayofyear", "week", "isoweek"),
    *("month", "quarter", "year", "isoyear", "date", "time", "datetime"),
}


class Binding:
    def __init__(self, scope: CatalogScope, for_evaluation: Rewrite | None = None) -> None:
        self._scope, self._for_evaluation = scope, for_evaluation
        self.catalog = protos.message("SimpleCatalogProto")
        self.catalog.builtin_function_options.language_options.CopyFrom(language_options())
        for alias in types.INTEGER_ALIASES:
            self.catalog.named_type.add(name=alias, type=types.to_proto(Column("", "INTEGER")))
        self.options = protos.message(
            "AnalyzerOptionsProto",
            language_options=language_options(),
            error_message_mode="ERROR_MESSAGE_ONE_LINE",
            default_timezone="UTC",
            allow_undeclared_parameters=scope.parameters is None,
        )
        for column in PARTITION_COLUMNS:
            self.options.ddl_pseudo_columns.add(name=column.name, type=types.to_proto(column))
        self.tables: dict[str, CatalogTable] = {}
        """What is in the catalog, by stand-in name."""
        self.parameters: dict[str, Value] = {}
        self._names: list[tuple[str, str]] = []
        self._declared: set[str] = set()
        self._open_routines: list[str] = []
        """The routines whose bodies are being bound, innermost last."""

    def bind(self, root: SyntaxNode, form: Pieces) -> Rewritten:
        """Spell out a form that is made of `root` or of its parts, adding all that they need to the catalog."""
        words = {node.id_string.lower() for node in root.walk("Identifier")}
        variables = words & self._scope.variables.keys()
        tables = {path for path, _ in references(root)}
        # Where nothing can hide a variable it is sent as a parameter, and the catalog stays the same as it changes.
        if self._for_evaluation and not variables & _DATE_PARTS and _is_plain_expression(root):
            sent_variables = variables
        else:
            sent_variables = set()
            self._declare_variables(variables)

        def rule(node: SyntaxNode) -> Pieces | None:
            if node in tables:
                return self._table(node, words)
            if node.kind == "PathExpression" and (pieces := self._path(node, sent_variables)):
                return pieces
            if node.kind == "ParameterExpr":
                return self._parameter(node)
            if node.kind == "SystemVariableExpr":
                return self._system_variable(node)
            if node.kind == "TVF" and node.name.dotted.upper() == "RANGE_SESSIONIZE":
                return range_sessionize(node)
            return self._for_evaluation(node) if self._for_evaluation else None

        return rewrite(form, rule)

    def add_table(self, name: str, table: CatalogTable) -> None:
        self.tables[name] = table
        proto = self.catalog.table.add(name=name, serialization_id=len(self.tables))
        for index, column in enumerate((*table.columns, *table.pseudo_columns)):
            hidden = index >= len(table.columns)
            proto.column.add(
                name=column.name, type=types.to_proto(column), is_pseudo_column=hidden, is_writable_column=True
            )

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

    def _path(self, path: SyntaxNode, sent_variables: set[str]) -> Pieces | None:
        owner = next(path.ancestors())
        if path is owner.function or (owner.kind == "TVF" and path is owner.name):
            return self._routine(owner, path.dotted)
        if owner.kind in ("CreateTableStatement", "CreateViewStatement") and path is owner.name:
            return [self._stand_in("created", path.dotted)]
        if path is not owner.type_name and path.names[0].dotted.lower() in sent_variables:
            return self._variable(path)
        return None

    def _qualified(self, name: str) -> str:
        """Within a routine of another project, `dataset.name` is in that project."""
        parts = [part for part in split_name(name) if part.upper() != INFORMATION_SCHEMA]
        project = split_name(self._open_routines[-1])[:-2] if self._open_routines else []
        return ".".join([*project, name]) if len(parts) == 2 else name

    def _table(self, path: SyntaxNode, words: set[str]) -> Pieces | None:
        owner, name = next(path.ancestors()), self._qualified(path.dotted)
        table = self._scope.table(name)
        if table is None:
            return None if name == path.dotted else [quote(name)]
        alias = "" if owner.alias or owner.kind not in _ALIASED else f" AS {quote(path.children[-1].dotted)}"
        plain = owner.kind == "TablePathExpression" and not owner.for_system_time and not owner.with_offset
        uses_pseudo_columns = any(column.name.lower() in words for column in table.pseudo_columns)
        if plain and table.columns and not uses_pseudo_columns and (query := self._table_as_query(name, table)):
            return [f"({query}){alias}"]
        stand_in = self._stand_in("table", name)
        if self._is_new(stand_in):
            self.add_table(stand_in, table)
        return [stand_in + alias]

    def _table_as_query(self, name: str, table: CatalogTable) -> str | None:
        if not self._for_evaluation:
            cells = (f"CAST(NULL AS {types.type_sql(column)}) AS {quote(column.name)}" for column in table.columns)
            return f"SELECT {', '.join(cells)}"
        if len(table.rows) > MAX_PARAMETER_ROWS or self._open_routines:
            return None
        rows = [row[: len(table.columns)] for row in table.rows]
        value = Value(Column("", "RECORD", "REPEATED", tuple(table.columns)), rows)
        return f"SELECT * FROM UNNEST({self._send(self._stand_in('table', name), value)})"

    def _routine(self, call: SyntaxNode, written: str) -> Pieces | None:
        bare = SAFE_PREFIX.sub("", written)
        prefix, name = written.removesuffix(bare), self._qualified(bare)
        named_arguments = any(child.kind == "NamedArgument" for child in call.children)
        definition = self._scope.routine(name) or (None if named_arguments else extension_function(name))
        if not definition:
            if is_absent(name):
                raise Refused(f"Function not found: {name}", call.start, "unknown-name")
            return None
        stand_in = self._stand_in("routine", name)
        if self._is_new(stand_in):
            self._add_routine(stand_in, name, definition)
        return [prefix + stand_in]

    def _add_routine(self, stand_in: str, name: str, definition: SyntaxNode) -> None:
        if self._for_evaluation and not (definition.sql_function_body or definition.query):
            raise Unsupported(f"the function {name} is not written in SQL")
        outer, self._scope = self._scope, replace(self._scope, variables={})
        self._open_routines.append(name)
        add_routine(self.catalog, stand_in, definition, lambda body: self.bind(body, [body]).text)
        self._open_routines.pop()
        self._scope = outer

    def _send(self, name: str, value: Value) -> str:
        if self._is_new(f"@{name}"):
            self.parameters[name] = value
            self.options.query_parameters.add(name=name, type=types.to_proto(value.type))
        return f"@{quote(name)}"

    def _parameter(self, node: SyntaxNode) -> Pieces | None:
        given = self._scope.parameters
        if node.name:
            name = node.name.dotted.lower()
            return [self._send(name, given[name])] if isinstance(given, Mapping) and name in given else None
        name = f"_position_{node.position}"
        if given is None:
            return [f"@{name}"]
        if isinstance(given, Mapping) or node.position > len(given):
            raise Refused(f"Query parameter number {node.position} is not defined", node.start)
        return [self._send(name, given[node.position - 1])]

    def _variable(self, path: SyntaxNode) -> Pieces:
        name, *fields = (part.dotted for part in path.names)
        parameter = self._send(f"_variable_{name.lower()}", self._scope.variables[name.lower()])
        return [".".join([f"({parameter})", *map(quote, fields)])]

    def _declare_variables(self, names: set[str]) -> None:
        for name in sorted(names):
            self._constant(name, self._scope.variables[name])

    def _constant(self, name: str, value: Value) -> str:
        if self._is_new(name):
            constant = self.catalog.constant.add(name_path=[name], type=types.to_proto(value.type))
            values.encoder(value.type)(constant.value, value.data if self._for_evaluation else None)
        return name

    def _system_variable(self, node: SyntaxNode) -> Pieces | None:
        name = node.path.dotted.lower()
        if not (column := SYSTEM_VARIABLES.get(name)):
            return None
        if self._for_evaluation:
            value = Value(column, self._scope.system_variables.get(name))
            # A routine's body cannot hold a parameter.
            supply = self._constant if self._open_routines else self._send
            return [supply(f"_system_{name.replace('.', '_')}", value)]
        if self._is_new(f"@@{name}"):
            self.options.system_variables.add(name_path=name.split("."), type=types.to_proto(column))
        return None


def _is_plain_expression(root: SyntaxNode) -> bool:
    return not root.kind.endswith("Statement") and not any(root.walk("Query", "WithExpression", "Lambda"))
