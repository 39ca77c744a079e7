"""The `tabledata` methods: reading rows, and streaming them in."""

import json
from collections.abc import Mapping
from typing import Any

from dagtest.fakes.bigquery.errors import BigQueryError, label
from dagtest.fakes.bigquery.fields import flag
from dagtest.fakes.bigquery.queries.session import Session
from dagtest.fakes.bigquery.rest.common import page
from dagtest.fakes.bigquery.statements.changes import completed
from dagtest.fakes.bigquery.storage import cells, parsing, schemas
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.tables import Table, split_decorator
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.bigquery.storage.writes import fitted
from dagtest.fakes.web.messages import Request
from dagtest.sql.googlesql import TableName
from dagtest.sql.googlesql.scope import Row


def page_of_rows(table: Table, query: Mapping[str, Any]) -> Json:
    rows, more = page(table.rows, query, "pageToken")
    whole_timestamps = flag(query, "formatOptions.useInt64Timestamp") or flag(
        query.get("formatOptions") or {}, "useInt64Timestamp"
    )
    listed = [cells.wire_row(row, table.columns, whole_timestamps) for row in rows]
    return {"totalRows": str(len(table.rows))} | ({"rows": listed} if listed else {}) | more


def list_rows(warehouse: Warehouse, request: Request, name: TableName) -> Json:
    table = warehouse.partition(name)
    if table.kind not in ("TABLE", "SNAPSHOT"):
        raise BigQueryError(f"Cannot list a table of type {table.kind}.")
    warehouse.read(table, len(table.rows))
    if selected := request.query.get("selectedFields"):
        table = table.with_fields(_selected(table.fields, selected.split(",")))
    return {"kind": "bigquery#tableDataList"} | page_of_rows(table, request.query)


def _selected(fields: list[Json], paths: list[str]) -> list[Json]:
    """The fields come in the table's order, whatever the order of the request."""
    below: dict[str, list[str]] = {}
    for path in paths:
        first, _, rest = path.strip().partition(".")
        if not (field := schemas.find(fields, first)):
            raise BigQueryError(f"Selected non-existent field {first}")
        below.setdefault(field["name"], []).append(rest)
    return [
        field | {"fields": _selected(field["fields"], below[field["name"]])} if all(below[field["name"]]) else field
        for field in fields
        if field["name"] in below
    ]


def insert_all(warehouse: Warehouse, request: Request, decorated: TableName) -> Json:
    body, (name, partition) = request.json(), split_decorator(decorated)
    table = warehouse.table(name)
    if suffix := body.get("templateSuffix"):
        shard = name._replace(table=name.table + suffix)
        table = warehouse.find(shard) or Table(shard, table.resource)
    if table.kind != "TABLE":
        raise BigQueryError(f"Cannot add rows to a table of type {table.kind}.")
    if not table.fields:
        raise BigQueryError(f"The destination table {label(name)} has no schema.")
    if not body.get("rows"):
        raise BigQueryError("No rows present in the request.")
    rows, errors = [], {}
    for index, entry in enumerate(body["rows"]):
        try:
            rows += _streamed(warehouse, table, entry.get("json") or {}, flag(body, "ignoreUnknownValues"), partition)
        except (ValueError, BigQueryError) as error:
            errors[index] = {"reason": "invalid", "message": str(error).replace("No such field", "no such field")}
    if errors and not flag(body, "skipInvalidRows"):
        errors = {index: errors.get(index, {"reason": "stopped", "message": ""}) for index in range(len(body["rows"]))}
    else:
        warehouse.store(table.holding([*table.rows, *rows]), "append", added=len(rows))
    listed = [{"index": index, "errors": [error]} for index, error in errors.items()]
    return {"kind": "bigquery#tableDataInsertAllResponse"} | ({"insertErrors": listed} if listed else {})


def _streamed(
    warehouse: Warehouse, table: Table, record: Json, ignore_unknown: bool, partition: str | None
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
    plain = table if not table.pseudo_columns else table.having(timePartitioning=None)
    if len(given) < len(table.columns):
        rows = completed(Session(warehouse, table.name.project), plain, given, rows)
    return fitted(warehouse, table, plain.holding(rows), partition)
