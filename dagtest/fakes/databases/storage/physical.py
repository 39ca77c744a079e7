"""How values are written into DuckDB's SQL, and read back."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.storage.tables import Row
from dagtest.fakes.databases.values.intervals import read_interval
from dagtest.fakes.databases.values.types import MAX_DIGITS, SqlType

_PHYSICAL = {
    "bool": "BOOLEAN", "float": "DOUBLE", "bytes": "BLOB", "date": "DATE", "timestamp": "TIMESTAMP",
    "timestamptz": "TIMESTAMP", "time": "BIGINT", "interval": "INTERVAL",
}  # fmt: skip


def physical(type_: SqlType) -> str:
    match type_.kind:
        case "int":
            return "HUGEINT" if type_.unsigned and type_.size == 64 else "BIGINT"
        case "decimal":
            return f"DECIMAL({MAX_DIGITS},{type_.stored})"
        case "array" if type_.item.kind in ("bytes", "interval", "array"):
            raise UnsupportedError(f"arrays of {type_.item.name}")
        case "array":
            return f"{physical(type_.item)}[]"
    return _PHYSICAL.get(type_.kind, "VARCHAR")


def quoted(text: str) -> str:
    body = text.replace("'", "''")
    return "('" + body.replace("\0", "' || chr(0) || '") + "')" if "\0" in body else f"'{body}'"


def encoded(value: Any, type_: SqlType) -> str | None:
    """The text that `decoding` turns back into the value."""
    if value is None:
        return None
    match type_.kind:
        case "decimal":
            return f"{value:f}"
        case "bytes":
            return value.hex()
        case "interval":
            return "{} months {} days {} microseconds".format(*value)
        case "array":
            return json.dumps([encoded(item, type_.item) for item in value])
    return str(value)


def decoding(sql: str, type_: SqlType) -> str:
    if type_.kind == "bytes":
        return f"unhex({sql})"
    if type_.kind == "array":
        sql = f"""from_json({sql}, '["VARCHAR"]')"""
    return f"CAST({sql} AS {physical(type_)})"


def literal(value: Any, type_: SqlType) -> str:
    text = encoded(value, type_)
    return f"CAST(NULL AS {physical(type_)})" if text is None else decoding(quoted(text), type_)


def exporting(sql: str, type_: SqlType) -> str:
    """DuckDB would hand Python an interval as a timedelta, which has no months."""
    return f"CAST({sql} AS {exported_type(type_)})"


def exported_type(type_: SqlType) -> str:
    return "VARCHAR" if type_.kind == "interval" else physical(type_)


def imported(values: Sequence[Any], types: Sequence[SqlType]) -> Row:
    pairs = zip(values, types, strict=True)
    return tuple(read_interval(value) if value and type_.kind == "interval" else value for value, type_ in pairs)


def rows_query(rows: Iterable[tuple[int, Row]], types: Sequence[SqlType]) -> str:
    """A query of the columns id, c0, c1 and so on. One JSON text is by far the fastest way in that needs no file."""
    cells = [[str(row_id), *map(encoded, row, types)] for row_id, row in rows]
    columns = "".join(f", {decoding(f'r[{at + 2}]', type_)} AS c{at}" for at, type_ in enumerate(types))
    source = f"""SELECT unnest(from_json({quoted(json.dumps(cells))}, '[["VARCHAR"]]')) AS r"""
    return f"SELECT CAST(r[1] AS BIGINT) AS id{columns} FROM ({source})"
