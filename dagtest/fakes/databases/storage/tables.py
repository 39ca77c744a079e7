"""What a table is. A change makes a new one, so a transaction, a savepoint or a reset is only a kept reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.values.types import SqlType

Row = tuple[Any, ...]
TEMPORARY = "pg_temp"
"""The schema of a session's temporary tables, in every dialect."""


class Name(NamedTuple):
    schema: str
    table: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.table}" if self.schema not in ("", TEMPORARY) else self.table


@dataclass(frozen=True)
class Field:
    name: str
    type: SqlType
    required: bool = False
    default: exp.Expr | None = None
    on_update: exp.Expr | None = None
    computed: exp.Expr | None = None
    sequence: str | None = None
    """The counter behind AUTO_INCREMENT, SERIAL or IDENTITY."""
    serial: bool = False
    """The counter is Postgres's SERIAL, which is only a default."""
    always: bool = False
    """An identity that takes no explicit value."""


@dataclass(frozen=True)
class Key:
    """An index, or the constraint that it stands for."""

    name: str
    columns: tuple[str, ...]
    unique: bool = False
    primary: bool = False
    index_only: bool = False
    """Postgres's CREATE INDEX made it, so it is no constraint even if it is unique."""
    implied: bool = False
    """MySQL made it for a foreign key, and drops it when another index can serve."""

    def starts_with(self, columns: tuple[str, ...]) -> bool:
        return [name.lower() for name in self.columns[: len(columns)]] == [name.lower() for name in columns]


@dataclass(frozen=True)
class Check:
    name: str
    condition: exp.Expr


@dataclass(frozen=True)
class ForeignKey:
    name: str
    columns: tuple[str, ...]
    parent: Name
    parent_columns: tuple[str, ...]
    """Empty for the parent's primary key."""
    on_delete: str = "RESTRICT"
    on_update: str = "RESTRICT"


@dataclass(frozen=True, eq=False)
class Table:
    name: Name
    fields: tuple[Field, ...] = ()
    keys: tuple[Key, ...] = ()
    checks: tuple[Check, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    rows: Mapping[int, Row] = field(default_factory=dict)
    indexes: Mapping[Key, Mapping[Row, int]] = field(default_factory=dict)
    """For each enforced key, the id of the row that holds each value."""
    query: exp.Expr | None = None
    """Set for a view."""
    materialized: bool = False
    live: bool = False
    """A fixture's materialized view follows its tables until it is refreshed, as their rows are read later."""
    unpopulated: bool = False
    """A materialized view that was made WITH NO DATA."""
    depends_on: frozenset[Name] = frozenset()
    any_case: bool = False
    """Column names match in any letter case."""
    guessed: bool = False
    """Its types were inferred from data, so the real table's may differ."""
    undeclared: bool = False
    """No CREATE TABLE made it, so the real table may have keys that it lacks."""
    assumed: bool = False
    """Its columns are guessed from the statements that use it."""
    unfilled: bool = False
    """A fixture whose rows have not been read or generated yet."""
    unwritable: str = ""
    """The trigger or index of a fixture that the fake cannot apply, and so refuses to write past."""
    drop_on_commit: bool = False
    partitions: Mapping[str, exp.Expr] = field(default_factory=dict)
    """MySQL's RANGE and LIST partitions. A row is in the first whose condition it meets."""
    partitioned_by: exp.Expr | None = None
    has_all_partitions: bool = False
    """Not so in a fixture, since production adds partitions as time passes."""
    collation: str = ""
    """What MySQL gives to the text columns that name none."""

    @property
    def is_view(self) -> bool:
        return self.query is not None and not self.materialized

    @property
    def kind(self) -> str:
        """As CREATE and DROP call it."""
        if self.query is None:
            return "TABLE"
        return "MATERIALIZED VIEW" if self.materialized else "VIEW"

    @property
    def primary_key(self) -> tuple[str, ...]:
        return next((key.columns for key in self.keys if key.primary), ())

    @property
    def sequences(self) -> list[str]:
        return [own.sequence for own in self.fields if own.sequence]

    def find(self, column: str) -> int | None:
        for position, known in enumerate(self.fields):
            if known.name == column or (self.any_case and known.name.lower() == column.lower()):
                return position
        return None

    def position(self, column: str, fault: Fault = Fault.NO_COLUMN) -> int:
        if (position := self.find(column)) is None:
            raise fault(column)
        return position

    def positions(self, columns: Sequence[str]) -> list[int]:
        return [self.position(column) for column in columns]

    def with_field(self, at: int, changed: Field) -> "Table":
        return replace(self, fields=(*self.fields[:at], changed, *self.fields[at + 1 :]))

    def as_plain_table(self) -> "Table":
        """Rows that are given for a view stand in for its query."""
        if self.query is None:
            return self
        return Table(self.name, self.fields, self.keys, any_case=self.any_case, guessed=self.guessed, undeclared=True)

    def emptied(self) -> "Table":
        return replace(self, rows={}, indexes={})


@dataclass(frozen=True)
class Counter:
    next: int = 1
    step: int = 1
    start: int = 1

    def restarted(self) -> "Counter":
        return replace(self, next=self.start)
