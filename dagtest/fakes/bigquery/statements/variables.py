"""A script's variables."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from dagtest.fakes.bigquery.queries.session import Session
from dagtest.fakes.bigquery.storage.cells import literal
from dagtest.model.tables import Column
from dagtest.sql.googlesql import Node, Refused, Value, declared_type
from dagtest.sql.googlesql.syntax import parse_expression
from dagtest.sql.googlesql.types import type_sql

_SETTABLE = ("time_zone", "dataset_id", "dataset_project_id", "query_label", "location", "reservation")


class Variables:
    def __init__(self, session: Session) -> None:
        self._session = session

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

    @contextmanager
    def replaced(
        self, variables: dict[str, Value], parameters: Mapping[str, Value] | Sequence[Value]
    ) -> Iterator[None]:
        """A procedure and dynamic SQL see nothing of their caller's."""
        session = self._session
        outer = session.variables, session.parameters
        session.variables, session.parameters = variables, parameters
        try:
            yield
        finally:
            session.variables, session.parameters = outer

    def declared(self, name: Node) -> str:
        is_name = name.kind in ("Identifier", "PathExpression")
        if not is_name or name.dotted.lower() not in self._session.variables:
            raise Refused(f"Undeclared variable: {name.text}", name.start)
        return name.dotted.lower()

    def declare(self, statement: Node) -> None:
        wanted = statement.type and declared_type(statement.type)
        value = self._session.value(statement.default_value, wanted) if statement.default_value else Value(wanted)
        for name in statement.items("variable_list"):
            if name.dotted.lower() in self._session.variables:
                raise Refused(f"Variable '{name.dotted}' redeclaration", name.start)
            self._session.variables[name.dotted.lower()] = value

    def set(self, statement: Node) -> None:
        variables, name = self._session.variables, self.declared(statement.variable)
        variables[name] = self._session.value(statement.expression, variables[name].type)

    def set_several(self, statement: Node) -> None:
        names = [self.declared(name) for name in statement.items("variables")]
        columns = tuple(self._session.variables[name].type for name in names)
        cells = self._session.value(statement.struct_expression, Column("", "RECORD", fields=columns)).data
        self._session.variables.update(zip(names, map(Value, columns, cells or [None] * len(names)), strict=True))

    def set_system(self, statement: Node) -> None:
        name = statement.system_variable.path.dotted.lower()
        if name not in _SETTABLE:
            raise Refused(f"System variable @@{name} cannot be set", statement.start)
        self._session.system[name] = self._session.value(statement.expression, Column("", "STRING")).data

    def assign(self, name: str, value: Value) -> None:
        wanted = self._session.variables[name].type
        if type_sql(wanted) != type_sql(value.type):
            try:
                value = self._session.value(parse_expression(literal(value.data, value.type)), wanted)
            except Refused as refusal:
                raise Refused(refusal.message) from None
        self._session.variables[name] = value

    def assign_all(self, names: Sequence[Node], values: Sequence[Value]) -> None:
        if len(names) != len(values):
            raise Refused(
                f"INTO names {len(names)} variables, and the query gives {len(values)} columns", names[0].start
            )
        for name, value in zip(names, values, strict=True):
            self.assign(self.declared(name), value)
