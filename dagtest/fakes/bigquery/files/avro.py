"""Avro files. This module needs fastavro."""

import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Literal, NamedTuple

import fastavro
from fastavro.schema import SchemaParseException, expand_schema
from fastavro.write import LOGICAL_WRITERS
from msgspec.structs import replace

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files import typed
from dagtest.fakes.bigquery.files.options import FileOptions, Record
from dagtest.fakes.bigquery.files.typed import Converter
from dagtest.fakes.bigquery.storage import cells, parsing
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import Column
from dagtest.repo.fixtures.records import MAX_CELLS
from dagtest.sql.googlesql import Unsupported
from dagtest.sql.googlesql.types import element

CONVERSIONS = typed.CONVERSIONS
COMPRESSIONS = ("DEFLATE", "SNAPPY")

_READ_AS = {
    "boolean": "BOOLEAN",
    **dict.fromkeys(("int", "long"), "INTEGER"),
    **dict.fromkeys(("float", "double"), "FLOAT"),
    **dict.fromkeys(("string", "enum"), "STRING"),
    **dict.fromkeys(("bytes", "fixed"), "BYTES"),
}
_LOGICAL = {
    "date": "DATE",
    **dict.fromkeys(("time-millis", "time-micros"), "TIME"),
    **dict.fromkeys(("timestamp-millis", "timestamp-micros"), "TIMESTAMP"),
    **dict.fromkeys(("local-timestamp-millis", "local-timestamp-micros", "datetime"), "DATETIME"),
}
_WRITTEN_AS: dict[str, Any] = {
    **dict.fromkeys(("STRING", "DATE", "TIME", "DATETIME"), "string"),
    "BOOLEAN": "boolean",
    "INTEGER": "long",
    "FLOAT": "double",
    "BYTES": "bytes",
    "NUMERIC": {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 9},
    "BIGNUMERIC": {"type": "bytes", "logicalType": "decimal", "precision": 77, "scale": 38},
    "TIMESTAMP": {"type": "long", "logicalType": "timestamp-micros"},
    "JSON": {"type": "string", "sqlType": "JSON"},
}
_WRITTEN_AS_LOGICAL = {
    "DATE": {"type": "int", "logicalType": "date"},
    "TIME": {"type": "long", "logicalType": "time-micros"},
    "DATETIME": {"type": "string", "logicalType": "datetime"},
}


class _Field(NamedTuple):
    name: str
    kind: Json
    is_nullable: bool

    @property
    def parts(self) -> "list[_Field]":
        """Of a record. A field that can only be null is ignored."""
        return [
            _field(one["name"], one["type"]) for one in self.kind["fields"] if one["type"] not in ("null", ["null"])
        ]

    @property
    def item(self) -> "_Field | None":
        """Of an array, or of a map, which is read as an array of keys with their values."""
        if self.kind["type"] == "map":
            entry = [{"name": "key", "type": "string"}, {"name": "value", "type": self.kind["values"]}]
            return _field(self.name, {"type": "record", "fields": entry})
        return _field(self.name, self.kind["items"]) if self.kind["type"] == "array" else None


def detect(data: bytes, options: FileOptions) -> list[Column]:
    return [_column(field, options) for field in _open(data)[0].parts]


def read(data: bytes, options: FileOptions, columns: Sequence[Column]) -> Iterator[Record]:
    root, reader = _open(data)
    most = MAX_CELLS // max(len(root.parts), 1)
    with _reading():
        records = list(islice(reader, most + 1))
    if len(records) > most:
        raise Unsupported(f"an Avro file has more than the limit of {MAX_CELLS:,} cells")
    return typed.converted(records, _record_converter(root, columns, options))


def write(table: WarehouseTable, options: FileOptions) -> bytes:
    kinds = _WRITTEN_AS | (_WRITTEN_AS_LOGICAL if options.use_avro_logical_types else {})

    def scalar(value: Any, column: Column) -> Any:
        return cells.text(value, column) if kinds[column.type] == "string" or column.type == "DATETIME" else value

    schema, output = _record_schema("Root", table.columns, kinds), io.BytesIO()
    records = [cells.as_dict(row, table.columns, scalar) for row in table.rows]
    codec = options.compression.lower() if options.compression.upper() in COMPRESSIONS else "null"
    try:
        # A random marker would make equal exports differ.
        fastavro.writer(output, schema, records, codec, sync_marker=bytes(range(16)))
    except ValueError as error:
        raise Unsupported(f"writing Avro: {error}") from None
    return output.getvalue()


