"""A table's name, and what is known of its columns."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from dagtest.model.tables import Column

UNTYPED = "UNKNOWN"
"""The type of a column of which only the name is known."""


class SchemaName(NamedTuple):
    service: str
    parts: tuple[str, ...]
    """Shorter than a full name where the connection's project or database is unknown."""
    server: str | None = None

    def __str__(self) -> str:
        return ".".join(self.parts)

    @property
    def uri(self) -> str:
        return f"{self.service}://{self}"

    def may_be(self, other: "SchemaName") -> bool:
        """Whether both could mean one table. Two connections may lead to one server."""
        shared = min(len(self.parts), len(other.parts))
        return self.service == other.service and self.parts[-shared:] == other.parts[-shared:]


def name_of(uri: str, server: str | None) -> SchemaName:
    service, _, dotted = uri.partition("://")
    if service == "bigquery":
        return SchemaName(service, tuple(dotted.partition("$")[0].rsplit(".", 2)))
    return SchemaName(service, tuple(dotted.lower().split(".")), server)


class Known(Struct, frozen=True):
    columns: tuple[Column, ...]
    origin: str
    """The fixture file or the task that the columns come from."""
    names_doubt: str | None = None
    """Why the real table may have other columns."""
    types_doubt: str | None = None
    """Why the real columns may have other types."""
    key: tuple[str, ...] | None = None
    """The primary key in lower case; None if it is unknown."""
    is_guess: bool = False
    """The columns come from the SQL that uses the table, so they prove nothing about it."""
    may_be_outdated: bool = False
    """Nothing keeps the file that states the columns in step with production, whose table may have more."""
    may_describe_loads: bool = False
    """The file may list only what today's loads send. BigQuery keeps the columns that earlier loads gave a table."""
    was_complete: bool = False
    """The only doubt is that code may have added columns since, and it would hardly add a misspelling of one."""
    is_shared: bool = False
    """Another DAG gives the table these columns, so messages name it."""

    @property
    def is_typed(self) -> bool:
        return bool(self.columns) and all(column.type != UNTYPED for column in self.columns)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def has(self, name: str) -> bool:
        return name.lower() in map(str.lower, self.names)

    def with_column(self, name: str, column: Column | None) -> "Known":
        """Put a column in the place of the one of this name, or else at the end. None drops it."""
        place = next((index for index, old in enumerate(self.names) if old.lower() == name.lower()), len(self.columns))
        return replace(self, columns=(*self.columns[:place], *filter(None, [column]), *self.columns[place + 1 :]))

    def renamed(self, old: str, new: str) -> "Known":
        columns = (replace(one, name=new) if one.name.lower() == old.lower() else one for one in self.columns)
        return replace(self, columns=tuple(columns), key=None)

    def or_else(self, other: "Known") -> "Known":
        """Either may be the table that production has."""
        if [name.lower() for name in other.names] == [name.lower() for name in self.names]:
            if other.columns == self.columns:
                return self
            return replace(self, types_doubt=self.types_doubt or f"{other.origin} gives it other types")
        added = [column for column in other.columns if not self.has(column.name)]
        both = replace(self, columns=(*self.columns, *added))
        return both.doubted(f"{self.origin} and {other.origin} give it different columns")

    def doubted(self, reason: str) -> "Known":
        return replace(
            self,
            names_doubt=self.names_doubt or reason,
            types_doubt=self.types_doubt or reason,
            key=None,
            was_complete=False,
        )


def derived(columns: Iterable[Column], origin: str, sources: Iterable[Known], copies_names: bool) -> Known:
    """The result of a query, which is only as sure as the tables that it reads."""
    sources = list(sources)
    names_doubt = next((source.names_doubt for source in sources if source.names_doubt and copies_names), None)
    types_doubt = next((source.types_doubt for source in sources if source.types_doubt), None)
    return replace(
        Known(tuple(columns), origin, names_doubt, types_doubt, key=()),
        may_be_outdated=copies_names and any(source.may_be_outdated for source in sources),
        may_describe_loads=copies_names and any(source.may_describe_loads for source in sources),
    )
