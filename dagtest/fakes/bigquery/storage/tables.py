"""A table, view or external table, and its partitions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timezone
from functools import cached_property
from typing import Any

from dagtest.fakes.bigquery.errors import BigQueryError, label
from dagtest.fakes.bigquery.fields import check_labels
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.google.conventions import Json, without_nulls
from dagtest.model.tables import Column
from dagtest.sql.googlesql import PARTITION_COLUMNS, Refused, TableName, Unsupported
from dagtest.sql.googlesql.definitions import check_clustering
from dagtest.sql.googlesql.scope import Row

NULL_PARTITION, NO_PARTITION = "__NULL__", "__UNPARTITIONED__"
LAYOUT_KEYS = ("timePartitioning", "rangePartitioning", "clustering")

ID_LENGTHS = {"YEAR": 4, "MONTH": 6, "DAY": 8, "HOUR": 10}
_PARTITIONED_YEARS = range(1960, 2160)
TABLE_ID = re.compile(r"[\w\- ]{1,1024}")
_BUFFER_MILLISECONDS = 60_000
"""BigQuery's streaming buffer lasts up to 90 minutes. This is long enough to be seen, and short enough to wait for."""


@dataclass(frozen=True)
class WarehouseTable:
    """Never changed in place, so that transactions, snapshots and resets only copy references."""

    name: TableName
    resource: Json
    """The API's Table resource, less what can be derived."""
    rows: Sequence[Row] = ()
    """Each ends with the cells of the pseudo-columns."""
    inferred: bool = False
    """Nobody said how it is laid out in production, so no layout is held against a job."""
    guessed: bool = False
    """Its column types were guessed from its rows."""
    assumed: bool = False
    """Nobody supplied it, and its columns are those that the SQL has used so far."""

    @property
    def kind(self) -> str:
        return self.resource.get("type", "TABLE")

    @property
    def holds_rows(self) -> bool:
        """False for views and external tables."""
        return self.kind in ("TABLE", "SNAPSHOT")

    @property
    def fields(self) -> list[Json]:
        return self.resource.get("schema", {}).get("fields", [])

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return schemas.to_columns(self.fields)

    @property
    def view_query(self) -> str | None:
        return (self.resource.get("view") or self.resource.get("materializedView") or {}).get("query")

    @property
    def partition_unit(self) -> str | None:
        scheme = self.resource.get("timePartitioning")
        return None if scheme is None else (scheme.get("type") or "DAY").upper()

    @cached_property
    def partition_column(self) -> str | None:
        scheme = self.resource.get("timePartitioning", self.resource.get("rangePartitioning"))
        return None if scheme is None else scheme.get("field") or PARTITION_COLUMNS[0].name

    @cached_property
    def pseudo_columns(self) -> tuple[Column, ...]:
        if self.partition_column != PARTITION_COLUMNS[0].name:
            return ()
        return PARTITION_COLUMNS if self.partition_unit == "DAY" else PARTITION_COLUMNS[:1]

    @property
    def requires_partition_filter(self) -> bool:
        holders = self.resource, self.resource.get("timePartitioning") or {}
        return bool(self.partition_column) and any(holder.get("requirePartitionFilter") for holder in holders)

    @property
    def required_filter_columns(self) -> list[str]:
        """A query must filter on one of these, if there are any."""
        if self.requires_partition_filter:
            return [column.name for column in self.pseudo_columns] or [self.partition_column or ""]
        hive = self.resource.get("externalDataConfiguration", {}).get("hivePartitioningOptions") or {}
        return hive["fields"] if hive.get("requirePartitionFilter") else []

    def streaming_buffer(self, now: str) -> Json | None:
        buffer = self.resource.get("streamingBuffer")
        return buffer if buffer and 0 <= int(now) - int(buffer["oldestEntryTime"]) < _BUFFER_MILLISECONDS else None

    @property
    def size(self) -> int:
        """A rough count of bytes."""
        return 8 * len(self.rows) * len(self.fields)

    @property
    def layout(self) -> str:
        """The partitioning and clustering, as BigQuery's messages write them."""
        parts = []
        if self.partition_column:
            column = "" if self.pseudo_columns else f",field:{self.partition_column.lower()}"
            parts.append(f"interval(type:{(self.partition_unit or 'range').lower()}{column})")
        if clustering := self.resource.get("clustering", {}).get("fields"):
            parts.append(f"clustering({','.join(clustering).lower()})")
        return " ".join(parts) or "none"

    def require(self, *kinds: str) -> "WarehouseTable":
        if self.kind not in kinds:
            message = f"{label(self.name)} is not allowed for this operation because it currently has type {self.kind}."
            raise BigQueryError(message)
        return self

    def holding(self, rows: Iterable[Row]) -> "WarehouseTable":
        return replace(self, rows=tuple(rows))

    def having(self, **properties: Any) -> "WarehouseTable":
        """A property that is None is removed."""
        return replace(self, resource=without_nulls(self.resource | properties))

    def with_fields(self, fields: list[Json]) -> "WarehouseTable":
        """Change the schema, keeping cells by their columns' names."""
        if fields == self.fields:
            return self
        table = self.having(schema={"fields": fields})
        reshape = schemas.reshaper(self.columns + self.pseudo_columns, table.columns + table.pseudo_columns)
        return table.holding(map(reshape, self.rows))

    def pseudo_cells(self, ingested: datetime) -> Row:
        if not self.pseudo_columns:
            return ()
        start = self.partition_start(self._time_id(ingested))
        return (start, start.date())[: len(self.pseudo_columns)]

    @cached_property
    def _partition_index(self) -> int | None:
        return schemas.position(self.columns + self.pseudo_columns, self.partition_column or "")

    def partition_id(self, row: Row) -> str | None:
        if self._partition_index is None:
            return None
        if (value := row[self._partition_index]) is None:
            return NULL_PARTITION
        if self.partition_unit:
            return self._time_id(value) if value.year in _PARTITIONED_YEARS else NO_PARTITION
        start, end, step = (
            int(self.resource["rangePartitioning"]["range"][key]) for key in ("start", "end", "interval")
        )
        return str(value - (value - start) % step) if start <= value < end else NO_PARTITION

    def partition_start(self, partition: str) -> datetime:
        digits = partition + "010100"[len(partition) - 4 :]
        return datetime.strptime(digits, "%Y%m%d%H").replace(tzinfo=timezone.utc)

    def unknown_partitioning(self) -> Unsupported:
        return Unsupported(
            f"its fixture does not say how {self.name} is partitioned "
            f"(add its CREATE TABLE to the fixtures, as bigquery/{'/'.join(self.name)}.sql)"
        )

    def partitions_summary(self) -> "WarehouseTable":
        """What the client's `list_partitions` reads."""
        self._require_partitions()
        columns = [Column(name, "STRING") for name in ("project_id", "dataset_id", "table_id", "partition_id")]
        rows = [(*self.name, partition) for partition in sorted(set(map(self.partition_id, self.rows)), key=str)]
        return WarehouseTable(self.name, {"schema": {"fields": schemas.to_fields(columns)}}, rows)

    def _require_partitions(self) -> None:
        if self.inferred and not self.partition_column:
            raise self.unknown_partitioning()
        if not self.partition_column:
            raise BigQueryError(f"Cannot read partition information from a table that is not partitioned: {self.name}")

    def check_decorator(self, partition: str) -> None:
        self._require_partitions()
        if partition not in (NULL_PARTITION, NO_PARTITION) and not self._could_be_partition(partition):
            raise BigQueryError(f'Invalid date partitioned partition key: "{partition}"')

    def _could_be_partition(self, partition: str) -> bool:
        if not self.partition_unit:
            return partition.removeprefix("-").isdigit()
        try:
            return self._time_id(self.partition_start(partition)) == partition
        except ValueError:
            return False

    def check_definition(self) -> None:
        if not TABLE_ID.fullmatch(self.name.table):
            raise BigQueryError(f'Invalid table ID "{self.name.table}".')
        check_labels(self.resource.get("labels"))
        if self.partition_unit and self.resource.get("rangePartitioning"):
            raise BigQueryError("Only one of timePartitioning and rangePartitioning may be specified.")
        if self.partition_column and not self.pseudo_columns:
            self._check_partition_column()
        if self.partition_unit not in (None, *ID_LENGTHS):
            raise BigQueryError(f"Invalid value for time partitioning type: {self.partition_unit}")
        try:
            check_clustering((self.resource.get("clustering") or {}).get("fields") or (), self.columns)
        except Refused as refusal:
            raise BigQueryError(refusal.message) from None

    def _check_partition_column(self) -> None:
        if self._partition_index is None:
            raise BigQueryError("The field specified for partitioning cannot be found in the schema.")
        found = self.columns[self._partition_index].type
        if self.partition_unit and found not in ("TIMESTAMP", "DATE", "DATETIME"):
            raise BigQueryError(
                "The field specified for time partitioning can only be of type TIMESTAMP, DATE or DATETIME. "
                f"The type found is: {found}."
            )
        if not self.partition_unit and found != "INTEGER":
            raise BigQueryError(f"The field specified for range partitioning can only be of type INTEGER, not {found}.")

    def _time_id(self, value: Any) -> str:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return f"{moment:%Y%m%d%H}"[: ID_LENGTHS[self.partition_unit or "DAY"]]


def split_decorator(name: TableName) -> tuple[TableName, str | None]:
    if "@" in name.table:
        raise Unsupported(f"{name} needs a table's history")
    table, dollar, partition = name.table.partition("$")
    return name._replace(table=table), partition if dollar else None


def table_name(reference: Json | None, project: str) -> TableName:
    """Read the API's TableReference."""
    if not isinstance(reference, dict) or not reference.get("datasetId") or not reference.get("tableId"):
        raise BigQueryError(
            "Required parameter is missing: a table reference needs a datasetId and a tableId", "required"
        )
    return TableName(reference.get("projectId") or project, reference["datasetId"], reference["tableId"])


def table_reference(name: TableName) -> Json:
    return {"projectId": name.project, "datasetId": name.dataset, "tableId": name.table}
