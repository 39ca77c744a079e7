"""Tables whose rows are read from GCS at each query."""

import dataclasses

from msgspec.structs import replace

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.files import hive
from dagtest.fakes.bigquery.files.options import CSV, FileOptions
from dagtest.fakes.bigquery.files.reading import detect_columns, fetch, read_files
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.fakes.bigquery.storage.warehouse import Warehouse, uri
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import may_be_same_object
from dagtest.sql import googlesql
from dagtest.sql.googlesql import FILE_NAME, TableName


def external_table(warehouse: Warehouse, name: TableName, config: Json, fields: list[Json]) -> WarehouseTable:
    options = _options(config)
    if not options.source_uris:
        raise BigQueryError("An external table needs at least one source URI")
    if not fields and options.needs_schema:
        raise BigQueryError("An external table of CSV or JSON files needs a schema, or autodetect")
    absent, is_guessed = _absent(warehouse, options), False
    may_guess = bool(absent) and warehouse.stage.may_assume
    if not fields:
        fields = schemas.to_fields(detect_columns(fetch(warehouse.gcs, options, may_guess), options))
        is_guessed = may_guess and not fields
    if partitioning := options.hive_partitioning_options:
        keys = hive.stated_keys(partitioning) if absent else []
        is_guessed |= may_guess and not keys
        keys = keys or hive.key_columns(
            fetch(warehouse.gcs, options, may_guess), partitioning, schemas.to_columns(fields)
        )
        fields = fields + [schemas.to_field(key) for key in keys if not schemas.find(fields, key.name)]
        named = config["hivePartitioningOptions"] | {"fields": [key.name for key in keys]}
        config = config | {"hivePartitioningOptions": named}
    table = WarehouseTable(
        name, {"type": "EXTERNAL", "externalDataConfiguration": config, "schema": {"fields": fields}}
    )
    if is_guessed:
        # Its columns, or its partition keys, would come from files that are not here.
        warehouse.stage.assume(uri(name), f"{uri(name)} is empty, and its columns are guessed")
        table = dataclasses.replace(table, assumed=True, inferred=True)
    for pattern in absent:
        bucket, _, key = pattern.removeprefix("gs://").partition("/")
        if warehouse.stage.activity and pattern.startswith("gs://"):
            warehouse.gcs.note_missing(bucket, key)
    if warehouse.stage.activity and not absent:
        _read_once(warehouse, table)
    return table


def _absent(warehouse: Warehouse, options: FileOptions) -> list[str]:
    """The source URIs that match no file here."""
    patterns = [options.source_uris] if isinstance(options.source_uris, str) else options.source_uris
    return [
        pattern
        for pattern in patterns
        if not pattern.startswith("gs://")
        or not any(may_be_same_object(key, pattern) for key in warehouse.gcs.keys(pattern.partition("*")[0]))
    ]


def _read_once(warehouse: Warehouse, table: WarehouseTable) -> None:
    """BigQuery makes an external table without a look at its files, so a fault would wait for the first query."""
    try:
        read_external(warehouse, table, with_rows=True)
    except googlesql.Unsupported as limit:
        warehouse.stage.note(f"the external table {table.name} was made, and not read: {limit}")
    except BigQueryError as error:
        raise BigQueryError(f"The external table {table.name} is made, and no query can read it. {error}") from None


def read_external(warehouse: Warehouse, table: WarehouseTable, with_rows: bool) -> googlesql.CatalogTable:
    if not with_rows:
        return googlesql.CatalogTable(table.columns, [FILE_NAME])
    options = _options(table.resource["externalDataConfiguration"])
    read = read_files(fetch(warehouse.gcs, options, has_schema=True), options, table.columns)
    reshape = schemas.reshaper([*read.columns, FILE_NAME], [*table.columns, FILE_NAME])
    return googlesql.CatalogTable(table.columns, [FILE_NAME], list(map(reshape, read.rows)))


def _options(config: Json) -> FileOptions:
    """The headings of an external table's CSV files cannot become flexible column names."""
    options = FileOptions.of(config)
    return replace(options, column_name_character_map="V1") if options.format == CSV else options
