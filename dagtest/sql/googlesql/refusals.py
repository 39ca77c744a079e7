"""What plain GoogleSQL allows and BigQuery refuses."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from itertools import takewhile

from dagtest.model.tables import Column
from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.names import aliases, references, starts_with_alias
from dagtest.sql.googlesql.partitions import partitioning
from dagtest.sql.googlesql.syntax import Node
from dagtest.sql.googlesql.types import api_type, type_sql

MAX_CLUSTERING_COLUMNS = 4
LOOPS = ("WhileStatement", "RepeatStatement", "ForInStatement")

_COMMON_OPTIONS = (
    *("description", "friendly_name", "labels", "expiration_timestamp", "require_partition_filter"),
    *("partition_expiration_days", "skip_leading_rows", "field_delimiter"),
)
_SCRIPT_KINDS = ("VariableDeclaration", "RaiseStatement", "BreakStatement", "ContinueStatement")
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
    "FunctionCall": (
        lambda node: node.function.dotted.upper() == "COLLATE" and node.children[-1].string_value == "binary",
        "Collation 'binary' in collate function is not supported.",
    ),
    "ExpressionSubquery": (
        lambda node: _picks_from_correlated_table(node.query),
        "Correlated subqueries that reference other tables are not supported unless they can be de-correlated, "
        "such as by transforming them into an efficient JOIN.",
    ),
    "CreateViewStatement": (lambda node: node.scope == "TEMPORARY", "CREATE TEMP VIEW is unsupported"),
    **{
        f"{kind}Statement": (bool, f"Statement not supported: {kind}Statement")
        for kind in ("Describe", "Show", "Explain", "Analyze", "Rename", "CreateDatabase", "CreateConstant")
    },
}


def check_syntax(root: Node) -> None:
    for node in root.walk(*_FORMS, "OptionsEntry"):
        if node.kind == "OptionsEntry":
            _check_option(node)
            continue
        is_refused, message = _FORMS[node.kind]
        if is_refused(node):
            raise Refused(message, node.start)


def _check_option(option: Node) -> None:
    """BigQuery keeps adding options, so only a slip in the name of a common one is refused."""
    name = option.name.dotted.lower()
    if name not in _COMMON_OPTIONS and (meant := get_close_matches(name, _COMMON_OPTIONS, 1, 0.88)):
        raise Refused(f"Unknown option: {name}; did you mean {meant[0]}?", option.start, "unknown-name")


def check_script(statements: Sequence[Node]) -> None:
    """Check that a script's own statements stand where they may."""
    for node in (node for statement in statements for node in statement.walk(*_SCRIPT_KINDS)):
        enclosing = list(takewhile(lambda one: one.kind != "CreateProcedureStatement", node.ancestors()))
        if node.kind == "VariableDeclaration":
            block = enclosing[0]
            opening = takewhile(lambda one: one.kind == "VariableDeclaration", block.children)
            if not block.variable_declarations_allowed or node not in opening:
                raise Refused("Variable declarations are allowed only at the start of a block or script", node.start)
        elif node.kind == "RaiseStatement":
            if not node.message and all(one.kind != "ExceptionHandler" for one in enclosing):
                raise Refused("Cannot re-raise an existing exception outside of an exception handler", node.start)
        elif node.label:
            if all(not one.label or one.label.dotted.lower() != node.label.dotted.lower() for one in enclosing):
                raise Refused(f"Invalid label name: {node.label.dotted}", node.start)
        elif all(one.kind not in LOOPS for one in enclosing):
            raise Refused(f"{node.text.upper()} without label is only allowed inside of a loop body", node.start)


def _picks_from_correlated_table(query: Node) -> bool:
    """`(SELECT ... FROM d.t WHERE t.key = outer.key ORDER BY ... LIMIT 1)`, which no join can stand for."""
    where, tables = query.query_expr.where_clause, query.query_expr.from_clause
    if not (where and tables and query.order_by and query.limit_offset and any(references(tables))):
        return False
    if any(where.walk("Query")):
        return False
    paths = (path for path in where.walk("PathExpression") if len(path.names) > 1)
    return any(path.names[0].dotted.lower() not in aliases(tables) and starts_with_alias(path) for path in paths)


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
            message = f"The field specified for clustering cannot be found in the schema. Invalid field: {name}"
            raise Refused(message, offset)
        if column.mode == "REPEATED" or not _CLUSTERABLE.fullmatch(api_type(column.type)):
            raise Refused(
                f"CLUSTER BY expression must be groupable, but type is {type_sql(column, False)}", offset, "type"
            )
