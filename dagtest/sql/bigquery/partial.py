"""What GoogleSQL can say of a statement some of whose tables, functions or variables are unknown."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dagtest.sql import googlesql
from dagtest.sql.googlesql import CatalogScope, Refused, SyntaxNode, UnknownRoutine, UnknownTable, Unsupported

_WRONG_COUNT = re.compile(r"Signature (?:requires at least|accepts at most)")
_CORRELATING = ("ExpressionSubquery", "InExpression", "TVF", "CreateTableFunctionStatement", "CreateFunctionStatement")


def refusals(statement: SyntaxNode, scope: CatalogScope) -> Iterator[Refused]:
    for parameter in statement.walk("ParameterExpr"):
        if parameter.name and _lacks_parameter(parameter.name.dotted, scope):
            yield Refused(f"Query parameter '{parameter.name.dotted}' not found", parameter.start, "unknown-name")
    for node in statement.walk("FunctionCall", "SimpleType", "DateOrTimeLiteral"):
        if message := _own_fault(node, scope):
            yield Refused(message, node.start, "unknown-name" if message.startswith("Function not") else "type")


def _lacks_parameter(name: str, scope: CatalogScope) -> bool:
    return scope.parameters is not None and name.lower() not in scope.parameters


def _own_fault(node: SyntaxNode, scope: CatalogScope) -> str | None:
    if node.kind == "SimpleType":
        refusal = _probe(f"CAST(NULL AS {node.type_name.text})")
        return refusal if refusal.startswith("Type not found") else None
    if node.kind == "DateOrTimeLiteral":
        return _probe(node.text)
    name, arguments = node.function.dotted, node.arguments or []
    if "." in name or name.upper() == "WEEK" or scope.routine(name) or node.is_chained_call:
        return None
    refusal = _probe(f"{node.function.text}({', '.join(['NULL'] * len(arguments))})")
    if refusal.startswith("Function not found"):
        return refusal
    signatures = refusal.count("Signature: ")
    is_miscounted = 0 < signatures == len(_WRONG_COUNT.findall(refusal))
    if not is_miscounted or any(argument.kind == "NamedArgument" for argument in arguments):
        return None
    return re.sub(r"\n.*Argument types: .*", "", refusal)


@lru_cache(maxsize=2048)
def _probe(expression: str) -> str:
    """Why GoogleSQL refuses an expression that stands alone; empty if it does not."""
    try:
        googlesql.analyse(googlesql.parse(f"SELECT {expression} FROM (SELECT 1)")[0], CatalogScope())
    except Refused as refusal:
        return refusal.message
    except Unsupported:
        pass
    return ""


def subquery_refusals(statement: SyntaxNode, scope: CatalogScope) -> Iterator[Refused]:
    """Analyse each WITH entry and subquery in FROM whose own tables are known."""
    pending = list(statement.children) if statement.kind not in _CORRELATING else []
    while pending:
        node = pending.pop()
        is_whole = node.kind == "Query" and node.parent and node.parent.kind in ("AliasedQuery", "TableSubquery")
        if is_whole and all(scope.table(path.dotted) for path, _ in googlesql.references(node)):
            try:
                googlesql.analyse(node, scope)
            except (UnknownTable, UnknownRoutine, Unsupported):
                continue
            except Refused as refusal:
                yield refusal
        elif node.kind not in _CORRELATING and not node.is_lateral:
            pending += node.children
