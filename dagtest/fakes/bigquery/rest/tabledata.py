"""The `tabledata` methods: reading rows, and streaming them in."""

import json
from collections.abc import Mapping
from typing import Any

from dagtest.fakes.bigquery.errors import BigQueryError, label
from dagtest.fakes.bigquery.queries.session import QuerySession
from dagtest.fakes.bigquery.rest.common import body_of, page
from dagtest.fakes.bigquery.statements.changes import completed
from dagtest.fakes.bigquery.storage import cells, parsing, schemas
from dagtest.fakes.bigquery.storage.tables import WarehouseTable, split_decorator
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.bigquery.storage.writes import fitted
from dagtest.fakes.google.conventions import Json, flag
from dagtest.fakes.web.messages import Request
from dagtest.sql.googlesql import TableName, Unsupported
from dagtest.sql.googlesql.scope import Row


def page_of_rows(table: WarehouseTable, query: Mapping[str, Any]) -> Json:
    rows, more = page(table.rows, query, "pageToken")
    whole_timestamps = _wants_whole_timestamps(query)
    listed = [cells.wire_row(row, table.columns, whole_timestamps) for row in rows]
    return {"totalRows": str(len(table.rows))} | ({"rows": listed} if listed else {}) | more


def list_rows(warehouse: Warehouse, request: Request, name: TableName) -> Json:
    table = warehouse.partition(name)
    if not table.holds_rows:
        raise BigQueryError(f"Cannot list a table of type {table.kind}.")
    warehouse.read(table, len(table.rows))
    table = table.with_fields(schemas.selected(table.fields, request.query.get("selectedFields")))
    return {"kind": "bigquery#tableDataList"} | page_of_rows(table, request.query)


def insert_all(warehouse: Warehouse, request: Request, decorated: TableName) -> Json:
    body, (name, partition) = body_of(request), split_decorator(decorated)
    table = _streamed_to(warehouse, name, body.get("templateSuffix"))
    if not body.get("rows"):
        raise BigQueryError("No rows present in the request.")
    rows, errors = [], {}
    for index, entry in enumerate(body["rows"]):
        try:
            rows += _streamed(warehouse, table, entry.get("json") or {}, flag(body, "ignoreUnknownValues"), partition)
        except (ValueError, BigQueryError) as error:
            errors[index] = _row_error("invalid", str(error).replace("No such field", "no such field"))
    if errors and table.guessed:
        warehouse.stage.note(warehouse.guessed_types(table))
    if errors and not flag(body, "skipInvalidRows"):
        errors = {index: errors.get(index, _row_error("stopped", "")) for index in range(len(body["rows"]))}
    elif rows:
        table = table.having(streamingBuffer=_grown_buffer(warehouse, table, rows))
        warehouse.store(table.holding([*table.rows, *rows]), "append", added=len(rows))
    listed = [{"index": index, "errors": [error]} for index, error in errors.items()]
    return {"kind": "bigquery#tableDataInsertAllResponse"} | ({"insertErrors": listed} if listed else {})


def _wants_whole_timestamps(query: Mapping[str, Any]) -> bool:
    """The options are an object in a request's body, and dotted names in its URL."""
    options = query.get("formatOptions") or {key.removeprefix("formatOptions."): text for key, text in query.items()}
    if options.get("timestampOutputFormat") == "ISO8601_STRING":
        raise Unsupported("timestamps with picoseconds")
    return flag(options, "useInt64Timestamp") or options.get("timestampOutputFormat") == "INT64"


def _streamed_to(warehouse: Warehouse, name: TableName, suffix: str | None) -> WarehouseTable:
    table = warehouse.table(name)
    if suffix:
        shard = name._replace(table=name.table + suffix)
        table = warehouse.find(shard) or WarehouseTable(shard, table.resource)
    if table.kind != "TABLE":
        raise BigQueryError(f"Cannot add rows to a table of type {table.kind}.")
    if not table.fields:
        raise BigQueryError(f"The destination table {label(name)} has no schema.")
    return table


def _streamed(
    warehouse: Warehouse, table: WarehouseTable, record: Json, ignore_unknown: bool, partition: str | None
) -> list[Row]:
    named = {key.lower() for key in record}
    given = [
        column
        for column, field in zip(table.columns, table.fields, strict=True)
        if column.name.lower() in named or not field.get("defaultValueExpression")
    ]
    # A streamed JSON value is a string that holds its text.
    texts = {column.name.lower() for column in given if column.type == "JSON"}
    record = {
        key: json.loads(value) if key.lower() in texts and isinstance(value, str) else value
        for key, value in record.items()
    }
    rows = [parsing.from_object(record, given, ignore_unknown)]
    plain = table.having(timePartitioning=None) if table.pseudo_columns else table
    if len(given) < len(table.columns):
        rows = completed(QuerySession(warehouse, table.name.project), plain, given, rows)
    return fitted(warehouse, table, plain.holding(rows), partition)


def _row_error(reason: str, message: str) -> Json:
    return {"reason": reason, "location": "", "debugInfo": "", "message": message}


def _grown_buffer(warehouse: Warehouse, table: WarehouseTable, rows: list[Row]) -> Json:
    now = warehouse.milliseconds()
    buffer = table.streaming_buffer(now) or {"oldestEntryTime": now}
    more = {"estimatedRows": len(rows), "estimatedBytes": table.holding(rows).size}
    return buffer | {key: str(int(buffer.get(key, 0)) + count) for key, count in more.items()}
