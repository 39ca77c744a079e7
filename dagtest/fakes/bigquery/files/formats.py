"""The file formats. Each is a module."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from dagtest.fakes.bigquery.errors import invalid_value
from dagtest.fakes.bigquery.files import delimited, json_lines
from dagtest.fakes.bigquery.files.options import AVRO, CSV, JSON, PARQUET, FileOptions, Record
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.model.tables import Column
from dagtest.sql.googlesql import Unsupported

_UNSUPPORTED = ("ORC", "DATASTORE_BACKUP", "GOOGLE_SHEETS", "BIGTABLE", "ICEBERG", "DELTA_LAKE")


class Format(Protocol):
    @property
    def CONVERSIONS(self) -> set[tuple[str, str]]: ...

    @property
    def COMPRESSIONS(self) -> Sequence[str]: ...

    def detect(self, data: bytes, options: FileOptions, /) -> list[Column]: ...

    def read(self, data: bytes, options: FileOptions, columns: Sequence[Column], /) -> Iterator[Record]: ...

    def write(self, table: WarehouseTable, options: FileOptions, /) -> bytes: ...


def format_named(name: str) -> Format:
    if name == CSV:
        return delimited
    if name == JSON:
        return json_lines
    if name in _UNSUPPORTED:
        raise Unsupported(f"the format {name}")
    if name == "JSON":
        raise Unsupported(f"the format JSON, which the API's reference calls {JSON}")
    if name == AVRO:
        try:
            from dagtest.fakes.bigquery.files import avro
        except ImportError:
            raise Unsupported("Avro needs fastavro; install dagtest[avro]") from None
        return avro
    if name != PARQUET:
        raise invalid_value("format", name)
    try:
        from dagtest.fakes.bigquery.files import parquet
    except ImportError:
        raise Unsupported("Parquet needs pyarrow; install dagtest[parquet]") from None
    return parquet
