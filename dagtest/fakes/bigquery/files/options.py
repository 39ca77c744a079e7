"""Files, and the options with which jobs and external tables read and write them."""

import re
from typing import NamedTuple

import msgspec

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.fields import refuse_options
from dagtest.fakes.google.conventions import Json, without_nulls
from dagtest.sql.googlesql import Unsupported
from dagtest.sql.googlesql.scope import Row

CSV, JSON, PARQUET, AVRO = "CSV", "NEWLINE_DELIMITED_JSON", "PARQUET", "AVRO"
TYPED = (PARQUET, AVRO)
"""The formats whose files carry a schema."""

_GROUPS = ("csvOptions", "jsonOptions", "parquetOptions", "avroOptions")
_UNSUPPORTED = (
    "dateFormat", "datetimeFormat", "timeFormat", "timestampFormat", "timeZone", "jsonExtension", "objectMetadata",
    "referenceFileSchemaUri", "schemaInline", "timestampTargetPrecision",
)  # fmt: skip
_NOT_IN_NAMES = {"V1": re.compile(r"\W|^(?=\d)", re.ASCII), "V2": re.compile(r'[!"$()*,./;?@\[\\\]^`{}~]')}


class File(NamedTuple):
    uri: str
    data: bytes


class BadRecord(NamedTuple):
    problem: str


Record = tuple[int, Row | BadRecord]
"""A line's number, and what it holds."""


class HiveOptions(msgspec.Struct, frozen=True, rename="camel"):
    mode: str = "AUTO"
    source_uri_prefix: str = ""
    require_partition_filter: bool = False
    declared: list[Json] = []
    """Not in the API: the fields of WITH PARTITION COLUMNS."""


class FileOptions(msgspec.Struct, frozen=True, rename="camel"):
    """An option that is None is left to autodetect, if that is on."""

    source_format: str = CSV
    source_uris: list[str] | str = []
    autodetect: bool = False
    encoding: str = "UTF-8"
    max_bad_records: int = 0
    ignore_unknown_values: bool = False
    column_name_character_map: str = "STRICT"
    hive_partitioning_options: HiveOptions | None = None

    field_delimiter: str | None = None
    quote: str = '"'
    skip_leading_rows: int | None = None
    allow_quoted_newlines: bool | None = None
    allow_jagged_rows: bool = False
    null_marker: str = ""
    null_markers: list[str] = []
    preserve_ascii_control_characters: bool = False
    source_column_match: str | None = None

    enable_list_inference: bool = False
    use_avro_logical_types: bool = False
    enum_as_string: bool = False
    decimal_target_types: list[str] = []

    print_header: bool = True
    compression: str = "NONE"

    @classmethod
    def of(cls, config: Json) -> "FileOptions":
        """Read a job's configuration or an external table's, which groups the options by format."""
        flat = without_nulls(config)
        for group in _GROUPS:
            flat |= without_nulls(flat.get(group) or {})
        refuse_options(flat, *_UNSUPPORTED)
        if "MANIFEST" in flat.get("fileSetSpecType", ""):
            raise Unsupported("manifest files")
        if flat.get("nullMarker") and flat.get("nullMarkers"):
            raise BigQueryError("Only one of nullMarker and nullMarkers may be set.")
        try:
            return msgspec.convert(flat, cls, strict=False)
        except msgspec.ValidationError as error:
            raise Unsupported(f"an option is not understood ({error})") from None

    def column_name(self, heading: str) -> str:
        forbidden = _NOT_IN_NAMES.get(self.column_name_character_map)
        return forbidden.sub("_", heading) if forbidden else heading

    @property
    def format(self) -> str:
        return self.source_format.upper() or CSV

    @property
    def needs_schema(self) -> bool:
        return self.format in (CSV, JSON) and not self.autodetect

    @property
    def nulls(self) -> list[str]:
        return self.null_markers or [self.null_marker]

    @property
    def delimiter(self) -> str:
        mark = "\t" if self.field_delimiter in ("\\t", "tab") else self.field_delimiter or ","
        if len(mark) != 1:
            raise Unsupported("field delimiters of several characters")
        return mark
