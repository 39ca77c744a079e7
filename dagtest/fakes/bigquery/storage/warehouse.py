"""The datasets, tables and routines that exist, and the record of what the running task does to them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dagtest.fakes.activity import REFUSED_WRITE, ColumnsOf, Stage
from dagtest.fakes.bigquery.errors import BigQueryError, already_exists, label, not_found
from dagtest.fakes.bigquery.storage import parsing, schemas
from dagtest.fakes.bigquery.storage.cells import microseconds
from dagtest.fakes.bigquery.storage.tables import TABLE_ID, WarehouseTable, split_decorator
from dagtest.fakes.google.conventions import Json
from dagtest.fakes.objects import BucketStore
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.model.tables import Column, Mode
from dagtest.repo.fixtures.records import MAX_CELLS
from dagtest.sql.googlesql import SyntaxNode, TableName, Unsupported
from dagtest.sql.googlesql.scope import Row

HIDDEN = "_dagtest"
"""Starts the names of the datasets for query results and temporary tables."""

DEFAULT_LOCATION = "US"

_DATASET_ID = re.compile(r"\w{1,1024}", re.ASCII)
_PROJECT_ID = re.compile(r"([\w.-]+:)?[\w-]+", re.ASCII)


@dataclass
class Contents:
    """Datasets have an empty `table` in their names."""

    datasets: dict[TableName, Json] = field(default_factory=dict)
    tables: dict[TableName, WarehouseTable | Callable[[], WarehouseTable]] = field(default_factory=dict)
    """A fixture's table is read when it is first used."""
    routines: dict[TableName, SyntaxNode] = field(default_factory=dict)
    assumed: set[TableName] = field(default_factory=set)
    """Datasets that nobody created: a task wrote to them, so they are taken to exist in production."""
    dropped: set[TableName] = field(default_factory=set)
    """These are known not to exist."""
    locations: dict[TableName, str] = field(default_factory=dict)
    """Of the datasets that were created with one. Any other may be anywhere in production."""

    def copy(self) -> "Contents":
        return Contents(*(part.copy() for part in vars(self).values()))


@dataclass
class Place:
    """Where a job runs. One that does not say runs where the first dataset that it uses is."""

    location: str | None


def dataset_of(name: TableName) -> TableName:
    return name._replace(table="")


def uri(name: TableName) -> str:
    return f"bigquery://{name}"


