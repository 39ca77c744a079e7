"""One connection: its transaction, its settings, and how it finds tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, SYSTEM_SCHEMAS
from dagtest.fakes.databases.recording import record, uri
from dagtest.fakes.databases.storage.store import Savepoint, Store, WorkingCopy
from dagtest.fakes.databases.storage.tables import TEMPORARY, Name, Table
from dagtest.fakes.databases.values.show import show
from dagtest.fakes.databases.values.types import NUMBERS, TEXT, SqlType
from dagtest.fakes.databases.variables import DEFAULT_SETTINGS
from dagtest.model.runs import Touch
from dagtest.model.tables import Mode

if TYPE_CHECKING:
    from dagtest.fakes.databases.statements.registry import Result

_SYSTEM_PREFIXES = ("pg_", "stl_", "stv_", "svl_", "svv_", "svcs_", "sys_")


class Client:
    """The other end of COPY and LOAD DATA LOCAL."""

    def receive_file(self, name: str, width: int) -> bytes:
        raise UnsupportedError("receiving a file without a client")

    def send_file(self, lines: list[str], width: int) -> None:
        raise UnsupportedError("sending a file without a client")


class DatabaseSession:
    def __init__(self, store: Store, database: str = "", client: Client | None = None, loads: bool = False) -> None:
        self.store, self.flavour, self.database, self.client = store, store.flavour, database, client or Client()
        self.workspace = WorkingCopy(store)
        self.search_path = [database if self.flavour is MYSQL else self.flavour.default_schema]
        self.settings = dict(DEFAULT_SETTINGS[self.flavour])
        self.variables: dict[str, tuple[Any, SqlType]] = {}
        self.cursors: dict[str, Result] = {}
        """The results of DECLARE, less the rows that were fetched."""
        self.in_transaction = False
        self.in_script = False
        """Several statements came in one message, which Postgres runs as a transaction of its own."""
        self.aborted = False
        self.read_only = False
        self.savepoints: list[tuple[str, Savepoint]] = []
        self.growing: Table | None = None
        """What the open transaction's latest statement inserted into. Nothing else holds its rows."""
        self.counts_found_rows = False
        self.loading_fixtures = loads
        self.last_results = {"row_count": -1, "pg_last_copy_id": -1}
        """What LAST_INSERT_ID(), pg_last_copy_count() and their kin give, by the function's name. The rest give 0."""
        self._temporary_homes: dict[str, str] = {}
        """In MySQL a temporary table belongs to a database, and hides only that database's table of its name."""

    @property
    def autocommit(self) -> bool:
        return self.settings.get("autocommit", 1) == 1

    @property
    def is_strict(self) -> bool:
        """Otherwise MySQL adjusts a value that does not fit its column."""
        mode = str(self.settings.get("sql_mode", "STRICT")).upper()
        return "STRICT" in mode or "TRADITIONAL" in mode

    @property
    def zone(self) -> str | None:
        """MySQL's time zone, unless it is UTC."""
        zone = str(self.settings.get("time_zone", "UTC"))
        return None if zone.upper() in ("UTC", "SYSTEM", "+00:00") else zone

    @property
    def checks_foreign_keys(self) -> bool:
        return not self.loading_fixtures and self.settings.get("foreign_key_checks", 1) == 1

    def end_transaction(self, commit: bool) -> None:
        keep = commit and not self.aborted
        self.in_transaction = self.aborted = False
        self.savepoints, self.growing = [], None
        if keep:
            self.workspace.commit()
        else:
            self.workspace.rollback()

    def close(self) -> None:
        with self.store.lock:
            self.end_transaction(commit=False)

    def change(self, attribute: str, value: object, *, local: bool) -> None:
        """Postgres's SET, which a rollback undoes. A `local` one ends with the transaction."""
        self.workspace.assign(vars(self), attribute, value, local=local)

    def assign(self, variable: str, value: Any, type_: SqlType) -> tuple[Any, SqlType]:
        """MySQL's user variables hold numbers and text; anything else becomes text."""
        if value is not None and type_.kind not in ("bool", "bytes", *NUMBERS):
            value, type_ = show(value, type_, MYSQL), TEXT
        self.variables[variable.lower()] = value, type_
        return value, type_

    def use(self, database: str) -> None:
        self.require_schema(database)
        self.search_path = [database]

    def resolve(self, parts: Sequence[str]) -> Name:
        """The table that a dotted name means, whether or not it exists. A leading database is the only one there is."""
        if self._means_temporary(parts):
            return Name(TEMPORARY, parts[-1])
        if len(parts) > 1:
            return Name(parts[-2], parts[-1])
        schemas = list(self.search_path)
        if self.search_path == [""]:
            schemas += sorted(self.store.state.schemas)
        names = (Name(schema, parts[0]) for schema in schemas)
        found = [name for name in names if self.workspace.find(name) or name in self.store.state.unusable]
        if len(found) > 1 and found[0].schema not in self.search_path:
            raise UnsupportedError(f"choosing between {found[0]} and {found[1]}; give the connection a schema")
        return found[0] if found else Name(self.default_schema, parts[0])

    def _means_temporary(self, parts: Sequence[str]) -> bool:
        if self.workspace.find(Name(TEMPORARY, parts[-1])) is None:
            return False
        if self.flavour is not MYSQL:
            return len(parts) == 1
        return self._schema_in(parts) in ("", self._temporary_homes[parts[-1]])

    def _schema_in(self, parts: Sequence[str]) -> str:
        return parts[-2] if len(parts) > 1 else self.default_schema

    @property
    def default_schema(self) -> str:
        schemas = self.store.state.schemas
        if self.search_path == [""]:
            return self.store.only_database
        usable = (name for name in self.search_path if name in schemas or self.on_demand)
        return next(usable, self.search_path[0])

    @property
    def on_demand(self) -> bool:
        """Whether what nobody supplied may still exist in production."""
        return self.loading_fixtures or self.store.stage.activity is not None

    def new_name(self, parts: Sequence[str], temporary: bool = False) -> Name:
        schema, table = self._schema_in(parts), parts[-1]
        if not (temporary or table.startswith("#")):
            self.require_schema(schema)
            return Name(schema, table)
        name = Name(TEMPORARY, table)
        if self.flavour is MYSQL and self.workspace.find(name) and not self._means_temporary(parts):
            raise UnsupportedError(f"temporary tables named {table} in two databases")
        self._temporary_homes[table] = schema
        return name

    def require_schema(self, schema: str) -> None:
        own = self.database if self.flavour is MYSQL else ""
        if schema not in ("", TEMPORARY, own, *self.store.state.schemas):
            if not self.on_demand:
                raise Fault.NO_SCHEMA(schema)
            self.store.state.schemas.add(schema)

    def table(self, parts: Sequence[str], *, reading: bool = False, probing: bool = False) -> Table:
        name = self.resolve(parts)
        if reason := self.store.state.unusable.get(name):
            raise UnsupportedError(reason)
        table = self.workspace.find(name)
        if table is None:
            if self._may_be_system_table(parts):
                raise UnsupportedError(f"the system table {'.'.join(parts)}")
            is_explained = probing or self.workspace.was_dropped(name) or name.table.startswith("#")
            error = Fault.NO_TABLE(name if self.flavour is MYSQL else ".".join(parts))
            raise error if is_explained else error.lacking(name)
        # While fixtures load, a table is filled only if nothing else tells its columns.
        due = table.unfilled and (not table.fields or not self.loading_fixtures)
        if due and self.store.state.tables.get(name) is table:
            return self.store.fill(table, reading)
        return table

    def _may_be_system_table(self, parts: Sequence[str]) -> bool:
        if len(parts) > 1:
            return parts[-2] in SYSTEM_SCHEMAS
        return self.flavour is not MYSQL and parts[0].startswith(_SYSTEM_PREFIXES)

    def write(self, table: Table, mode: Mode, **counts: int) -> None:
        self._put(table.name, table, Touch(uri(self.flavour, table.name), mode, len(table.rows), **counts))

    def write_nothing(self, name: Name) -> None:
        """CREATE TABLE IF NOT EXISTS counts as a touch even when the table is there."""
        record(self.store.stage, Touch(uri(self.flavour, name), "create"))

    def drop(self, name: Name) -> None:
        self._put(name, None, Touch(uri(self.flavour, name), "drop"))

    def _put(self, name: Name, table: Table | None, touch: Touch) -> None:
        if self.read_only and name.schema != TEMPORARY:
            raise Fault.READ_ONLY()
        self.workspace.put(name, table, touch)

    def require_no_transaction(self, command: str) -> None:
        if self.in_transaction or self.in_script:
            raise Fault.IN_TRANSACTION(command)
