"""Name, type and grouping errors in BigQuery's words, and the columns that a statement gives."""

import re
from functools import lru_cache
from typing import Any

from dagtest.model.sql import SqlFault
from dagtest.model.tables import Column
from dagtest.sql.googlesql import definitions, protos, refusals, runtime, types
from dagtest.sql.googlesql.binding import Binding
from dagtest.sql.googlesql.errors import Refused, UnknownRoutine, UnknownTable, Unsupported
from dagtest.sql.googlesql.extensions import is_undescribed
from dagtest.sql.googlesql.names import SAFE_PREFIX
from dagtest.sql.googlesql.scope import Scope
from dagtest.sql.googlesql.syntax import Node

_FAULTS: dict[SqlFault, str] = {
    "syntax": r"^Syntax error",
    "duplicate-column": r"[Dd]uplicate (column )?name|Column already exists",
    "grouping": r"neither grouped nor aggregated|Aggregat\w+ .*not allowed|GROUP BY|Analytic function .*not allowed",
    "unknown-name": r"Unrecognized name|not found|does not exist|is ambiguous|is not present in table",
    "type": r"No matching signature|\btypes?\b|[Cc]ould not cast|Invalid cast|Invalid \w+ literal",
}
_MISSING = re.compile(r"(Table|Function|Table-valued function) not found: (`[^`]*`|[^\s;`])+")
# What GoogleSQL says of things that BigQuery keeps outside its catalog of tables and functions.
_UNCATALOGUED = re.compile(r"(Connection|Model|Property graph|Procedure) not found|Statement not supported")


def analyse(node: Node, scope: Scope) -> list[Column]:
    """Analyse a statement, a query or an expression; a script's own statements (IF, DECLARE, ...) are the caller's.

    Gives the columns of a query's result or of a created table or view, one unnamed column for an expression,
    and none otherwise. Raises Refused or Unsupported.
    """
    refusals.check_syntax(node)
    binding = Binding(scope)
    sql = binding.bind(node, [node] if node.kind.endswith("Statement") or node.kind == "Query" else ["SELECT ", node])
    catalog, options = binding.catalog.SerializeToString(), binding.options.SerializeToString()
    try:
        columns = list(_analyse(sql.text, catalog, options))
    except runtime.Status as status:
        origin = sql.origin(status.offset(sql.text))
        raise _explain(status.code, binding.restore_names(status.message), origin) from None
    definitions.check_definition(node, columns)
    return columns


@lru_cache(maxsize=1024)
def _analyse(sql: str, catalog: bytes, options: bytes) -> tuple[Column, ...]:
    with runtime.registered(catalog) as catalog_id:
        request = protos.message("local_service.AnalyzeRequest", sql_statement=sql, registered_catalog_id=catalog_id)
        request.options.MergeFromString(options)
        response = runtime.call("Analyze", request, "local_service.AnalyzeResponse")
    return tuple(_columns(protos.unwrap(response.resolved_statement)))


def _columns(statement: Any) -> list[Column]:
    kind = statement.DESCRIPTOR.name
    if "Table" in kind and kind.startswith("ResolvedCreate") and not re.search("Function|Snapshot", kind):
        listed = protos.inherited(statement, "column_definition_list")
        return [types.annotated(types.from_proto(one.name, one.type), one.annotations) for one in listed]
    if not re.search("QueryStmt|Create.*View|ExportData|CreateTableFunction", kind) or "Generalized" in kind:
        return []
    columns = [types.from_proto(one.name, one.column.type) for one in protos.inherited(statement, "output_column_list")]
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
    kinds = [kind for kind, pattern in _FAULTS.items() if re.search(pattern, message)]
    return Refused(message, offset, kinds[0] if kinds else "invalid")
