"""A BigQuery in memory, on GoogleSQL's own analyser and reference evaluator."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dagtest.fakes.activity import Stage
from dagtest.fakes.bigquery import rest
from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.fixtures import read_fixtures, supplied_table
from dagtest.fakes.bigquery.jobs.runner import Jobs
from dagtest.fakes.bigquery.storage import cells
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.fakes.bigquery.storage.warehouse import HIDDEN, Warehouse
from dagtest.fakes.objects import BucketStore
from dagtest.fakes.web.messages import Request, Response
from dagtest.model.errors import InputError, MissingExtraError, UsageError
from dagtest.model.suggest import with_suggestion
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import coerce_rows
from dagtest.sql import googlesql
from dagtest.sql.googlesql import TableName
from dagtest.sql.googlesql.names import split_name
from dagtest.sql.googlesql.syntax import quote


class BigQuery:
    """Tables are named `project.dataset.table`, or `dataset.table` where only one project has it."""

    def __init__(self, fixtures: Path | None, stage: Stage, gcs: BucketStore, project: Callable[[], str]) -> None:
        if not googlesql.available():
            raise MissingExtraError("the fake BigQuery", "bigquery")
        self._project, self._lock = project, threading.RLock()
        self._warehouse = Warehouse(stage, gcs)
        self._supplied = read_fixtures(fixtures, self._warehouse)
        self.reset()

    def reset(self) -> None:
        with self._lock:
            self._warehouse.contents = self._supplied.copy()
            self._jobs = Jobs(self._warehouse)

    def answer(self, request: Request) -> Response:
        with self._lock:
            return rest.answer(self._jobs, request)

    def load(self, table: str, rows: Any, schema: Any = None) -> None:
        """Replace a table's rows with dicts, a file or a DataFrame. Its schema stays, unless it was only inferred."""
        with self._lock:
            name, warehouse = self._name(table), self._warehouse
            old = warehouse.destination(name, appends=True)
            old = old if old and old.kind == "TABLE" else None
            columns, records = _typed_rows(rows, schema, old, table)
            warehouse.ensure_dataset(name, always=True)
            new = supplied_table(name, columns, records, old, warehouse.now())
            warehouse.contents.tables[name] = replace(new, guessed=not schema and (not old or old.guessed))
            warehouse.contents.dropped.discard(name)

    def rows(self, table: str) -> list[dict[str, Any]]:
        found = self._table(table)
        if found.holds_rows:
            return _dicts(found)
        return self.query(f"SELECT * FROM {quote(str(found.name))}")

    def columns(self, table: str) -> list[Column]:
        return list(self._table(table).columns)

    def primary_key(self, table: str) -> tuple[str, ...]:
        constraints = self._table(table).resource.get("tableConstraints") or {}
        return tuple(constraints.get("primaryKey", {}).get("columns", ()))

    def partition_key(self, table: str) -> tuple[str, ...]:
        return tuple(filter(None, [self._table(table).partition_column]))

    def is_guessed(self, table: str) -> bool:
        return self._table(table).guessed

    def tables(self) -> list[str]:
        with self._lock:
            return sorted(str(name) for name in self._warehouse.contents.tables if not name.dataset.startswith(HIDDEN))

    def query(self, sql: str) -> list[dict[str, Any]]:
        """Run GoogleSQL, and give the rows of its last statement. Raises BigQueryError."""
        with self._lock:
            config = {"query": {"query": sql, "useLegacySql": False}}
            job = Jobs(self._warehouse).insert(self._project(), {"configuration": config})
        if job.error:
            raise job.error
        return _dicts(job.result) if job.result else []

    def fail_next(self, message: str = "dagtest was told to fail this request", reason: str = "invalid") -> None:
        """Fail the next job, or the next request that changes something. Clients retry some reasons by themselves."""
        self._jobs.planned_failures.append(BigQueryError(message, reason))

    def _name(self, table: str) -> TableName:
        parts = split_name(table.removeprefix("bigquery://").strip("`"))
        if len(parts) == 3:
            return TableName(*parts)
        if len(parts) != 2:
            raise UsageError(f"{table!r} is not a BigQuery table; write it as project.dataset.table")
        own = TableName(self._project(), *parts)
        found = [name for name in self._warehouse.contents.tables if list(name[1:]) == parts]
        if own in found or not found:
            return own
        if len(found) > 1:
            raise UsageError(f"{table!r} could be {' or '.join(map(str, found))}; name its project")
        return found[0]

    def _table(self, table: str) -> WarehouseTable:
        with self._lock:
            name = self._name(table)
            if found := self._warehouse.supply(name):
                return found
        raise UsageError(with_suggestion(f"BigQuery has no table {name}", str(name), self.tables()))


def _typed_rows(
    rows: Any, schema: Any, old: WarehouseTable | None, source: str
) -> tuple[list[Column], list[dict[str, Any]]]:
    if schema or not old or not old.columns:
        return coerce_rows(rows, schema, source=source)
    rows = list(rows) if isinstance(rows, Iterator) else rows
    try:
        return coerce_rows(rows, old.columns + old.pseudo_columns, source=source)
    except InputError:
        if not old.guessed:
            raise
    return coerce_rows(rows, source=source)


def _dicts(table: WarehouseTable) -> list[dict[str, Any]]:
    return [cells.as_dict(row, table.columns, cells.python_value) for row in table.rows]
