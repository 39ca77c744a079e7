"""Writing rows to GCS as CSV, JSON or Parquet."""

import csv
import gzip
import io
import json
import math
from collections.abc import Sequence
from typing import Any

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files.readers import delimiter
from dagtest.fakes.bigquery.storage import cells
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.tables import Table
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.objects import NotFoundError
from dagtest.model.tables import Column
from dagtest.sql.googlesql import Unsupported
from dagtest.sql.googlesql.types import element

FORMATS = ("CSV", "NEWLINE_DELIMITED_JSON", "PARQUET", "AVRO")


def first_file(uri: str) -> str:
    return uri.replace("*", "0" * 12)


def export(warehouse: Warehouse, table: Table, uri: str, file_format: str, config: Json) -> None:
    """All rows go in one file, which takes the first number of a wildcard."""
    name = file_format.upper()
    if not uri.startswith("gs://"):
        raise BigQueryError(f"Invalid extract destination URI '{uri}'. Must be a valid Google Cloud Storage path.")
    if name not in FORMATS:
        raise BigQueryError(f"Invalid value for destinationFormat: {file_format} is not a valid value")
    if name not in _WRITERS:
        raise Unsupported(f"exporting {name}")
    data = _WRITERS[name](table, config)
    if name != "PARQUET" and str(config.get("compression")).upper() == "GZIP":
        data = gzip.compress(data, mtime=0)
    try:
        warehouse.gcs.bucket(uri.split("/")[2])
    except NotFoundError:
        raise BigQueryError(f"Not found: URI {uri}", "notFound") from None
    warehouse.gcs.put(first_file(uri), data)


def _exported_text(value: Any, column: Column) -> str:
    text = cells.text(value, column)
    if column.type == "DATETIME":
        return text.replace("T", " ")
    return text.removesuffix(".0") if column.type == "FLOAT" else text


def _csv(table: Table, config: Json) -> bytes:
    if nested := next((column for column in table.columns if column.fields or column.mode == "REPEATED"), None):
        raise BigQueryError(f"Operation cannot be performed on a nested schema. Field: {nested.name}")
    output = io.StringIO()
    writer = csv.writer(output, delimiter=delimiter(config), lineterminator="\n")
    if str(config.get("printHeader")).lower() != "false":
        writer.writerow(column.name for column in table.columns)
    writer.writerows(cells.as_dict(row, table.columns, _exported_text).values() for row in table.rows)
    return output.getvalue().encode()


def _json_value(value: Any, column: Column) -> Any:
    """Integers are exported as strings, so that no reader loses digits."""
    if column.type in ("BOOLEAN", "JSON") or (column.type == "FLOAT" and math.isfinite(value)):
        return cells.python_value(value, column)
    return _exported_text(value, column)


def _without_nulls(record: dict[str, Any], columns: Sequence[Column]) -> dict[str, Any]:
    def pruned(value: Any, column: Column) -> Any:
        if not column.fields:
            return value
        return (
            [pruned(item, column) for item in value]
            if isinstance(value, list)
            else _without_nulls(value, column.fields)
        )

    return {one.name: pruned(record[one.name], one) for one in columns if record[one.name] is not None}


def _json(table: Table, _: Json) -> bytes:
    records = (_without_nulls(cells.as_dict(row, table.columns, _json_value), table.columns) for row in table.rows)
    return "".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records).encode()


def _parquet(table: Table, _: Json) -> bytes:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise Unsupported("writing Parquet needs the package pyarrow") from None
    records = [cells.as_dict(row, table.columns, lambda value, _: value) for row in table.rows]
    schema = pyarrow.schema([(column.name, _arrow_type(column, pyarrow)) for column in table.columns])
    output = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records, schema), output)
    return output.getvalue()


def _arrow_type(column: Column, arrow: Any) -> Any:
    if column.mode == "REPEATED":
        return arrow.list_(_arrow_type(element(column), arrow))
    if column.fields:
        return arrow.struct([(field.name, _arrow_type(field, arrow)) for field in column.fields])
    types = {
        **dict.fromkeys(("STRING", "JSON", "GEOGRAPHY"), arrow.string()),
        "INTEGER": arrow.int64(),
        "FLOAT": arrow.float64(),
        "BOOLEAN": arrow.bool_(),
        "BYTES": arrow.binary(),
        "NUMERIC": arrow.decimal128(38, 9),
        "BIGNUMERIC": arrow.decimal256(76, 38),
        "DATE": arrow.date32(),
        "TIME": arrow.time64("us"),
        "DATETIME": arrow.timestamp("us"),
        "TIMESTAMP": arrow.timestamp("us", "UTC"),
    }
    if column.type not in types:
        raise Unsupported(f"exporting {column.type} as Parquet")
    return types[column.type]


_WRITERS = {"CSV": _csv, "NEWLINE_DELIMITED_JSON": _json, "PARQUET": _parquet}
