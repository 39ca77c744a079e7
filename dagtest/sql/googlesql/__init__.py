"""GoogleSQL, the parser, analyser and reference evaluator behind BigQuery, set up as BigQuery has it.

Only this package touches `zetasql` and `wasmtime`, and it loads neither until SQL is parsed.
"""

from dagtest.sql.googlesql.analyser import analyse
from dagtest.sql.googlesql.definitions import check_storable
from dagtest.sql.googlesql.errors import Refused, UnknownRoutine, UnknownTable, Unsupported
from dagtest.sql.googlesql.install import available, prepare, prepared
from dagtest.sql.googlesql.names import Reference, TableName, references, resolve_table
from dagtest.sql.googlesql.scope import FILE_NAME, PARTITION_COLUMNS, TABLE_SUFFIX, CatalogScope, CatalogTable, Value
from dagtest.sql.googlesql.scripts import check_script
from dagtest.sql.googlesql.syntax import SyntaxNode, line_and_column, parse
from dagtest.sql.googlesql.types import declared_type

__all__ = [
    "FILE_NAME",
    "PARTITION_COLUMNS",
    "TABLE_SUFFIX",
    "CatalogScope",
    "CatalogTable",
    "Reference",
    "Refused",
    "SyntaxNode",
    "TableName",
    "UnknownRoutine",
    "UnknownTable",
    "Unsupported",
    "Value",
    "analyse",
    "available",
    "check_script",
    "check_storable",
    "declared_type",
    "line_and_column",
    "parse",
    "prepare",
    "prepared",
    "references",
    "resolve_table",
]
