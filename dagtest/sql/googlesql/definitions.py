"""What BigQuery demands of a table's columns and layout."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from dagtest.model.tables import Column
from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.names import model_of
from dagtest.sql.googlesql.partitions import partitioning
from dagtest.sql.googlesql.syntax import SyntaxNode
from dagtest.sql.googlesql.types import api_type, type_sql

MAX_CLUSTERING_COLUMNS = 4
MAX_NAME_LENGTH = 300

_CLUSTERABLE = re.compile(r"INTEGER|BOOLEAN|STRING|DATE|DATETIME|TIMESTAMP|(BIG)?NUMERIC|GEOGRAPHY|RANGE.*")
_RESERVED_PREFIXES = ("_PARTITION", "_TABLE_", "_FILE_", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER")
_BAD_CHARACTER = re.compile(r"""[!"$()*,./;?@\[\\\]^`{}~]""")


def check_definition(statement: SyntaxNode, columns: Sequence[Column]) -> None:
    """Check a CREATE statement for a table or a view against the columns that it would have."""
    if not re.fullmatch(r"Create\w*(Table|View)Statement", statement.kind):
        return
    if statement.kind == "CreateTableStatement" and not columns and not model_of(statement):
        raise Refused("No column definitions in CREATE TABLE", statement.start)
    if not all(column.name for column in columns):
        raise Refused("CREATE TABLE columns must be named, but one has no name", statement.start)
    check_storable(columns, statement.start)
    if statement.partition_by:
        scheme = partitioning(statement.partition_by, columns)
        if statement.query and not scheme.column:
            raise Refused("Unrecognized name: _PARTITIONTIME", statement.partition_by.start, "unknown-name")
        if statement.query and statement.query.order_by and not statement.query.limit_offset:
            message = f"Result of ORDER BY queries cannot be partitioned by field '{scheme.column}'"
            raise Refused(message, statement.query.order_by.start)
    if clustering := statement.items("cluster_by"):
        check_clustering([expression.text.strip("`") for expression in clustering], columns, clustering[0].start)


def with_named_fields(column: Column) -> Column:
    """A table calls the unnamed fields of a struct _field_1, _field_2 and so on."""
    named = (replace(field, name=field.name or f"_field_{place}") for place, field in enumerate(column.fields, 1))
    return replace(column, fields=tuple(map(with_named_fields, named)))


def check_storable(columns: Sequence[Column], offset: int | None = None) -> None:
    """Check that a table can have these columns, as when it receives a query's result."""
    counts = Counter(column.name.lower() for column in columns if column.name)
    if twins := {column.name.lower(): column.name for column in columns if counts[column.name.lower()] > 1}:
        message = "Duplicate column names in the result are not supported. Found duplicate(s): "
        raise Refused(message + ", ".join(twins.values()), offset, "duplicate-column")
    for column in columns:
        if column.name.upper().startswith(_RESERVED_PREFIXES):
            raise Refused(
                f'Invalid field name "{column.name}". Field names are not allowed to start with the '
                f"(case-insensitive) prefixes {', '.join(_RESERVED_PREFIXES[:-1])} and {_RESERVED_PREFIXES[-1]}",
                offset,
            )
        check_name(column.name, offset)
        check_storable(column.fields, offset)


def check_name(name: str, offset: int | None = None) -> None:
    """Even a result that no table receives is held to this."""
    if _BAD_CHARACTER.search(name) or len(name) > MAX_NAME_LENGTH:
        raise Refused(
            f'Invalid field name "{name}". Fields must contain the allowed characters, '
            f"and be at most {MAX_NAME_LENGTH} characters long.",
            offset,
        )


def check_clustering(names: Sequence[str], columns: Sequence[Column], offset: int | None = None) -> None:
    if len(names) > MAX_CLUSTERING_COLUMNS:
        raise Refused(
            f"{len(names)} clustering fields specified, exceeding the limit of {MAX_CLUSTERING_COLUMNS}", offset
        )
    known = {column.name.lower(): column for column in columns}
    for name in names:
        column = known.get(name.lower())
        if not column:
            message = f"The field specified for clustering cannot be found in the schema. Invalid field: {name}"
            raise Refused(message, offset)
        if column.mode == "REPEATED" or not _CLUSTERABLE.fullmatch(api_type(column.type)):
            raise Refused(
                f"CLUSTER BY expression must be groupable, but type is {type_sql(column, False)}", offset, "type"
            )
