"""The columns that tables have before a DAG runs: by other DAGs, the fixtures, or the repository's schemas."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from dagtest.model.errors import InputError, MissingExtraError
from dagtest.model.findings import Location
from dagtest.model.sql import SqlProblem, TableShape, table_key, uri_of
from dagtest.model.tables import Service
from dagtest.repo.fixtures.records import MAX_FILE_BYTES
from dagtest.repo.fixtures.schema import read_schema
from dagtest.repo.fixtures.tables import SCHEMA_SUFFIX, TableFixture, ddl_files, find_starters, find_tables
from dagtest.repo.schema_files import SchemaFile
from dagtest.repo.text import read_text
from dagtest.sql.schemas.ddl import Script
from dagtest.sql.schemas.known import UNTYPED, Known, SchemaName, name_of
from dagtest.sql.schemas.replay import replay
from dagtest.sql.schemas.repository import RepositorySchemas
from dagtest.sql.schemas.shared import merged, over_stated

_Entry = Known | TableFixture | InputError | None


class Catalog:
    """Reads a service's files when one of its tables is first asked for."""

    def __init__(self, fixtures_dir: Path | None, root: Path | None, schemas: Sequence[str] = ()) -> None:
        self._dir, self._root = fixtures_dir, root or (fixtures_dir and fixtures_dir.parent)
        self.repository = RepositorySchemas(self._root or Path(), schemas)
        self._services: dict[str, dict[str, dict[SchemaName, _Entry]]] = {}
        self._starters: dict[str, dict[str, Path]] = {}
        self._broken: dict[str, InputError] = {}
        self.shared: Sequence[TableShape] = ()
        """What other DAGs make of tables."""
        self.connection: str | None = None
        """That of the SQL which is being checked."""
        self.looked_up: list[str] = []
        self.errors: list[SqlProblem] = []
        """The faults of the files behind the look-ups. The caller renews both lists."""

    def relative(self, path: Path | str) -> str:
        is_inside = self._root and Path(path).is_relative_to(self._root)
        return (Path(path).relative_to(self._root or "") if is_inside else Path(path)).as_posix()

    def get(self, name: SchemaName) -> Known | None:
        key = table_key(name.uri, self.connection)
        self.looked_up.append(key)
        written = merged([shape for shape in self.shared if shape.key == key])
        try:
            fixture = self._fixture(name)
            if fixture and written and (difference := _difference(fixture, written)):
                message = f"this fixture {difference} in {written.origin}, which writes the table"
                self.errors.append(
                    SqlProblem("fixture-outdated", Location(fixture.origin), message, "update one of them")
                )
            return over_stated(written, fixture or self.repository.find(name))
        except InputError as error:
            self._note(error)
            return None

    def without_fixture(self, name: SchemaName, shapes: Sequence[TableShape]) -> Known | None:
        """For a dry run, whose fakes have one database for all connections. Raises InputError for a bad file."""
        written = merged([shape for shape in shapes if uri_of(shape.key) == name.uri])
        return over_stated(written, self.repository.find(name)) or self._starter(name)

    def stated_in(self, name: SchemaName) -> str | None:
        """The fixture file that declares a table's schema."""
        known = self._fixture(name)
        return known.origin if known and known.origin.lower().endswith((".sql", SCHEMA_SUFFIX)) else None

    def _note(self, error: InputError) -> None:
        self.errors.append(SqlProblem("fixture", Location(self.relative(error.path), error.line), error.cause))

    def _starter(self, name: SchemaName) -> Known | None:
        if name.service not in self._starters:
            self._starters[name.service] = find_starters(self._dir, cast(Service, name.service))
        for dotted, path in self._starters[name.service].items():
            if name.may_be(name_of(f"{name.service}://{dotted}", None)):
                shown = self.relative(path)
                return Known(tuple(read_schema(path)), shown, is_guess=True).doubted(f"{shown} holds guesses")
        return None

    def _fixture(self, name: SchemaName) -> Known | None:
        if name.service not in self._services:
            self._services[name.service] = self._index(cast(Service, name.service))
        if name.service in self._broken:
            self._note(self._broken[name.service])
        namesakes = self._services[name.service].get(name.parts[-1], {})
        exact = name._replace(server=None)
        matches = [exact] if exact in namesakes else list(filter(name.may_be, namesakes))
        if len(matches) != 1:
            return None
        entry = namesakes[matches[0]]
        if isinstance(entry, TableFixture):
            entry = namesakes[matches[0]] = self._read(entry)
        if isinstance(entry, InputError):
            self._note(entry)
            return None
        return entry

    def _index(self, service: Service) -> dict[str, dict[SchemaName, _Entry]]:
        entries: dict[SchemaName, _Entry] = {}
        try:
            entries |= {
                name_of(f"{service}://{key}", None): one for key, one in find_tables(self._dir, service).items()
            }
            entries |= self._declared(service, entries)
        except InputError as error:
            self._broken[service] = error
            return {}
        by_table: dict[str, dict[SchemaName, _Entry]] = defaultdict(dict)
        for name, entry in entries.items():
            by_table[name.parts[-1]][name] = entry
        return by_table

    def _declared(self, service: Service, entries: dict[SchemaName, _Entry]) -> dict[SchemaName, Known | None]:
        definitions = []
        for folder, path in ddl_files(self._dir, service):
            script = Script(SchemaFile(path, self.relative(path), service=service), read_text(path, MAX_FILE_BYTES))
            script.is_migration = True
            definitions += [(one, folder) for one in script.definitions(service) if one.shapes_tables]

        def others(name: SchemaName) -> Known | None:
            entry = entries.get(name)
            known = self._read(entry) if isinstance(entry, TableFixture) else None
            return known if isinstance(known, Known) else None

        return replay(definitions, service, others)

    def _read(self, table: TableFixture) -> Known | InputError | None:
        try:
            if table.schema_path:
                return Known(tuple(table.schema() or ()), self.relative(table.schema_path))
            columns, _ = table.read()
        except InputError as error:
            return error
        except MissingExtraError:
            return None
        if not columns:
            return None
        path = self.relative(table.data_path or "")
        doubt = f"the types are guessed from {path}; state them in {Path(path).stem}.schema.json"
        return Known(tuple(columns), path, types_doubt=None if path.endswith(".parquet") else doubt)


def _difference(fixture: Known, written: Known) -> str | None:
    """A fixture may leave columns out."""
    if written.names_doubt:
        return None
    by_name = {column.name.lower(): column for column in written.columns}
    for column in fixture.columns:
        other = by_name.get(column.name.lower())
        if other is None and not column.name.upper().startswith("_PARTITION"):
            return f"has the column {column.name}, and there is none"
        is_sure = not (fixture.types_doubt or written.types_doubt)
        if other and is_sure and UNTYPED not in (column.type, other.type) and column.type != other.type:
            return f"gives {column.name} the type {column.type}, and it is {other.type}"
    return None
