"""A fake database, as tests and the hub see it."""

import importlib.util
import pkgutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases import catalog, functions, statements, translate
from dagtest.fakes.databases.catalog.listing import visible_tables
from dagtest.fakes.databases.errors import Fault, QueryError, SqlError
from dagtest.fakes.databases.execution import execute, statements_of
from dagtest.fakes.databases.fixtures import Fixtures
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour
from dagtest.fakes.databases.given import columns_of, filled, table_from
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.stand_ins import supply
from dagtest.fakes.databases.statements.registry import Result
from dagtest.fakes.databases.storage.store import Store
from dagtest.fakes.databases.storage.tables import Name, Table
from dagtest.fakes.databases.values.plain import optional, to_plain
from dagtest.fakes.databases.wire.data_api import DataApi
from dagtest.fakes.objects import BucketStore
from dagtest.model.suggest import with_suggestion
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import coerce_rows
from dagtest.sql.text.lexer import quote

# Each of these modules registers its own system tables, functions, statements or rules.
for _package in (catalog, functions, statements, translate):
    for _module in pkgutil.walk_packages(_package.__path__, f"{_package.__name__}."):
        importlib.import_module(_module.name)


class Database:
    flavour: ClassVar[Flavour]

    def __init__(self, fixtures: Path | None, stage: Stage, s3: BucketStore | None = None) -> None:
        if importlib.util.find_spec("duckdb") is None:
            raise ModuleNotFoundError("No module named 'duckdb'", name="duckdb")
        self._store = Store(self.flavour, stage, s3)
        self._fixtures = Fixtures(fixtures, self._store)
        self._store.fill, self._store.supply = self._fixtures.fill, supply
        self._fixtures.load()
        self.note: str | None = None

    def explain(self, remedy: str, note: str | None) -> None:
        """Say what to do about SQL that this engine does not support, and why it is in use."""
        self._store.remedy, self.note = remedy, note

    def serve(self, connection: socket.socket) -> None:
        """Talk to one client until it leaves."""
        if self.note:
            self._store.stage.note(self.note)
        if self.flavour is MYSQL:
            from dagtest.fakes.databases.wire.mysql import MySqlConnection

            MySqlConnection(connection, self._store).serve()
        else:
            from dagtest.fakes.databases.wire.postgres import PostgresConnection

            PostgresConnection(connection, self._store).serve()

    def load(self, table: str, rows: Any, schema: Any = None) -> None:
        """Replace a table's rows with dicts, a file or a DataFrame. Without `schema`, a known table keeps its own."""
        with self._session() as session:
            state, name = self._store.state, self._name(table, session)
            known = None if schema else _kept_definition(name, rows, session)
            columns, typed = coerce_rows(
                rows, optional(columns_of(known)) if known else schema, partial=True, source=table
            )
            definition = known or table_from(name, columns, self.flavour, guessed=not schema)
            empty = definition.as_plain_table().emptied()
            state.counters |= {sequence: state.counters[sequence].restarted() for sequence in empty.sequences}
            state.tables[name] = filled(empty, typed, self._store)
            state.schemas.update(filter(None, [name.schema]))
            state.unusable.pop(name, None)

    def rows(self, table: str) -> list[dict[str, Any]]:
        found = self._table(table)
        if found.query is not None:
            parts = (quote(part, self.flavour.value) for part in found.name if part)
            return self.query(f"SELECT * FROM {'.'.join(parts)}")
        names, types = [field.name for field in found.fields], [field.type for field in found.fields]
        return self._dicts(Result("SELECT", None, names, types, list(found.rows.values())))

    def columns(self, table: str) -> list[Column]:
        return columns_of(self._table(table))

    def primary_key(self, table: str) -> tuple[str, ...]:
        return self._table(table).primary_key

    def is_guessed(self, table: str) -> bool:
        return self._table(table).guessed

    def tables(self) -> list[str]:
        with self._session() as session:
            return [str(table.name) for table in visible_tables(session)]

    def query(self, sql: str) -> list[dict[str, Any]]:
        """Run one or more statements, and give the rows of the last."""
        with self._session() as session:
            results = [execute(session, statement) for statement in statements_of(sql, session)]
            session.end_transaction(commit=True)
            return self._dicts(results[-1]) if results else []

    def fail_next(self, message: str = "dagtest was told to fail this statement") -> None:
        """Fail the next statement, apart from those that drivers send by themselves."""
        self._store.failures.append(message)

    def reset(self) -> None:
        with self._store.lock:
            self._fixtures.reset()
            self._store.failures.clear()

    def close(self) -> None:
        with self._store.lock:
            self._store.duck.close()

    @contextmanager
    def _session(self) -> Iterator[DatabaseSession]:
        with self._store.lock:
            try:
                yield DatabaseSession(self._store)
            except SqlError as error:
                raise QueryError(error.message(self.flavour)) from None

    def _parts(self, table: str) -> list[str]:
        name = table.rpartition("://")[2]
        return (name.lower() if self.flavour is REDSHIFT else name).split(".")

    def _name(self, table: str, session: DatabaseSession) -> Name:
        """A table that only the repository defines is made now."""
        name = session.resolve(self._parts(table))
        if not (session.workspace.find(name) or session.workspace.was_dropped(name)):
            supply(session, name, None)
        return name

    def _table(self, table: str) -> Table:
        with self._session() as session:
            try:
                self._name(table, session)
                return session.table(self._parts(table), probing=True)
            except SqlError as error:
                if error.fault is not Fault.NO_TABLE:
                    raise
                message = f"the fake {self.flavour.label} has no table {table}"
                raise QueryError(with_suggestion(message, table, self.tables())) from None

    def _dicts(self, result: Result) -> list[dict[str, Any]]:
        columns = list(zip(result.names, result.types, strict=True))
        return [
            {name: to_plain(value, type_, self.flavour) for (name, type_), value in zip(columns, row, strict=True)}
            for row in result.rows
        ]


def _kept_definition(name: Name, rows: Any, session: DatabaseSession) -> Table | None:
    known = session.store.state.tables.get(name)
    if known is None or not known.guessed:
        return known
    # New rows give a better guess than old ones, unless there are none.
    return session.table(name) if isinstance(rows, list) and not rows else None


class MySql(Database):
    flavour = MYSQL


class Postgres(Database):
    flavour = POSTGRES


class Redshift(Database):
    flavour = REDSHIFT

    def __init__(self, fixtures: Path | None, stage: Stage, s3: BucketStore) -> None:
        super().__init__(fixtures, stage, s3)
        self.data_api = DataApi(self._store).answer
