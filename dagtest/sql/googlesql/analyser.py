"""Name, type and grouping errors in BigQuery's words, and the columns that a statement gives."""

import re
from functools import lru_cache
from typing import Any

from dagtest.model.sql import SqlFault
from dagtest.model.tables import Column
from dagtest.sql.googlesql import definitions, protos, refusals, runtime, types
from dagtest.sql.googlesql.binding import Binding
from dagtest.sql.googlesql.edits import Pieces
from dagtest.sql.googlesql.errors import Refused, UnknownRoutine, UnknownTable, Unsupported
from dagtest.sql.googlesql.extensions import is_undescribed
from dagtest.sql.googlesql.names import SAFE_PREFIX
from dagtest.sql.googlesql.scope import CatalogScope
from dagtest.sql.googlesql.syntax import SyntaxNode

_FAULTS: dict[SqlFault, str] = {
    "syntax": r"^Syntax error",
    "duplicate-column": r"[Dd]uplicate (column )?name|Column already exists",
    "grouping": r"neither grouped nor aggregated|Aggregat\w+ .*not allowed|GROUP BY|Analytic function .*not allowed",
    "unknown-name": r"Unrecognized name|not found|does not exist|is ambiguous|is not present in table",
    "type": r"No matching signature|\btypes?\b|[Cc]ould not cast|Invalid cast|Invalid \w+ literal",
}
_MISSING = re.compile(r"(Table|Function|Table-valued function) not found: (`[^`]*`|[^\s;`])+")
# What GoogleSQL says of things that BigQuery keeps outside its catalog of tables and functions.
_UNCATALOGUED = re.compile(
    r"(connection|model|property graph|procedure) not found|Statement not supported|Type not found: ObjectRef",
    re.IGNORECASE,
)
_WANTS_LITERAL = re.compile(r"(LIMIT|OFFSET) expects an integer literal or parameter")
_DEFINES_COLUMNS = re.compile(r"ResolvedCreate(External)?Table(AsSelect)?StmtProto")
_GIVES_ROWS = re.compile(r"Resolved(Query|Create\w*View|ExportData|CreateTableFunction)StmtProto")


def analyse(node: SyntaxNode, scope: CatalogScope, wanted: Column | None = None) -> list[Column]:
    """Analyse a statement, a query or an expression; a script's own statements (IF, DECLARE, ...) are the caller's.

    Gives the columns of a query's result or of a created table or view, one unnamed column for an expression,
    and none otherwise. An expression must coerce to the type `wanted`. Raises Refused or Unsupported.
    """
    refusals.check_syntax(node)
    is_whole = node.kind.endswith("Statement") or node.kind == "Query"
    columns = _analyse_form(node, [node] if is_whole else ["SELECT ", node], scope)
    definitions.check_definition(node, columns)
    if wanted and types.type_sql(wanted) != types.type_sql(columns[0]):
        try:
            _analyse_form(node, ["SELECT ", *coerced(node, wanted)], scope)
        except Refused:
            message = f"Cannot coerce expression {node.text} to type {types.type_sql(wanted, quoted=False)}"
            raise Refused(message, node.start, "type") from None
    return columns


def coerced(expression: SyntaxNode, wanted: Column) -> Pieces:
    """An expression converted as an assignment converts it, which allows less than a CAST does."""
    return [f"STRUCT<value {types.type_sql(wanted)}>((", expression, ")).value"]


def _analyse_form(node: SyntaxNode, form: Pieces, scope: CatalogScope) -> list[Column]:
    binding = Binding(scope)
    sql = binding.bind(node, form)
    try:
        return list(_analyse(sql.text, binding.catalog.SerializeToString(), binding.options.SerializeToString()))
    except runtime.Status as status:
        origin = sql.origin(status.offset(sql.text))
        if _WANTS_LITERAL.match(status.message) and not _is_literal(node, origin):
            reason = "an expression in LIMIT or OFFSET, which BigQuery's reference allows and its service may refuse"
            raise Unsupported(reason) from None
        raise _explain(status.code, binding.restore_names(status.message), origin) from None


def _is_literal(statement: SyntaxNode, offset: int | None) -> bool:
    """Whether the whole expression that starts at an offset is one."""
    starting = (node.kind for node in statement.walk() if node.start == offset)
    return all("Literal" in kind for kind in starting)


@lru_cache(maxsize=1024)
def _analyse(sql: str, catalog: bytes, options: bytes) -> tuple[Column, ...]:
    with runtime.registered(catalog) as catalog_id:
        request = protos.message("local_service.AnalyzeRequest", sql_statement=sql, registered_catalog_id=catalog_id)
        request.options.MergeFromString(options)
        response = runtime.call("Analyze", request, "local_service.AnalyzeResponse")
    return tuple(_columns(protos.unwrap(response.resolved_statement)))


def _columns(statement: Any) -> list[Column]:
    kind = statement.DESCRIPTOR.name
    if _DEFINES_COLUMNS.fullmatch(kind):
        listed = protos.inherited(statement, "column_definition_list")
        columns = [types.annotated(types.from_proto(one.name, one.type), one.annotations) for one in listed]
        return list(map(definitions.with_named_fields, _unpacked(statement, columns)))
    if _GIVES_ROWS.fullmatch(kind):
        listed = protos.inherited(statement, "output_column_list")
        return _unpacked(statement, [types.from_proto(one.name, one.column.type) for one in listed])
    return []


def _unpacked(statement: Any, columns: list[Column]) -> list[Column]:
    """SELECT AS STRUCT and AS VALUE give one struct, whose fields are the columns."""
    if protos.inherited(statement, "is_value_table") and columns[0].fields and columns[0].mode != "REPEATED":
        return list(columns[0].fields)
    return columns


def _explain(code: int, message: str, offset: int | None) -> Exception:
    if missing := _MISSING.search(message):
        name = missing[0].partition(": ")[2].replace("`", "")
        if missing[1] == "Table":
            return UnknownTable(name, offset)
        name = SAFE_PREFIX.sub("", name)
        if is_undescribed(name):
            return Unsupported(f"the function {name.upper()} is not supported")
        if "." in name:
            return UnknownRoutine(name, message, offset)
    if code not in (runtime.INVALID_ARGUMENT, runtime.OUT_OF_RANGE) or _UNCATALOGUED.search(message):
        return Unsupported(message)
    kinds = (kind for kind, pattern in _FAULTS.items() if re.search(pattern, message))
    return Refused(message, offset, next(kinds, "invalid"))
