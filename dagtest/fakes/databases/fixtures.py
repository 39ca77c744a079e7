"""Loading a fixtures folder: its .sql files at once, and each table's rows when the table is first used."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from dagtest.fakes.databases.dumps import dumps_in, fixture_name, subject_of
from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.execution import execute
from dagtest.fakes.databases.given import columns_of, filled, filled_as_far_as_possible, table_from
from dagtest.fakes.databases.recording import uri
from dagtest.fakes.databases.session import Client, DatabaseSession
from dagtest.fakes.databases.storage.store import State, Store
from dagtest.fakes.databases.storage.tables import Name, Table
from dagtest.fakes.databases.values.plain import optional
from dagtest.model.errors import InputError
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import TableFixture, find_tables
from dagtest.sql.text.statements import Statement

_DOMAIN = re.compile(r"(?i)CREATE DOMAIN \S+ AS ((?:character |double )?\w+(?:\([\d, ]+\))?)(?! with|\[)")
_CREATES_A_VIEW = re.compile(r"^ CREATE (?:\S+ ){0,12}?VIEW ")


class _DumpedData(Client):
    """Stands in for the client while a pg_dump file is loaded."""

    data = b""

    def receive_file(self, name: str, width: int) -> bytes:
        return self.data


class _Step(NamedTuple):
    statement: Statement
    path: Path
    line: int
    session: DatabaseSession


class Fixtures:
    def __init__(self, folder: Path | None, store: Store) -> None:
        self._folder, self._store, self._flavour = folder, store, store.flavour
        found = find_tables(folder, self._flavour.value)
        self._files: dict[Name, TableFixture] = {
            fixture_name(name, self._flavour): file for name, file in found.items()
        }
        self._baseline = State()

    def load(self) -> None:
        store, stage = self._store, self._store.stage
        state = store.state = State({self._flavour.default_schema, *(name.schema for name in self._files)} - {""})
        # The first use may come in the middle of a task, which has no part in this.
        activity, stage.activity = stage.activity, None
        try:
            views = [view for dump in dumps_in(self._folder, self._flavour) for view in self._run(*dump)]
            for name, file in self._files.items():
                schema_only = table_from(name, file.schema() or [], self._flavour, guessed=file.schema_path is None)
                state.tables[name] = replace(state.tables.get(name, schema_only).as_plain_table(), unfilled=True)
            for view in views:
                self._apply(view)
        finally:
            stage.activity = activity
        state.dropped.clear()
        store.only_database = next(iter(state.schemas)) if len(state.schemas) == 1 else ""
        self._baseline = state.copy()

    def reset(self) -> None:
        self._store.state = self._baseline.copy()

    def _run(self, schema: str, path: Path, statements: list[tuple[Statement, int, bytes]]) -> list[_Step]:
        """Gives the views that must wait, as they read tables of other files."""
        client, waiting = _DumpedData(), []
        session = DatabaseSession(self._store, client=client, loads=True)
        session.use(schema)
        for statement, line, data in statements:
            step, client.data = _Step(statement, path, line, session), data
            if not self._apply(step, may_wait=True):
                waiting.append(step)
        session.end_transaction(commit=True)
        return waiting

    def _apply(self, step: _Step, may_wait: bool = False) -> bool:
        subject = subject_of(step.statement, self._flavour) if step.statement.verb == "CREATE" else None
        if subject and subject.kind == "function":
            self._store.state.routines.add(subject.parts[-1])
            return True
        if subject and (domain := _DOMAIN.match(step.statement.text)):
            self._store.state.domains[subject.parts[-1]] = domain[1]
            return True
        try:
            execute(step.session, step.statement)
        except SqlError as error:
            step.session.aborted = False
            lacks_table = error.fault is Fault.NO_TABLE and step.statement.find(_CREATES_A_VIEW) is not None
            if lacks_table and may_wait:
                return False
            if lacks_table:
                what = f"a view of the absent table {error.details[0]}"
            elif isinstance(error, UnsupportedError):
                what = str(error.details[0])
            # mysqldump turns strict mode off, since a table may hold zero dates and empty ENUM values.
            elif not step.session.is_strict and error.fault in (Fault.DATE_RANGE, Fault.TRUNCATED):
                what = f"the value {error.details[1]!r}"
            else:
                raise InputError(step.path, step.line, error.message(self._flavour)) from None
            self._set_aside(step.statement, f"{what}, which {step.path.name}:{step.line} uses", step.session)
        return True

    def _set_aside(self, statement: Statement, reason: str, session: DatabaseSession) -> None:
        """A statement that cannot be run costs only the table that it is about, and only when that is used."""
        subject = subject_of(statement, self._flavour)
        if subject is None or subject.kind != "table":
            return
        state, name = self._store.state, session.resolve(subject.parts)
        if name in state.tables and subject.role == "guards":
            state.tables[name] = replace(state.tables[name], unwritable=f"{reason} for {name}")
        else:
            state.unusable.setdefault(name, f"{reason} for {name}")

    def fill(self, table: Table, reading: bool) -> Table:
        """Give a table the rows of its data file or, if it has none and is about to be read, generated ones."""
        store, file = self._store, self._files.get(table.name)
        if file and file.data_path:
            columns, rows = file.read(optional(columns_of(table)), partial=True)
            if table.guessed:
                # Inference follows BigQuery, whose TIMESTAMP has a zone. In these servers most have none.
                columns = [Column(own.name, "DATETIME") if own.type == "TIMESTAMP" else own for own in columns]
                table = table_from(table.name, columns, self._flavour, guessed=True)
            table = filled(table, rows, store)
            self._baseline.tables[table.name] = table
            self._baseline.counters |= {name: store.state.counters[name] for name in table.sequences}
        elif reading and store.stage.generate_rows:
            table = self._generated(table, store.stage.generate_rows(uri(self._flavour, table.name), columns_of(table)))
        store.state.tables[table.name] = table
        return table

    def _generated(self, table: Table, rows: list[dict[str, Any]]) -> Table:
        self._store.stage.note(f"the rows of {uri(self._flavour, table.name)} were generated")
        return filled_as_far_as_possible(table, rows, self._store)
