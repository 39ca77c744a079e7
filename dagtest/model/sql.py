"""SQL as an operator would send it, and what analysis learns from it."""

from typing import Literal

from msgspec import Struct

from dagtest.model.code import Gap
from dagtest.model.findings import Location
from dagtest.model.tables import GLOBAL_SCHEMES, Access, Column

MADE_UP = "dagtest_unknown"
"""Rendered in place of a value that only a real run has: an XCom, conf, or a Variable that nobody supplied."""


class SqlText(Struct, kw_only=True, omit_defaults=True):
    """One rendered string of SQL, and how it is sent."""

    text: str
    dialect: str | None
    """A sqlglot dialect; None when the connection's type is unknown."""
    lines: list[Location] = []
    """For each line of the text, the line that the user would edit."""
    driver: str | None = None
    """The connection type, where it is not the dialect's own: `postgres` for Redshift through PostgresHook."""
    server: str | None = None
    connection: str | None = None
    """The id of a database's connection."""
    project: str | None = None
    namespace: str | None = None
    """The dataset, database or schema of unqualified names."""
    legacy: bool | None = False
    """None when a job leaves it to its project's default, and the settings do not give that."""
    binds_on_server: bool = False
    """The driver is psycopg 3, which sends a statement and its parameters apart."""
    parameters: dict[str, str | None] | list[str | None] | None = None
    """Bound parameters, by name or position, with their BigQuery types where known."""
    autocommit: bool | None = None
    """None when the operator manages this itself."""
    split_statements: bool | None = None
    destination: Access | None = None
    """The table that receives a BigQuery query job's result."""
    exported_to: str | None = None
    """The object that receives the result, in a format whose columns are in order. It may hold a `*`."""
    external_tables: list[str] = []
    """Names that the job's own configuration defines."""


class TableChange(Struct, omit_defaults=True):
    """A write that an operator makes without SQL: a load, a copy, an export, a created or deleted table."""

    access: Access
    columns: list[Column] | None = None
    like: str | None = None
    """The table whose schema is copied, or which is exported to an object with its columns in order."""
    more_columns: bool = False
    """The table also gets columns that are not listed, such as Hive partition keys."""
    loaded_from: list[str] = []
    """The objects whose columns fill the table's by position. Each may hold a `*`."""
    column_list: list[str] = []
    """The columns that they fill, where the operator lists those."""


def table_key(uri: str, connection: str | None) -> str:
    """Two DAGs surely mean one database's table only if they use one connection."""
    return uri if uri.startswith(GLOBAL_SCHEMES) else f"{uri}\n{connection}"


def uri_of(key: str) -> str:
    return key.partition("\n")[0]


class TableShape(Struct, frozen=True, omit_defaults=True):
    """A table as a DAG leaves it."""

    key: str
    location: Location
    columns: tuple[Column, ...] = ()
    """Empty if they are unknown."""
    names_doubt: str | None = None
    types_doubt: str | None = None
    dag_id: str = ""

    @property
    def origin(self) -> str:
        return f"DAG {self.dag_id} at {self.location.path}:{self.location.line}"


class SqlStep(Struct, omit_defaults=True):
    """One task's part in a DAG's flow of schemas."""

    task_id: str
    upstream: list[str] = []
    texts: list[SqlText] = []
    changes: list[TableChange] = []
    opaque: bool = False
    """The task runs the user's own code, which may alter any table."""
    shared: list[TableShape] = []
    """What other DAGs make of the tables that it uses."""


SqlFault = Literal[
    "syntax", "unknown-name", "type", "grouping", "duplicate-column", "invalid", "legacy", "foreign-syntax",
    "placeholders", "multiple-statements", "needs-autocommit", "fixture", "fixture-outdated", "column-order",
    "outer-column",
]  # fmt: skip


class SqlProblem(Struct, frozen=True):
    kind: SqlFault
    location: Location
    message: str
    help: str | None = None
    is_sure: bool = True
    """False if the fault may lie in a schema file that has fallen behind production."""


class SqlFacts(Struct, omit_defaults=True):
    """What one task's SQL does."""

    errors: list[SqlProblem] = []
    accesses: list[Access] = []
    gaps: list[Gap] = []
    shapes: list[TableShape] = []
    looked_up: list[str] = []
    """The keys of the tables whose columns it takes from outside its DAG."""
