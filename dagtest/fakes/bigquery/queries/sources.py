"""The rows behind a name in a FROM clause: a table's, a view's, a wildcard's or files'."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dagtest.fakes.bigquery.errors import invalid_query, label
from dagtest.fakes.bigquery.files.external import read_external
from dagtest.fakes.bigquery.queries import information_schema
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.tables import WarehouseTable, split_decorator
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import TABLE_SUFFIX, Refused, TableName, Unsupported

if TYPE_CHECKING:
    from dagtest.fakes.bigquery.queries.session import QuerySession

MAX_VIEW_DEPTH = 100


def source(session: QuerySession, name: TableName, with_rows: bool) -> googlesql.CatalogTable | None:
    warehouse = session.warehouse
    if information_schema.serves(name):
        return information_schema.view(warehouse, name)
    if split_decorator(name)[1] is not None:
        raise Refused(f'Table "{name}" cannot include decorator')
    if name.table.endswith("*"):
        return _wildcard(session, name, with_rows)
    if not (table := warehouse.find(name)):
        return None
    if table.view_query is not None:
        contents = _view(session, table, with_rows)
    elif table.kind == "EXTERNAL":
        contents = read_external(warehouse, table, with_rows)
    elif not table.fields:
        raise invalid_query(f"Table {label(name)} does not have a schema.")
    else:
        contents = googlesql.CatalogTable(table.columns, table.pseudo_columns, table.rows)
    if with_rows:
        session.reading(table, len(contents.rows))
    return contents


def _view(session: QuerySession, view: WarehouseTable, with_rows: bool) -> googlesql.CatalogTable:
    if view.resource.get("view", {}).get("useLegacySql"):
        raise invalid_query("Cannot reference a legacy SQL view in a standard SQL query.")
    if view.name in session.open_views or len(session.open_views) >= MAX_VIEW_DEPTH:
        raise invalid_query(f"View {label(view.name)} references itself, or views are nested too deeply")
    inner = session.inside_view(view.name)
    try:
        query = googlesql.parse(view.view_query or "")[0]
        contents = inner.query(query) if with_rows else googlesql.CatalogTable(inner.analyse(query))
    except Refused as refusal:
        if refusal.offset is None:
            raise
        raise Refused(f"{refusal.message}; failed to parse view '{view.name}'") from None
    if not view.resource.get("view", {}).get("useExplicitColumnNames"):
        return contents
    if len(view.fields) != len(contents.columns):
        raise invalid_query(f"View {label(view.name)} names {len(view.fields)} columns, which its query no longer has")
    named = zip(view.fields, schemas.to_fields(contents.columns), strict=True)
    return contents._replace(columns=schemas.to_columns([new | {"name": old["name"]} for old, new in named]))


def _wildcard(session: QuerySession, pattern: TableName, with_rows: bool) -> googlesql.CatalogTable:
    """The table that was created last gives the schema."""
    warehouse, prefix = session.warehouse, pattern.table[:-1]
    tables = [warehouse.table(name) for name in warehouse.names(pattern) if name.table.startswith(prefix)]
    if not tables:
        warehouse.missing("Table", pattern)
        raise invalid_query(f"{label(pattern)} does not match any table.")
    if other := next((table for table in tables if table.kind != "TABLE"), None):
        kinds = "External tables" if other.kind == "EXTERNAL" else "Views"
        raise invalid_query(f"{kinds} cannot be queried through prefix. First view {label(other.name)}.")
    order = {name: place for place, name in enumerate(warehouse.contents.tables)}
    newest = max(tables, key=lambda table: order[table.name])
    wanted, rows = newest.columns + newest.pseudo_columns, []
    for table in tables if with_rows else ():
        # Whether BigQuery minds depends on which tables and columns the query reads.
        if column := _conflict(table.columns, newest.columns):
            raise Unsupported(f"the tables that match {pattern} differ in the type of {column}")
        reshape = schemas.reshaper(table.columns + table.pseudo_columns, wanted)
        rows += [(*reshape(row), table.name.table[len(prefix) :]) for row in table.rows]
        session.reading(table, len(table.rows))
    return googlesql.CatalogTable(newest.columns, (*newest.pseudo_columns, TABLE_SUFFIX), rows)


def _conflict(columns: Sequence[Column], others: Sequence[Column]) -> str | None:
    """The name of a column or field that both have, with different types."""
    namesakes = {other.name.lower(): other for other in others}
    for column in columns:
        other = namesakes.get(column.name.lower(), column)
        if column.type != other.type or (column.mode == "REPEATED") != (other.mode == "REPEATED"):
            return column.name
        if field := _conflict(column.fields, other.fields):
            return f"{column.name}.{field}"
    return None
