"""Translated expressions and queries, and the state of the statement that they belong to."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import cached_property
from typing import Any

from dagtest.fakes.databases.errors import Fault, RefusedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.storage.duck import PythonFunction
from dagtest.fakes.databases.storage.physical import exporting, literal, physical
from dagtest.fakes.databases.storage.tables import TEMPORARY, Field, Name, Row, Table
from dagtest.fakes.databases.values.collation import inheriting
from dagtest.fakes.databases.values.types import BOOL, UNTYPED, SqlType

VARIES: Any = object()


@dataclass(frozen=True)
class ColumnOrigin:
    """The column that a term merely names. MySQL tells its clients, and CREATE TABLE ... AS copies it."""

    source: str
    field: Field | None = None


@dataclass(frozen=True)
class Term:
    """An expression in DuckDB's SQL, with the type that the real server gives it."""

    sql: str
    type: SqlType
    value: Any = VARIES
    origin: ColumnOrigin | None = None

    @property
    def constant(self) -> bool:
        return self.value is not VARIES

    @property
    def kind(self) -> str:
        return self.type.kind

    def retyped(self, type_: SqlType) -> "Term":
        return replace(self, type=type_)

    def nullable(self) -> "Term":
        """As it comes out of an outer join or a rollup."""
        if self.origin is None or self.origin.field is None:
            return self
        return replace(self, origin=replace(self.origin, field=replace(self.origin.field, required=False)))


def constant(value: Any, type_: SqlType) -> Term:
    return Term(_collated(literal(value, type_), type_), type_, value)


def column(sql: str, type_: SqlType, origin: ColumnOrigin | None = None) -> Term:
    return Term(_collated(sql, type_), type_, origin=origin)


def truth(sql: str) -> Term:
    return Term(f"({sql})", BOOL)


def native(sql: str, type_: SqlType) -> Term:
    """The result of one of DuckDB's own operators or functions, whose types are not always the server's."""
    if (type_.kind, type_.size) == ("float", 32):
        sql = f"CAST({sql} AS FLOAT)"
    return column(f"CAST({sql} AS {physical(type_)})", type_)


def _collated(sql: str, type_: SqlType) -> str:
    return f'({sql} COLLATE "binary")' if type_.binary or type_.kind == "json" else sql


@dataclass(frozen=True)
class Relation:
    """A query whose columns are called c0, c1 and so on."""

    sql: str
    names: list[str]
    terms: list[Term]
    row: Row | None = None
    """Its one row, where that is known without asking DuckDB."""

    @property
    def types(self) -> list[SqlType]:
        return [term.type for term in self.terms]

    def columns(self, alias: str) -> list[Term]:
        """An untyped literal stays one, to take its type from an INSERT or a UNION."""
        return [
            term if term.kind in UNTYPED and term.constant else column(f"{alias}.c{at}", term.type, term.origin)
            for at, term in enumerate(self.terms)
        ]


def constant_row(terms: Sequence[Term]) -> Row | None:
    return tuple(term.value for term in terms) if all(term.constant for term in terms) else None


def select_list(terms: Sequence[Term]) -> str:
    return ", ".join(f"{term.sql} AS c{at}" for at, term in enumerate(terms))


class StatementContext:
    """What all the parts of one statement share."""

    def __init__(self, session: DatabaseSession, parameters: Sequence[Term] = (), describing: bool = False) -> None:
        self.session, self.flavour, self.parameters = session, session.flavour, parameters
        self.mysql = self.flavour is MYSQL
        self.strict = False
        """Set for a write, in which MySQL's warnings are errors."""
        self.describing = describing
        """Only the result's columns are wanted, so nothing may run."""
        self.defining = False
        """A view is being created, so its tables' names are fixed now."""
        self.prefix = ""
        """The WITH clause of a write, which goes before each of its queries."""
        self.written: dict[Name, Table] = {}
        """The tables as they were before this statement changed them, which is what its queries see."""
        self.reads: dict[Name, Table] = {}
        self._opened_at: dict[Name, int] = {}
        self.saw_guessed_types = False
        self.assumed: set[Name] = set()
        self.saw_system_tables = False
        self._aliases = 0

    @cached_property
    def now(self) -> datetime:
        return (self.session.store.stage.now or datetime.now)().astimezone(timezone.utc).replace(tzinfo=None)

    def alias(self) -> str:
        self._aliases += 1
        return f"t{self._aliases}"

    @contextmanager
    def own_aliases(self) -> Iterator[None]:
        """A query gives its aliases back, so that a repeated subquery gets the same SQL and matches its GROUP BY."""
        before = self._aliases
        yield
        self._aliases = before

    def table(self, parts: Sequence[str], *, reading: bool = False) -> Table:
        table = self.session.table(parts, reading=reading)
        self.saw_guessed_types |= table.guessed
        if table.assumed:
            self.assumed.add(table.name)
        if reading:
            table = self.reads[table.name] = self.written.get(table.name, table)
        return table

    def open_once(self, table: Table, place: int) -> None:
        """MySQL cannot use a temporary table twice in a statement. `place` is where the text names it."""
        if self.mysql and table.name.schema == TEMPORARY and self._opened_at.setdefault(table.name, place) != place:
            raise Fault.REOPENED(table.name.table)

    def call(
        self,
        body: Callable[..., Any],
        arguments: Sequence[Term],
        returns: SqlType,
        *bound: Any,
        takes_nulls: bool = False,
        volatile: bool = False,
    ) -> Term:
        """Apply a Python function: at once to constants, otherwise from inside DuckDB."""
        types = tuple(argument.type for argument in arguments)
        returns = inheriting(returns, types)
        function = PythonFunction(body, bound, types, returns, takes_nulls, volatile)
        if not volatile and all(argument.constant for argument in arguments):
            try:
                return constant(function([argument.value for argument in arguments], self.strict), returns)
            except RefusedError:
                # It may lie in a branch that no row takes, so it fails only when it runs.
                pass
        name = self.session.store.duck.function(function)
        return native(f"{name}({', '.join(exporting(term.sql, term.type) for term in arguments)})", returns)

    def rows(self, relation: Relation) -> list[Row]:
        if self.describing:
            return []
        if relation.row is not None:
            return [relation.row]
        columns = ", ".join(exporting(f"c{at}", type_) for at, type_ in enumerate(relation.types))
        sql = f"{self.prefix}SELECT {columns} FROM ({relation.sql})"
        return self.session.store.duck.rows(sql, relation.types, self.strict)

    def select(self, terms: Sequence[Term], rest: str = "") -> list[Row]:
        row = None if rest else constant_row(terms)
        return self.rows(Relation("" if row else f"SELECT {select_list(terms)} {rest}", [], list(terms), row))

    def value(self, term: Term) -> Any:
        if term.constant:
            return term.value
        rows = self.select([term])
        return rows[0][0] if rows else None
