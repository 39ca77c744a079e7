"""What a statement's names can refer to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dagtest.model.tables import Column
from dagtest.sql.googlesql.syntax import SyntaxNode

Row = tuple[Any, ...]

PARTITION_COLUMNS = (Column("_PARTITIONTIME", "TIMESTAMP"), Column("_PARTITIONDATE", "DATE"))
TABLE_SUFFIX = Column("_TABLE_SUFFIX", "STRING")
FILE_NAME = Column("_FILE_NAME", "STRING")


class CatalogTable(NamedTuple):
    columns: Sequence[Column]
    pseudo_columns: Sequence[Column] = ()
    """Columns that `*` leaves out. Their cells come last in each row."""
    rows: Sequence[Row] = ()


class Value(NamedTuple):
    type: Column
    """Its name means nothing."""
    data: Any = None


@dataclass(frozen=True)
class CatalogScope:
    """Tables and routines are asked for by their dotted names, as written. Other names are kept in lower case."""

    table: Callable[[str], CatalogTable | None] = lambda _: None
    routine: Callable[[str], SyntaxNode | None] = lambda _: None
    """Gives the CREATE statement of a function or a table function."""
    variables: Mapping[str, Value] = field(default_factory=dict)
    parameters: Mapping[str, Value] | Sequence[Value] | None = ()
    """None lets each parameter take the type that its place suggests."""
    system_variables: Mapping[str, Any] = field(default_factory=dict)
    """Values, which only evaluation needs. The rest are NULL."""
