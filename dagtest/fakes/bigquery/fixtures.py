"""Tables from fixtures/bigquery/ and from tests."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timezone
from pathlib import Path
from typing import Any

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.queries.session import QuerySession
from dagtest.fakes.bigquery.statements.script import run_script
from dagtest.fakes.bigquery.storage import cells, parsing, schemas
from dagtest.fakes.bigquery.storage.tables import LAYOUT_KEYS, WarehouseTable
from dagtest.fakes.bigquery.storage.warehouse import HIDDEN, Contents, Warehouse
from dagtest.model.errors import InputError
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import TableFixture, ddl_files, find_tables
from dagtest.repo.text import read_text
from dagtest.repo.yamlfile import read_yaml
from dagtest.sql.googlesql import PARTITION_COLUMNS, TableName, Unsupported
from dagtest.sql.googlesql.names import split_name

_POSITION = re.compile(r" at \[(\d+):\d+\]$")
_PSEUDO = {column.name for column in PARTITION_COLUMNS}


def read_fixtures(folder: Path | None, warehouse: Warehouse) -> Contents:
    """List the fixtures' tables, and run the .sql files beside them. No rows are read yet."""
    scratch = Warehouse(replace(warehouse.stage, activity=None, generate_rows=None, may_assume=False), warehouse.gcs)
    loaders = {}
    for dotted, fixture in find_tables(folder, "bigquery").items():
        name = _name(dotted, fixture.data_path or fixture.schema_path)
        loaders[name] = scratch.contents.tables[name] = _Loader(name, fixture, scratch)
    scripts = [(_name(f"{dotted}.{path.stem}", path), path) for dotted, path in ddl_files(folder, "bigquery")]
    for name in (*loaders, *(name for name, _ in scripts)):
        scratch.ensure_dataset(name, always=True)
    _run_scripts(scratch, scripts, loaders)
    tables = scratch.contents.tables
    for name, loader in loaders.items():
        loader.warehouse = warehouse
        # A script that only looked at a table leaves it to be read, or given generated rows, when a run needs it.
        if name in tables and tables[name] is loader.read:
            tables[name] = loader
    return scratch.contents


def _name(dotted: str, path: Path | None) -> TableName:
    parts = split_name(dotted)
    if len(parts) != 3:
        raise InputError(path or dotted, None, "put this file in a folder bigquery/<project>/<dataset>/")
    return TableName(*parts)


def _run_scripts(
    warehouse: Warehouse, scripts: list[tuple[TableName, Path]], loaders: dict[TableName, "_Loader"]
) -> None:
    """A script may need what another creates, so those that fail are tried again while any succeeds."""
    while scripts:
        failures = []
        for name, path in scripts:
            before = warehouse.contents.copy()
            try:
                run_script(_FixtureSession(warehouse, name, loaders), read_text(path))
            except (BigQueryError, Unsupported) as error:
                warehouse.contents = before
                failures.append((name, path, error))
        if len(failures) == len(scripts):
            _, path, first = failures[0]
            cause, *line = _POSITION.split(str(first))
            raise InputError(path, int(line[0]) if line else None, cause)
        scripts = [(name, path) for name, path, _ in failures]


class _FixtureSession(QuerySession):
    """A CREATE TABLE gives the definition of a table whose rows are in a data file."""

    def __init__(self, warehouse: Warehouse, name: TableName, loaders: dict[TableName, "_Loader"]) -> None:
        super().__init__(warehouse, name.project, name.dataset)
        self._loaders = loaders

    def define(self, table: WarehouseTable, replacing: bool) -> None:
        if table.kind != "TABLE" or table.rows or table.name.dataset.startswith(HIDDEN):
            super().define(table, replacing)
            return
        fixture = self._loaders[table.name].fixture if table.name in self._loaders else TableFixture(str(table.name))
        self.warehouse.ensure_dataset(table.name, always=True)
        loader = _Loader(table.name, fixture, self.warehouse, definition=table)
        self._loaders[table.name] = self.warehouse.contents.tables[table.name] = loader

    def exists(self, name: TableName) -> bool:
        return name not in self._loaders and super().exists(name)


@dataclass
class _Loader:
    name: TableName
    fixture: TableFixture
    warehouse: Warehouse
    definition: WarehouseTable | None = None
    read: WarehouseTable | None = None

    def __call__(self) -> WarehouseTable:
        stage, now = self.warehouse.stage, self.warehouse.now()
        if self.read is None:
            known = self.definition or self._described()
            columns, rows = self.fixture.read(known.columns + known.pseudo_columns if known else None)
            table = supplied_table(self.name, columns, rows, known, now)
            self.read = replace(table, guessed=not (known or self.fixture.schema_path))
        if self.fixture.data_path or not stage.generate_rows:
            return self.read
        generated = self.warehouse.generated_rows(self.name, self.read.columns)
        return supplied_table(self.name, self.read.columns, generated, self.read, now)

    def _described(self) -> WarehouseTable | None:
        """`bq show --format=json` also tells how a table is partitioned, and its key."""
        node = self.fixture.schema_path and read_yaml(self.fixture.schema_path)
        if not node or not isinstance(node.value, dict) or "schema" not in node.value:
            return None
        kept = (*LAYOUT_KEYS, "requirePartitionFilter", "tableConstraints")
        layout = {key: node.value[key].data() for key in kept if key in node.value}
        return WarehouseTable(
            self.name, layout | {"schema": {"fields": schemas.to_fields(self.fixture.schema() or ())}}
        )


def supplied_table(
    name: TableName,
    columns: Sequence[Column],
    rows: Sequence[Mapping[str, Any]],
    known: WarehouseTable | None,
    now: datetime,
) -> WarehouseTable:
    """A column named _PARTITIONTIME or _PARTITIONDATE says when each row was ingested."""
    ingestion = [column.name for column in columns if column.name.upper() in _PSEUDO]
    columns = [column for column in columns if column.name not in ingestion]
    if known and known.columns == tuple(columns):
        table = known
    else:
        table = WarehouseTable(name, {"schema": {"fields": schemas.to_fields(columns)}}, inferred=True)
    if ingestion and not table.pseudo_columns:
        table = replace(table.having(timePartitioning={"type": "DAY"}), inferred=False)
    stamp = str(cells.microseconds(now) // 1000)
    return table.having(creationTime=stamp, lastModifiedTime=stamp).holding(
        parsing.from_python(row, columns) + table.pseudo_cells(_ingested(row, ingestion) or now) for row in rows
    )


def _ingested(row: Mapping[str, Any], names: Sequence[str]) -> datetime | None:
    value = next(filter(None, map(row.get, names)), None)
    if isinstance(value, str):
        return parsing.from_text(value, PARTITION_COLUMNS[0])
    return value if value is None or isinstance(value, datetime) else datetime.combine(value, time(), timezone.utc)