class Warehouse:
    def __init__(self, stage: Stage, gcs: BucketStore) -> None:
        self.stage, self.gcs = stage, gcs
        self.contents = Contents()
        self._place: Place | None = None

    @contextmanager
    def running_in(self, location: str | None) -> Iterator[Place]:
        """A job cannot see the datasets of other locations."""
        self._place = Place(location)
        try:
            yield self._place
        finally:
            self._place = None

    def now(self) -> datetime:
        return self.gcs.now()

    def milliseconds(self) -> str:
        return str(microseconds(self.now()) // 1000)

    def dataset(self, name: TableName) -> Json:
        name = dataset_of(name)
        if name not in self.contents.datasets:
            _check_dataset_name(name)
            self._note_missing(name)
            raise not_found("Dataset", name)
        return self.contents.datasets[name]

    def create_dataset(self, name: TableName, resource: Json) -> None:
        _check_dataset_name(name)
        if name in self.contents.datasets and name not in self.contents.assumed:
            raise already_exists("Dataset", name)
        times = dict.fromkeys(("creationTime", "lastModifiedTime"), self.milliseconds())
        self.contents.datasets[name] = resource | times | {"location": resource.get("location") or DEFAULT_LOCATION}
        if resource.get("location"):
            self.contents.locations[name] = resource["location"]
        self.contents.assumed.discard(name)
        self._note_present(name)

    def ensure_dataset(self, name: TableName, always: bool = False) -> None:
        """While a task runs, any dataset that it has not dropped is taken to exist."""
        name = dataset_of(name)
        if name.dataset.startswith(HIDDEN) or name in self.contents.datasets:
            return
        if always or (self.stage.activity is not None and name not in self.contents.dropped):
            self.create_dataset(name, {})
            self.contents.assumed.add(name)
        self.dataset(name)

    def drop_dataset(self, name: TableName, with_contents: bool) -> None:
        self.dataset(name)
        tables = self.names(name)
        routines = [routine for routine in self.contents.routines if dataset_of(routine) == name]
        if (tables or routines) and not with_contents:
            raise BigQueryError(f"Dataset {label(name)} is still in use", "resourceInUse")
        for table in tables:
            self.drop(table)
        for routine in routines:
            del self.contents.routines[routine]
        del self.contents.datasets[name]
        self.contents.locations.pop(name, None)
        self.contents.dropped.add(name)

    def names(self, dataset: TableName) -> list[TableName]:
        return sorted(name for name in self.contents.tables if name[:2] == dataset[:2])

    def find(self, name: TableName) -> WarehouseTable | None:
        self._check_location(name)
        table = self.contents.tables.get(name)
        if callable(table):
            table = self.contents.tables[name] = table()
        return table

    def supply(
        self, name: TableName, sql: str | None = None, columns_of: ColumnsOf = lambda _: None
    ) -> WarehouseTable | None:
        """Find a table, or stand in for it: by the repository's schema or, given the SQL that uses it, by a guess."""
        table = self.find(name)
        if table and (sql is None or not table.assumed):
            return table
        is_gone = not table and {name, dataset_of(name)} & self.contents.dropped
        if is_gone or not _is_visible(name) or not _is_plain_name(name):
            return table
        stand_in = self.stage.stand_in(uri(name), sql, columns_of)
        if stand_in is None or (table and table.columns == stand_in.columns):
            return table
        fields = schemas.to_fields(stand_in.columns)
        if table and table.columns == stand_in.columns[: len(table.columns)]:
            table = table.with_fields(fields)
        else:
            stamps = dict.fromkeys(("creationTime", "lastModifiedTime"), self.milliseconds())
            table = WarehouseTable(
                name, {"schema": {"fields": fields}} | stamps, inferred=True, assumed=not stand_in.origin
            )
        if stand_in.origin:
            rows = self.generated_rows(name, table.columns)
            table = table.holding(parsing.from_python(row, table.columns) for row in rows)
        self.ensure_dataset(name, always=True)
        self.contents.tables[name] = table
        return table

    def generated_rows(self, name: TableName, columns: Sequence[Column]) -> list[dict[str, Any]]:
        """For a table that has a schema and no data."""
        if not self.stage.generate_rows:
            return []
        self.stage.note(f"the rows of {uri(name)} were generated from its schema")
        return self.stage.generate_rows(uri(name), columns)

    def destination(self, name: TableName, appends: bool) -> WarehouseTable | None:
        """What a job finds where it writes. Its own columns are better than guessed ones."""
        table = self.supply(name) if appends else self.find(name)
        return None if table and table.assumed else table

    def table(self, name: TableName, may_guess: bool = False) -> WarehouseTable:
        if table := self.supply(name) or (may_guess and self.supply(name, "")):
            return table
        raise self.missing("Table", name)

    def partition(self, decorated: TableName, may_guess: bool = False) -> WarehouseTable:
        """A table, or the part of it that a decorator names."""
        name, partition = split_decorator(decorated)
        table = self.table(name, may_guess)
        if partition is None:
            return table
        if partition == "__PARTITIONS_SUMMARY__":
            return table.partitions_summary()
        table.check_decorator(partition)
        return table.holding(row for row in table.rows if table.partition_id(row) == partition)

    def missing(self, kind: str, name: TableName) -> BigQueryError:
        """The error for something that is not there. Unless it was dropped, it may well exist in production."""
        _check_dataset_name(name)
        self._note_missing(name, kind)
        has_dataset = dataset_of(name) in self.contents.datasets
        return not_found(kind, name) if has_dataset else not_found("Dataset", dataset_of(name))

    def read(self, table: WarehouseTable, rows: int) -> None:
        touch = Touch(uri(table.name), "read", rows)
        if (activity := self.stage.activity) and _is_visible(table.name) and touch not in activity.touches:
            activity.touches.append(touch)

    def store(self, table: WarehouseTable, mode: Mode, *, added: int = 0, changed: int = 0, removed: int = 0) -> None:
        name = table.name
        if len(table.rows) * len(table.fields) > MAX_CELLS:
            raise Unsupported(f"{name} would have more than the limit of {MAX_CELLS:,} cells")
        if self.stage.writes_fail and _is_visible(name):
            raise BigQueryError(REFUSED_WRITE)
        self._check_location(name)
        self.ensure_dataset(name)
        now = self.milliseconds()
        if mode == "modify" and (changed or removed) and table.streaming_buffer(now):
            self.stage.note(f"rows were just streamed into {name}, and BigQuery would refuse to change or delete those")
        self.contents.tables[name] = table.having(
            creationTime=table.resource.get("creationTime", now), lastModifiedTime=now
        )
        self._note_present(name)
        if self.stage.activity and _is_visible(name):
            rows = len(table.rows) if table.holds_rows else None
            self.stage.activity.touches.append(Touch(uri(name), mode, rows, added, changed, removed))

    def overwrite(self, table: WarehouseTable, before: Sequence[Row], mode: Mode = "replace") -> None:
        """Store a table whose rows take the place of others, counting those that differ."""
        kept = (_tally(before) & _tally(table.rows)).total() if before and table.rows else 0
        self.store(table, mode, added=len(table.rows) - kept, removed=len(before) - kept)

    def drop(self, name: TableName) -> None:
        self.supply(name)
        if self.contents.tables.pop(name, None) is None:
            raise self.missing("Table", name)
        self.contents.dropped.add(name)
        if self.stage.activity and _is_visible(name):
            self.stage.activity.touches.append(Touch(uri(name), "drop"))

    def guessed_types(self, table: WarehouseTable) -> str:
        """What to say when a failure may be due to the guess."""
        return (
            f"the column types of {table.name} were guessed from its rows; "
            f"if they are wrong, add {self.stage.fixtures}/bigquery/{'/'.join(table.name)}.schema.json"
        )

    def _check_location(self, name: TableName) -> None:
        if not self._place or not (location := self.contents.locations.get(dataset_of(name))):
            return
        self._place.location = self._place.location or location
        if self._place.location.lower() != location.lower():
            raise not_found("Dataset", dataset_of(name), self._place.location)

    def _note_missing(self, name: TableName, kind: str = "Table") -> None:
        activity = self.stage.activity
        if activity is None or not _is_visible(name) or {name, dataset_of(name)} & self.contents.dropped:
            return
        self.stage.gap(self._lack(name, kind))

    def _note_present(self, name: TableName) -> None:
        self.contents.dropped.discard(name)
        if activity := self.stage.activity:
            activity.supplied(uri(name))

    def _lack(self, name: TableName, kind: str) -> Obstacle:
        folder = f"{self.stage.fixtures}/bigquery/{name.project}/{name.dataset}/"
        if not name.table:
            remedy = f"add a table in {folder}"
        elif kind == "Table":
            remedy = f"add {folder}{name.table.replace('*', '<suffix>')}.csv"
        else:
            remedy = f"add its CREATE statement as {folder}{name.table}.sql"
        return Obstacle("missing", f"it needs {uri(name)}, which nobody supplied", remedy, uri(name))


def _tally(rows: Sequence[Row]) -> Counter[object]:
    try:
        return Counter(rows)
    except TypeError:
        # Arrays are lists, which have no hash.
        return Counter(map(repr, rows))


def _is_plain_name(name: TableName) -> bool:
    """Not a wildcard, a partition, or a name that BigQuery would refuse."""
    return all(
        (_PROJECT_ID.fullmatch(name.project), _DATASET_ID.fullmatch(name.dataset), TABLE_ID.fullmatch(name.table))
    )


def _is_visible(name: TableName) -> bool:
    return not name.dataset.startswith(HIDDEN)


def _check_dataset_name(name: TableName) -> None:
    if not _PROJECT_ID.fullmatch(name.project):
        raise BigQueryError(
            f"Invalid project ID '{name.project}'. Project IDs must contain 6-63 lowercase letters, digits, or dashes."
        )
    if not _DATASET_ID.fullmatch(name.dataset):
        raise BigQueryError(
            f'Invalid dataset ID "{name.dataset}". Dataset IDs must be alphanumeric (plus underscores) '
            "and must be at most 1024 characters long."
        )
