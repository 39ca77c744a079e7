"""A script's variables."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import repeat

from dagtest.fakes.bigquery.queries.session import QuerySession
from dagtest.fakes.bigquery.statements.options import declared_field
from dagtest.fakes.bigquery.storage.cells import literal
from dagtest.fakes.bigquery.storage.constraints import conform
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import Column
from dagtest.sql.googlesql import CatalogTable, Refused, SyntaxNode, Unsupported, Value, declared_type
from dagtest.sql.googlesql.extensions import SETTABLE_VARIABLES
from dagtest.sql.googlesql.refusals import check_syntax
from dagtest.sql.googlesql.syntax import parse_expression
from dagtest.sql.googlesql.types import type_sql


class Variables:
    def __init__(self, session: QuerySession) -> None:
        self._session = session
        self._sizes: dict[str, Json] = {}
        """For a variable of a type such as STRING(10) or NUMERIC(5, 2), that type as a field."""

    @contextmanager
    def scoped(self) -> Iterator[None]:
        """What is declared within ends with the block."""
        variables = self._session.variables
        outer = set(variables)
        try:
            yield
        finally:
            for name in variables.keys() - outer:
                del variables[name]
                self._sizes.pop(name, None)

    @contextmanager
    def replaced(
        self, variables: dict[str, Value], parameters: Mapping[str, Value] | Sequence[Value]
    ) -> Iterator[None]:
        """A procedure and dynamic SQL see nothing of their caller's."""
        session = self._session
        outer = session.variables, session.parameters, self._sizes
        session.variables, session.parameters, self._sizes = variables, parameters, {}
        try:
            yield
        finally:
            session.variables, session.parameters, self._sizes = outer

    def declared(self, name: SyntaxNode) -> str:
        is_name = name.kind in ("Identifier", "PathExpression")
        if not is_name or name.dotted.lower() not in self._session.variables:
            raise Refused(f"Undeclared variable: {name.text}", name.start)
        return name.dotted.lower()

    def declare(self, statement: SyntaxNode) -> None:
        wanted = statement.type and declared_type(statement.type)
        value = self._session.value(statement.default_value, wanted) if statement.default_value else Value(wanted)
        for name in statement.items("variable_list"):
            key = name.dotted.lower()
            if key in self._session.variables:
                raise Refused(f"Variable '{name.dotted}' redeclaration", name.start)
            if statement.type and statement.type.type_parameters:
                self._sizes[key] = declared_field(self._session, name.dotted, statement.type)
            self._store(key, value)

    def set(self, statement: SyntaxNode) -> None:
        name = self.declared(statement.variable)
        self._store(name, self._session.value(statement.expression, self._session.variables[name].type))

    def _store(self, name: str, value: Value) -> None:
        if field := self._sizes.get(name):
            value = value._replace(data=conform([(value.data,)], [field])[0][0])
        self._session.variables[name] = value

    def set_several(self, statement: SyntaxNode) -> None:
        names = [self.declared(name) for name in statement.items("variables")]
        columns = tuple(self._session.variables[name].type for name in names)
        cells = self._session.value(statement.struct_expression, Column("", "RECORD", fields=columns)).data
        for name, column, cell in zip(names, columns, cells or repeat(None), strict=False):
            self._store(name, Value(column, cell))

    def set_system(self, statement: SyntaxNode) -> None:
        name = statement.system_variable.path.dotted.lower()
        check_syntax(statement)
        if name not in SETTABLE_VARIABLES:
            raise Unsupported(f"the system variable @@{name}")
        self._session.system[name] = self._session.value(statement.expression, Column("", "STRING")).data

    def assign(self, name: str, value: Value) -> None:
        wanted = self._session.variables[name].type
        if type_sql(wanted) != type_sql(value.type):
            try:
                value = self._session.value(parse_expression(literal(value.data, value.type)), wanted)
            except Refused as refusal:
                raise Refused(refusal.message) from None
        self._store(name, value)

    def assign_row(self, names: Sequence[SyntaxNode], result: CatalogTable | None) -> None:
        """The INTO of EXECUTE IMMEDIATE. Without a row, all become NULL."""
        if not result or len(result.rows) > 1:
            raise Refused("EXECUTE IMMEDIATE with INTO needs a query that gives at most one row", names[0].start)
        if len(names) != len(result.columns):
            message = f"INTO names {len(names)} variables, and the query gives {len(result.columns)} columns"
            raise Refused(message, names[0].start)
        cells = result.rows[0] if result.rows else repeat(None)
        for name, column, cell in zip(names, result.columns, cells, strict=False):
            self.assign(self.declared(name), Value(column, cell))
