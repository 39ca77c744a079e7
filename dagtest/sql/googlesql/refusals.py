"""What plain GoogleSQL allows and BigQuery refuses."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from dagtest.model.tables import Column
from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.partitions import partitioning
from dagtest.sql.googlesql.syntax import Node
from dagtest.sql.googlesql.types import api_type, type_sql

MAX_CLUSTERING_COLUMNS = 4

_CLUSTERABLE = re.compile(r"INTEGER|BOOLEAN|STRING|DATE|DATETIME|TIMESTAMP|(BIG)?NUMERIC|GEOGRAPHY|RANGE.*")
_RESERVED_PREFIXES = ("_PARTITION", "_TABLE_", "_FILE_", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER")
_BAD_CHARACTER = re.compile(r"""[!"$()*,./;?@\[\\\]^`{}~]""")

# By kind of node: when it is refused, and in which words.
_FORMS: dict[str, tuple[Callable[[Node], object], str]] = {
    "InsertStatement": (
        lambda node: node.insert_mode not in (None, "DEFAULT_MODE"),
        "INSERT with IGNORE, REPLACE or UPDATE is not supported",
    ),
    "AssertRowsModified": (bool, "ASSERT_ROWS_MODIFIED is not supported"),
    "UpdateItem": (lambda node: not node.set_value, "Nested DML statements are not supported"),
    "TruncateStatement": (lambda node: node.where, "TRUNCATE TABLE does not support a WHERE clause"),
    "PrimaryKey": (lambda node: node.enforced, "Enforcement of primary keys is not supported"),
    "PrimaryKeyColumnAttribute": (lambda node: node.enforced, "Enforcement of primary keys is not supported"),
    "ForeignKeyReference": (lambda node: node.enforced, "Enforcement of foreign keys is not supported"),
    "Hint": (bool, "Hints are not supported"),
    "SampleClause": (
        lambda node: node.sample_method.dotted.upper() != "SYSTEM",
        "Only SYSTEM sampling is supported in TABLESAMPLE",
    ),
    "ArrayColumnSchema": (
        lambda node: any(one.kind == "NotNullColumnAttribute" for one in node.items("attributes")),
        "NOT NULL cannot be applied to an ARRAY field",
    ),
    "CreateIndexStatement": (
        lambda node: not (node.is_search or node.is_vector),
        "CREATE INDEX statement is not supported, perhaps you meant CREATE SEARCH INDEX or CREATE VECTOR INDEX?",
    ),
    "CreateViewStatement": (lambda node: node.scope == "TEMPORARY", "CREATE TEMP VIEW is unsupported"),
    **{
        f"{kind}Statement": (bool, f"Statement not supported: {kind}Statement")
        for kind in ("Describe", "Show", "Explain", "Analyze", "Rename", "CreateDatabase", "CreateConstant")
    },
}


def check_syntax(root: Node) -> None:
    for node in root.walk(*_FORMS):
        is_refused, message = _FORMS[node.kind]
        if is_refused(node):
            raise Refused(message, node.start)


def check_definition(statement: Node, columns: Sequence[Column]) -> None:
    """Check a CREATE statement for a table or a view against the columns that it would have."""
    if not re.fullmatch(r"Create\w*(Table|View)Statement", statement.kind):
        return
    if statement.kind == "CreateTableStatement" and not columns:
        raise Refused("No column definitions in CREATE TABLE", statement.start)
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
        if _BAD_CHARACTER.search(column.name) or len(column.name) > 300:
            raise Refused(
                f'Invalid field name "{column.name}". Fields must contain the allowed characters, '
                "and be at most 300 characters long.",
                offset,
            )
        check_storable(column.fields, offset)


def check_clustering(names: Sequence[str], columns: Sequence[Column], offset: int | None = None) -> None:
    if len(names) > MAX_CLUSTERING_COLUMNS:
        raise Refused(
            f"{len(names)} clustering fields specified, exceeding the limit of {MAX_CLUSTERING_COLUMNS}", offset
        )
    known = {column.name.lower(): column for column in columns}
    for name in names:
        column = known.get(name.lower())
        if not column:
            raise Refused(f"CLUSTER BY expression must be a top-level column of the table, but is {name}", offset)
        if column.mode == "REPEATED" or not _CLUSTERABLE.fullmatch(api_type(column.type)):
            raise Refused(
                f"CLUSTER BY expression must be groupable, but type is {type_sql(column, False)}", offset, "type"
            )
