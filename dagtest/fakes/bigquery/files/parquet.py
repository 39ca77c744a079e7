"""Parquet files. This module needs pyarrow."""

import io
from collections.abc import Iterator, Sequence

import pyarrow
import pyarrow.parquet
from msgspec.structs import replace
from pyarrow import types

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files import typed
from dagtest.fakes.bigquery.files.options import FileOptions, Record
from dagtest.fakes.bigquery.files.typed import Converter
from dagtest.fakes.bigquery.storage import cells
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import Column
from dagtest.repo.fixtures.records import MAX_CELLS
from dagtest.sql.googlesql import Unsupported
from dagtest.sql.googlesql.types import element

CONVERSIONS = typed.CONVERSIONS
COMPRESSIONS = ("GZIP", "SNAPPY", "ZSTD")

_READ_AS = {
    "BOOLEAN": (types.is_boolean,),
    # A column that holds only nulls is stored as integers.
    "INTEGER": (types.is_integer, types.is_null),
    "FLOAT": (types.is_floating,),
    "NUMERIC": (types.is_decimal,),
    "STRING": (types.is_string, types.is_large_string),
    "BYTES": (types.is_binary, types.is_large_binary, types.is_fixed_size_binary),
    "DATE": (types.is_date,),
    "TIME": (types.is_time,),
    "TIMESTAMP": (types.is_timestamp,),
}
_WRITTEN_AS = {
    **dict.fromkeys(("STRING", "JSON"), pyarrow.string()),
    **dict.fromkeys(("DATETIME", "TIMESTAMP"), pyarrow.timestamp("us")),
    "INTEGER": pyarrow.int64(),
    "FLOAT": pyarrow.float64(),
    "BOOLEAN": pyarrow.bool_(),
    "BYTES": pyarrow.binary(),
    "NUMERIC": pyarrow.decimal128(38, 9),
    "BIGNUMERIC": pyarrow.decimal256(76, 38),
    "DATE": pyarrow.date32(),
    "TIME": pyarrow.time64("us"),
}


def detect(data: bytes, options: FileOptions) -> list[Column]:
    return [_column(field, options) for field in _renamed(_open(data).schema_arrow, options)]


def read(data: bytes, options: FileOptions, columns: Sequence[Column]) -> Iterator[Record]:
    file = _open(data)
    if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
        raise Unsupported(f"a Parquet file has more than the limit of {MAX_CELLS:,} cells")
    fields = _renamed(file.schema_arrow, options)
    convert = _record_converter(fields, columns)
    records = file.read(use_threads=False).rename_columns([field.name for field in fields]).to_pylist()
    return typed.converted(records, convert)


def write(table: WarehouseTable, options: FileOptions) -> bytes:
    records = [cells.as_dict(row, table.columns, lambda value, _: value) for row in table.rows]
    contents = pyarrow.Table.from_pylist(records, pyarrow.schema(map(_arrow_field, table.fields)))
    output = io.BytesIO()
    pyarrow.parquet.write_table(contents, output, compression=options.compression.upper() or "NONE")
    return output.getvalue()


def _open(data: bytes) -> pyarrow.parquet.ParquetFile:
    try:
        return pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data), coerce_int96_timestamp_unit="us")
    except (pyarrow.ArrowInvalid, OSError):
        raise BigQueryError("Error while reading data, error message: Input file is not in Parquet format.") from None


def _renamed(schema: pyarrow.Schema, options: FileOptions) -> list[pyarrow.Field]:
    return [field.with_name(options.column_name(field.name)) for field in schema]


def _plain(kind: pyarrow.DataType) -> pyarrow.DataType:
    if isinstance(kind, pyarrow.BaseExtensionType):
        return kind.storage_type
    return kind.value_type if types.is_dictionary(kind) else kind


def _is_list(kind: pyarrow.DataType) -> bool:
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def _column(field: pyarrow.Field, options: FileOptions) -> Column:
    kind = _plain(field.type)
    column = Column(field.name, "RECORD", "NULLABLE" if field.nullable else "REQUIRED")
    if types.is_struct(kind):
        return replace(column, fields=tuple(_column(part, options) for part in kind))
    if options.enum_as_string and types.is_binary(kind):
        raise Unsupported("telling Parquet's enums from its bytes")
    if types.is_decimal(kind):
        return replace(column, type=typed.decimal_type(kind.precision, kind.scale, options))
    if not _is_list(kind):
        return replace(column, type=_scalar_type(kind))
    item = _column(kind.value_field, options)
    if not options.enable_list_inference:
        return replace(column, fields=(Column("list", "RECORD", "REPEATED", (item,)),))
    if item.mode == "REPEATED":
        raise Unsupported("Parquet lists of lists")
    return replace(item, name=field.name, mode="REPEATED")


def _scalar_type(kind: pyarrow.DataType) -> str:
    for name, tests in _READ_AS.items():
        if any(test(kind) for test in tests):
            return name
    raise Unsupported(f"reading the Parquet type {kind}")


def _record_converter(fields: Sequence[pyarrow.Field], columns: Sequence[Column]) -> Converter:
    """A column that the file lacks is NULL."""
    by_name = {field.name.lower(): field for field in fields}
    found = [by_name.get(column.name.lower()) or pyarrow.field(column.name, pyarrow.null()) for column in columns]
    parts = [(field.name, _converter(field.type, column)) for field, column in zip(found, columns, strict=True)]
    return lambda record: tuple(convert(record.get(name)) for name, convert in parts)


def _converter(kind: pyarrow.DataType, column: Column) -> Converter:
    convert = _value_converter(_plain(kind), column)
    if column.mode == "REPEATED":
        return lambda items: convert(items or [])
    return lambda value: None if value is None else convert(value)


def _value_converter(kind: pyarrow.DataType, column: Column) -> Converter:
    if types.is_null(kind):
        return lambda value: value
    if _is_list(kind) and column.mode == "REPEATED":
        convert = _converter(kind.value_type, element(column))
        return lambda items: [convert(item) for item in items]
    if _is_list(kind) and [field.name for field in column.fields] == ["list"]:
        convert = _converter(kind.value_type, column.fields[0].fields[0])
        return lambda items: ([(convert(item),) for item in items],)
    if types.is_struct(kind) and column.fields and column.mode != "REPEATED":
        return _record_converter(list(kind), column.fields)
    if types.is_nested(kind) or column.fields or column.mode == "REPEATED":
        raise Unsupported(f"reading the Parquet type {kind} into the column {column.name}, whose shape differs")
    return typed.scalar_converter("Parquet", _scalar_type(kind), column)


def _arrow_field(field: Json) -> pyarrow.Field:
    if field["type"] == "RECORD":
        kind = pyarrow.struct(map(_arrow_field, field["fields"]))
    elif field["type"] == "NUMERIC" and field.get("precision"):
        kind = pyarrow.decimal128(int(field["precision"]), int(field.get("scale") or 0))
    elif not (kind := _WRITTEN_AS.get(field["type"])):
        raise Unsupported(f"exporting {field['type']} as Parquet")
    kind = pyarrow.list_(kind) if field["mode"] == "REPEATED" else kind
    return pyarrow.field(field["name"], kind, nullable=field["mode"] != "REQUIRED")
