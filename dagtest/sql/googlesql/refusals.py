"""Forms that GoogleSQL's grammar allows and BigQuery refuses, whatever the tables."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from itertools import takewhile

from dagtest.sql.googlesql.errors import Refused
from dagtest.sql.googlesql.names import aliases, references, starts_with_alias
from dagtest.sql.googlesql.syntax import Node

LOOPS = ("WhileStatement", "RepeatStatement", "ForInStatement")

_SCRIPT_KINDS = ("VariableDeclaration", "RaiseStatement", "BreakStatement", "ContinueStatement")
_COMMON_OPTIONS = (
    *("description", "friendly_name", "labels", "expiration_timestamp", "require_partition_filter"),
    *("partition_expiration_days", "skip_leading_rows", "field_delimiter"),
)


def check_syntax(root: Node) -> None:
    for node in root.walk(*_REFUSALS):
        if message := _REFUSALS[node.kind](node):
            raise Refused(message, node.start)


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


def _when(applies: Callable[[Node], object], message: str) -> Callable[[Node], str | None]:
    return lambda node: message if applies(node) else None


def _option(option: Node) -> str | None:
    """BigQuery keeps adding options, so only a slip in the name of a common one is refused."""
    name = option.name.dotted.lower()
    meant = name not in _COMMON_OPTIONS and get_close_matches(name, _COMMON_OPTIONS, 1, 0.88)
    return f"Unknown option: {name}; did you mean {meant[0]}?" if meant else None


def _call(call: Node) -> str | None:
    name = call.function.dotted.upper()
    if name == "COLLATE" and call.children[-1].string_value == "binary":
        return "Collation 'binary' in collate function is not supported."
    if name in ("PERCENTILE_CONT", "PERCENTILE_DISC") and not any(
        one.select_with or (one.kind == "AnalyticFunctionCall" and one.function is call) for one in call.ancestors()
    ):
        return f"{name.lower()} aggregate function is not supported."
    return None


def _set_operation(operation: Node) -> str | None:
    word, keeps_duplicates = operation.op_type.value, operation.all_or_distinct.value == "ALL"
    return f"{word} ALL is not supported" if keeps_duplicates and word != "UNION" else None


def _joins_fully_without_equality(join: Node) -> bool:
    if join.join_type != "FULL" or not join.on_clause or not any(join.on_clause.walk("PathExpression")):
        return False
    tests = list(join.on_clause.walk("BinaryExpression", "BetweenExpression"))
    return bool(tests) and all(test.op not in ("EQ", "DISTINCT") for test in tests)


def _picks_from_correlated_table(query: Node) -> bool:
    """`(SELECT ... FROM d.t WHERE t.key = outer.key ORDER BY ... LIMIT 1)`, which no join can stand for."""
    where, tables = query.query_expr.where_clause, query.query_expr.from_clause
    if not (where and tables and query.order_by and query.limit_offset and any(references(tables))):
        return False
    if any(where.walk("Query")):
        return False
    paths = (path for path in where.walk("PathExpression") if len(path.names) > 1)
    return any(path.names[0].dotted.lower() not in aliases(tables) and starts_with_alias(path) for path in paths)


_REFUSALS: dict[str, Callable[[Node], str | None]] = {
    "OptionsEntry": _option,
    "FunctionCall": _call,
    "SetOperationMetadata": _set_operation,
    "Join": _when(
        _joins_fully_without_equality,
        "FULL OUTER JOIN cannot be used without a condition that is an equality of fields from both sides of the join.",
    ),
    "ExpressionSubquery": _when(
        lambda node: _picks_from_correlated_table(node.query),
        "Correlated subqueries that reference other tables are not supported unless they can be de-correlated, "
        "such as by transforming them into an efficient JOIN.",
    ),
    "CastExpression": _when(
        lambda node: any(node.type.walk("TypeParameterList")),
        "Parameterized types are not allowed in CAST expressions.",
    ),
    "SampleClause": _when(
        lambda node: node.sample_method.dotted.upper() != "SYSTEM", "Only SYSTEM sampling is supported in TABLESAMPLE"
    ),
    "FunctionParameter": _when(lambda node: not node.name, "Parameters in function declarations must have names"),
    "CreateFunctionStatement": _when(
        lambda node: node.language and not node.is_remote and not (node.code and node.return_type),
        "A function that is not written in SQL needs a RETURNS clause and its code",
    ),
    "Hint": _when(bool, "Hints are not supported"),
    "InsertStatement": _when(
        lambda node: node.insert_mode not in (None, "DEFAULT_MODE"),
        "INSERT with IGNORE, REPLACE or UPDATE is not supported",
    ),
    "AssertRowsModified": _when(bool, "ASSERT_ROWS_MODIFIED is not supported"),
    "UpdateItem": _when(lambda node: not node.set_value, "Nested DML statements are not supported"),
    "TruncateStatement": _when(lambda node: node.where, "TRUNCATE TABLE does not support a WHERE clause"),
    "PrimaryKey": _when(lambda node: node.enforced, "Enforcement of primary keys is not supported"),
    "PrimaryKeyColumnAttribute": _when(lambda node: node.enforced, "Enforcement of primary keys is not supported"),
    "ForeignKeyReference": _when(lambda node: node.enforced, "Enforcement of foreign keys is not supported"),
    "ArrayColumnSchema": _when(
        lambda node: any(one.kind == "NotNullColumnAttribute" for one in node.items("attributes")),
        "NOT NULL cannot be applied to an ARRAY field",
    ),
    "CreateIndexStatement": _when(
        lambda node: not (node.is_search or node.is_vector),
        "CREATE INDEX statement is not supported, perhaps you meant CREATE SEARCH INDEX or CREATE VECTOR INDEX?",
    ),
    "CreateViewStatement": _when(lambda node: node.scope == "TEMPORARY", "CREATE TEMP VIEW is unsupported"),
    **{
        f"{kind}Statement": _when(bool, f"Statement not supported: {kind}Statement")
        for kind in ("Describe", "Show", "Explain", "Analyze", "Rename", "CreateDatabase", "CreateConstant")
    },
}
