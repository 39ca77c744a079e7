"""Forms that GoogleSQL's grammar allows and BigQuery refuses, whatever the tables."""

from collections.abc import Callable
from difflib import get_close_matches

from dagtest.sql.googlesql import planner
from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.extensions import SETTABLE_VARIABLES, SYSTEM_VARIABLES
from dagtest.sql.googlesql.names import SESSION_PREFIX, model_of
from dagtest.sql.googlesql.syntax import SyntaxNode
from dagtest.sql.googlesql.types import is_not_null

Refusal = Callable[[SyntaxNode], str | None]

_COMMON_OPTIONS = (
    *("description", "friendly_name", "labels", "expiration_timestamp", "partition_expiration_days"),
    *("require_partition_filter", "require_hive_partition_filter", "skip_leading_rows", "field_delimiter"),
)
_SLIP_SIMILARITY = 0.88
_OTHER_ENGINES_STATEMENTS = ("Describe", "Show", "Explain", "Analyze", "Rename", "CreateDatabase", "CreateConstant")


def check_syntax(root: SyntaxNode) -> None:
    for node in root.walk(*_REFUSALS):
        if message := _REFUSALS[node.kind](node):
            raise Refused(message, node.start)


def check_in_transaction(statement: SyntaxNode, is_temporary: Callable[[str], bool]) -> None:
    """Of DDL, a transaction allows only that on temporary tables and functions."""
    if not statement.kind.startswith(("Create", "Drop", "Alter")):
        return
    if statement.scope == "TEMPORARY" or statement.kind == "DropFunctionStatement":
        return
    if statement.schema_object_kind != "kTable" or not is_temporary(statement.name.dotted):
        raise Refused("DDL statements on permanent entities are not supported inside a transaction", statement.start)


def _always(message: str) -> Refusal:
    return lambda _: message


def _when(applies: Callable[[SyntaxNode], object], message: str) -> Refusal:
    return lambda node: message if applies(node) else None


def _option(option: SyntaxNode) -> str | None:
    """BigQuery keeps adding options, so only a slip in the name of a common one is refused."""
    name = option.name.dotted.lower()
    meant = name not in _COMMON_OPTIONS and get_close_matches(name, _COMMON_OPTIONS, 1, _SLIP_SIMILARITY)
    return f"Unknown option: {name}; did you mean {meant[0]}?" if meant else None


def _options(statement: SyntaxNode) -> dict[str, SyntaxNode]:
    return {option.name.dotted.lower(): option.value for option in statement.items("options_list")}


def _create_table(statement: SyntaxNode) -> str | None:
    name, is_temporary = statement.name.dotted, statement.scope == "TEMPORARY"
    if is_temporary and "." in name.removeprefix(SESSION_PREFIX):
        return "Temporary tables may not be qualified"
    if not is_temporary and name.startswith(SESSION_PREFIX):
        return "Only a temporary table can be created in _SESSION; write CREATE TEMP TABLE"
    expiry = _options(statement).get("partition_expiration_days")
    may_be_partitioned = statement.partition_by or model_of(statement)
    if expiry and expiry.kind in ("IntLiteral", "FloatLiteral") and not may_be_partitioned:
        return "The option partition_expiration_days can be set only on a partitioned table"
    return None


def _create_function(statement: SyntaxNode) -> str | None:
    if statement.scope == "TEMPORARY" and "." in statement.function_declaration.name.dotted:
        return "The name of a temporary function cannot contain periods"
    is_javascript = statement.language and statement.language.dotted.lower() == "js"
    if is_javascript and not (statement.code and statement.return_type):
        return "A JavaScript function needs a RETURNS clause and its code"
    return None


def _add_column(action: SyntaxNode) -> str | None:
    column = action.column_definition
    if is_not_null(column.schema):
        return f"Cannot add required fields to an existing schema. (field: {column.name.dotted})"
    if column.schema.default_expression:
        return "Add field with default value to an existing table schema is not supported."
    return None


def _export(statement: SyntaxNode) -> str | None:
    value = _options(statement).get("uri")
    uri = value.string_value if value and value.kind == "StringLiteral" else ""
    if uri.startswith("gs://") and "*" not in uri:
        return f"Option 'uri' value must be a wild card URI, with one * in it: {uri}"
    return None


def _set_system_variable(statement: SyntaxNode) -> str | None:
    name = statement.system_variable.path.dotted.lower()
    is_read_only = name in SYSTEM_VARIABLES and name not in SETTABLE_VARIABLES
    return f"System variable @@{name} cannot be set" if is_read_only else None


_REFUSALS: dict[str, Refusal] = {
    "Join": planner.full_join,
    "ExpressionSubquery": planner.correlated_subquery,
    "WithClause": planner.recursion,
    "AliasedQuery": planner.recursive_union,
    "SetOperationMetadata": planner.set_operation,
    "FunctionCall": planner.function_call,
    "CastExpression": _when(
        lambda node: any(node.type.walk("TypeParameterList")),
        "Parameterized types are not allowed in CAST expressions.",
    ),
    "SampleClause": _when(
        lambda node: node.sample_method.dotted.upper() != "SYSTEM", "Only SYSTEM sampling is supported in TABLESAMPLE"
    ),
    "Hint": _always("Hints are not supported"),
    "InsertStatement": _when(
        lambda node: node.insert_mode not in (None, "DEFAULT_MODE"),
        "INSERT with IGNORE, REPLACE or UPDATE is not supported",
    ),
    "OnConflictClause": _always("ON CONFLICT is not supported"),
    "ReturningClause": _always("THEN RETURN is not supported"),
    "AssertRowsModified": _always("ASSERT_ROWS_MODIFIED is not supported"),
    "UpdateStatement": _when(lambda node: not node.where, "UPDATE must have a WHERE clause"),
    "DeleteStatement": _when(lambda node: not node.where, "DELETE must have a WHERE clause"),
    "UpdateItem": _when(lambda node: not node.set_value, "Nested DML statements are not supported"),
    "TruncateStatement": _when(lambda node: node.where, "TRUNCATE TABLE does not support a WHERE clause"),
    "CreateTableStatement": _create_table,
    "CreateViewStatement": _when(lambda node: node.scope == "TEMPORARY", "CREATE TEMP VIEW is unsupported"),
    "CreateFunctionStatement": _create_function,
    "FunctionParameter": _when(lambda node: not node.name, "Parameters in function declarations must have names"),
    "CreateIndexStatement": _when(
        lambda node: not (node.is_search or node.is_vector),
        "CREATE INDEX statement is not supported, perhaps you meant CREATE SEARCH INDEX or CREATE VECTOR INDEX?",
    ),
    "AddColumnAction": _add_column,
    "OptionsEntry": _option,
    "PrimaryKey": _when(lambda node: node.enforced, "Enforcement of primary keys is not supported"),
    "PrimaryKeyColumnAttribute": _when(lambda node: node.enforced, "Enforcement of primary keys is not supported"),
    "ForeignKeyReference": _when(lambda node: node.enforced, "Enforcement of foreign keys is not supported"),
    "ArrayColumnSchema": _when(is_not_null, "NOT NULL cannot be applied to an ARRAY field"),
    "ExportDataStatement": _export,
    "SystemVariableAssignment": _set_system_variable,
    **{f"{kind}Statement": _always(f"Statement not supported: {kind}Statement") for kind in _OTHER_ENGINES_STATEMENTS},
}
