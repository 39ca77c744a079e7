"""A query's result as a table."""

from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.constraints import conform
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import TableName
from dagtest.sql.googlesql.definitions import check_name


def storable(columns: Sequence[Column]) -> list[Column]:
    """Name what a query left unnamed, as BigQuery does: f0_, f1_ for columns and _field_1 within a struct."""
    unnamed = count()
    return [_with_named_fields(column, column.name or f"f{next(unnamed)}_") for column in columns]


def _with_named_fields(column: Column, name: str) -> Column:
    fields = (_with_named_fields(one, one.name or f"_field_{index}") for index, one in enumerate(column.fields, 1))
    return replace(column, name=name, fields=tuple(fields))


def distinct(columns: Sequence[Column]) -> list[Column]:
    """A result that no named table receives may repeat a name: the second `id` becomes `id_1`."""
    taken: set[str] = set()
    renamed = []
    for column in columns:
        candidates = (f"{column.name}_{number}" if number else column.name for number in count())
        name = next(candidate for candidate in candidates if candidate.lower() not in taken)
        taken.add(name.lower())
        renamed.append(replace(column, name=name, fields=tuple(distinct(column.fields))))
    return renamed


def result_table(name: TableName, result: googlesql.CatalogTable, anonymous: bool) -> WarehouseTable:
    columns = storable(result.columns)
    if anonymous:
        columns = distinct(columns)
        for column in columns:
            check_name(column.name)
    else:
        googlesql.check_storable(columns)
    fields = schemas.to_fields(columns)
    return WarehouseTable(name, {"schema": {"fields": fields}}, conform(result.rows, fields))