def _open(data: bytes) -> tuple[_Field, Iterator[Any]]:
    with _reading():
        reader = fastavro.reader(io.BytesIO(data))
        root = _field("", expand_schema(reader.writer_schema))
    if root.kind["type"] != "record":
        raise Unsupported("an Avro file whose values are not records")
    return root, reader


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, IndexError, OverflowError, zlib.error, SchemaParseException) as error:
        if "need to install" in str(error):
            raise Unsupported(f"reading Avro: {error}") from None
        raise BigQueryError(f"Error while reading data, error message: The Avro file is invalid: {error}") from None


def _field(name: str, schema: Any) -> _Field:
    choices = schema if isinstance(schema, list) else [schema]
    kinds = [kind if isinstance(kind, dict) else {"type": kind} for kind in choices if kind != "null"]
    if len(kinds) != 1:
        raise Unsupported(f"the Avro union in the field {name}")
    return _Field(name, kinds[0], len(choices) > 1)


def _column(field: _Field, options: FileOptions) -> Column:
    if item := field.item:
        if item.item:
            raise Unsupported("Avro arrays of arrays")
        return replace(_column(item, options), mode="REPEATED")
    mode: Literal["NULLABLE", "REQUIRED"] = "NULLABLE" if field.is_nullable else "REQUIRED"
    if field.kind["type"] == "record":
        return Column(field.name, "RECORD", mode, tuple(_column(part, options) for part in field.parts))
    own = _scalar_type(field.kind, options)
    if own == "NUMERIC":
        own = typed.decimal_type(field.kind["precision"], field.kind.get("scale", 0), options)
    return Column(field.name, "JSON" if field.kind.get("sqlType") == "JSON" else own, mode)


def _scalar_type(kind: Json, options: FileOptions) -> str:
    logical = kind.get("logicalType")
    if logical == "decimal":
        return "NUMERIC"
    if kind["type"] not in _READ_AS:
        raise Unsupported(f"reading the Avro type {kind['type']}")
    return _LOGICAL[logical] if options.use_avro_logical_types and logical in _LOGICAL else _READ_AS[kind["type"]]


def _record_converter(record: _Field, columns: Sequence[Column], options: FileOptions) -> Converter:
    """A column that the file lacks is NULL."""
    by_name = {field.name.lower(): field for field in record.parts}
    found = [by_name.get(column.name.lower()) for column in columns]
    parts: list[tuple[Any, Converter | None, list[Any] | None]] = [
        (field and field.name, field and _converter(field, column, options), [] if column.mode == "REPEATED" else None)
        for field, column in zip(found, columns, strict=True)
    ]
    return lambda values: tuple(
        convert(values[name]) if convert and values[name] is not None else nothing for name, convert, nothing in parts
    )


def _converter(field: _Field, column: Column, options: FileOptions) -> Converter:
    item, kind = field.item, field.kind
    if bool(item) != (column.mode == "REPEATED") or not (item or (kind["type"] == "record") == bool(column.fields)):
        raise Unsupported(f"reading the Avro type {kind['type']} into the column {column.name}, whose shape differs")
    if item:
        convert = _converter(item, element(column), options)
        if kind["type"] == "map":
            return lambda entries: [convert({"key": key, "value": value}) for key, value in entries.items()]
        return lambda items: [None if one is None else convert(one) for one in items]
    if column.fields:
        return _record_converter(field, column.fields, options)
    own = _scalar_type(kind, options)
    if kind["type"] == "string" and column.type == "DATETIME" == own:
        return lambda text: parsing.from_text(text, column)
    convert = typed.scalar_converter("Avro", own, column)
    # fastavro always applies logical types, and BigQuery only when asked.
    to_raw = own in _READ_AS.values() and LOGICAL_WRITERS.get(f"{kind['type']}-{kind.get('logicalType')}")
    return (lambda value: convert(to_raw(value, kind))) if to_raw else convert


def _record_schema(name: str, columns: Sequence[Column], kinds: Json) -> Json:
    fields = []
    for column in columns:
        kind = (
            _record_schema(f"{name}.{column.name}", column.fields, kinds) if column.fields else kinds.get(column.type)
        )
        if kind is None:
            raise Unsupported(f"exporting {column.type} as Avro")
        shaped = {"REPEATED": {"type": "array", "items": kind}, "REQUIRED": kind}.get(column.mode, ["null", kind])
        fields.append({"name": column.name, "type": shaped})
    return {"type": "record", "name": name, "fields": fields}
