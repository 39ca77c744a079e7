"""Analysing one statement or expression against the tables, routines and variables in sight."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from dagtest.model.sql import MADE_UP, SqlText
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.bigquery import partial
from dagtest.sql.bigquery.messages import explain
from dagtest.sql.checker import Checker
from dagtest.sql.fault import SqlMistake
from dagtest.sql.googlesql import (
    CatalogScope,
    CatalogTable,
    Refused,
    SyntaxNode,
    UnknownRoutine,
    UnknownTable,
    Unsupported,
    Value,
)
from dagtest.sql.googlesql.names import split_name
from dagtest.sql.googlesql.refusals import check_syntax
from dagtest.sql.schemas.known import Known, derived
from dagtest.sql.text.lexer import tokenize
from dagtest.sql.text.made_up import is_made_up
from dagtest.sql.text.shapes import MADE_UP_TEXT
from dagtest.sql.text.typos import find_unquoted_date

# A schema does not say whether its table is partitioned by time of ingestion, or is external.
_PSEUDO_COLUMNS = (*googlesql.PARTITION_COLUMNS, googlesql.FILE_NAME)
_SCALAR = re.compile(r"STRING|BYTES|INT64|INTEGER|FLOAT(64)?|(BIG)?NUMERIC|BOOL(EAN)?|DATE|TIME|DATETIME|TIMESTAMP")


@dataclass
class Context:
    checker: Checker
    variables: dict[str, Column | None] = field(default_factory=dict)
    """None for a variable whose type is unknown."""
    temporary_routines: dict[str, SyntaxNode] = field(default_factory=dict)
    is_caught: bool = False
    """An EXCEPTION handler would catch an error here."""
    in_procedure: bool = False
    in_transaction: bool = False

    def routine(self, name: str) -> SyntaxNode | None:
        if "." not in name and name.lower() in self.temporary_routines:
            return self.temporary_routines[name.lower()]
        return self.checker.flow.routine(self.checker.name(split_name(name)))

    def report(self, fault: SqlMistake, tables: list[Known] | None = None) -> None:
        if self.is_caught:
            self.checker.gap(fault.offset, f"{fault.message}; an EXCEPTION handler catches this")
        else:
            self.checker.fault(fault, tables or ())


def analyse(node: SyntaxNode, context: Context, wanted: Column | None = None) -> Known | None:
    """Report the node's faults and reads, and give its columns as far as they are known."""
    checker = context.checker
    tables = _tables(node, context)
    known = [table for table in tables.values() if table]
    scope = _scope(context, tables)
    try:
        if not _uses_untyped(node, context):
            columns = googlesql.analyse(node, scope, wanted)
            if node.kind == "QueryStatement" and checker.sql.destination:
                googlesql.check_storable(columns, node.start)
            _check_correlations(node, context)
            return derived(columns, checker.flow.origin, known, copies_names="*" in node.text)
    except UnknownRoutine as unknown:
        checker.gap(unknown.offset or node.start, f"the function {unknown.name} is unknown, so types are not checked")
    except UnknownTable as unknown:
        if unknown.name not in tables:
            checker.gap(node.start, f"the columns of {unknown.name}, which a function reads, are unknown")
    except Unsupported as limit:
        checker.gap(node.start, f"the analyser cannot check this statement: {limit}")
    except Refused as refusal:
        if _report(refusal, node, context, known):
            return None
    return _analyse_in_part(node, context, scope, known)


def _check_correlations(node: SyntaxNode, context: Context) -> None:
    subqueries = (one.query for one in node.walk("InExpression", "ExpressionSubquery") if one.query)
    if any(any(path.path_expr for path in query.walk("TablePathExpression")) for query in subqueries):
        from dagtest.sql.trees.checks import check_correlations

        check_correlations(node.text, node.start, context.checker, context.variables)


def check_form(node: SyntaxNode, context: Context) -> bool:
    """For what is not analysed whole: make the refusals that need no tables. True if there are none."""
    try:
        check_syntax(node)
    except Refused as refusal:
        context.report(explain(refusal, node, []))
        return False
    return True


def _tables(node: SyntaxNode, context: Context) -> dict[str, Known | None]:
    checker = context.checker
    tables: dict[str, Known | None] = {}
    for path, role in googlesql.references(node):
        parts = split_name(path.dotted)
        if not is_resolvable(path, context):
            tables[path.dotted] = None
            continue
        if role == "read":
            checker.touch(parts, "read", path.start, metadata_only=node.kind == "CreateViewStatement")
        if path.dotted not in tables:
            known = tables[path.dotted] = checker.peek(parts)
            if not known or not known.is_typed:
                checker.ask_for(parts, path.start)
    return tables


def is_resolvable(path: SyntaxNode, context: Context) -> bool:
    """Whether a name can mean a table. Says why, if not."""
    checker, parts = context.checker, split_name(path.dotted)
    if "{" in path.dotted:
        advice = "check that this text is rendered as a template, or formatted"
        context.report(
            SqlMistake("syntax", path.start, f"the table name {path.dotted} still holds a placeholder", advice)
        )
        return False
    if "" in parts:
        checker.gap(path.start, f"a part of the table name {path.dotted} is empty; supply the value that belongs there")
        return False
    if len(checker.name(parts).parts) > 1 or checker.is_temporary(parts):
        return True
    if context.in_procedure or checker.session.doubt:
        checker.gap(path.start, f"the columns of {path.dotted} are unknown; it may be a temporary table made elsewhere")
    else:
        message = f'Table "{path.dotted}" must be qualified with a dataset (e.g. dataset.table).'
        context.report(explain(Refused(message, path.start, "unknown-name"), path, []))
    return False


def _scope(context: Context, tables: Mapping[str, Known | None]) -> CatalogScope:
    def table(name: str) -> CatalogTable | None:
        known = tables[name] if name in tables else context.checker.peek(split_name(name))
        return CatalogTable(known.columns, _PSEUDO_COLUMNS) if known and known.is_typed else None

    variables = {name: Value(column) for name, column in context.variables.items() if column}
    return CatalogScope(table, context.routine, variables, _parameters(context.checker.sql))


def _parameters(sql: SqlText) -> Mapping[str, Value] | list[Value] | None:
    """None if the type of any is unknown."""
    given = sql.parameters or []
    types = list(given.values() if isinstance(given, dict) else given)
    if MADE_UP in given or not all(name and _SCALAR.fullmatch(name.upper()) for name in types):
        return None
    values = [Value(Column("", str(name).upper())) for name in types]
    return dict(zip(map(str.lower, given), values, strict=True)) if isinstance(given, dict) else values


def _uses_untyped(node: SyntaxNode, context: Context) -> bool:
    untyped = {name for name, column in context.variables.items() if column is None}
    if untyped and any(name.id_string.lower() in untyped for name in node.walk("Identifier")):
        context.checker.gap(node.start, "types are not checked: a variable gets its type from a table that is unknown")
        return True
    if context.checker.sql.parameters and _parameters(context.checker.sql) is None and any(node.walk("ParameterExpr")):
        context.checker.gap(node.start, "types are not checked: the type of a query parameter is unknown")
        return True
    return False


def _report(refusal: Refused, node: SyntaxNode, context: Context, tables: list[Known]) -> bool:
    """Whether the refusal is a sure error."""
    fault = explain(refusal, node, tables)
    if MADE_UP_TEXT in fault.message or (MADE_UP_TEXT in node.text and "literal" in fault.message.lower()):
        fault = fault._replace(message=MADE_UP)
    context.report(fault, tables)
    may_be_right = fault.needs == "names" and not fault.is_misspelling and any(one.may_be_outdated for one in tables)
    in_doubt = may_be_right or any(table.names_doubt or table.types_doubt for table in tables)
    return not is_made_up(fault.message) and not in_doubt


def _analyse_in_part(node: SyntaxNode, context: Context, scope: CatalogScope, tables: list[Known]) -> Known | None:
    if fault := find_unquoted_date(tokenize(node.text, "bigquery")):
        context.report(fault._replace(offset=node.start + fault.offset))
        return None
    refusal = next(partial.refusals(node, scope), None)
    if refusal and _report(refusal, node, context, []):
        return None
    if None not in context.variables.values():
        refusal = next(partial.subquery_refusals(node, scope), None)
        if refusal and _report(refusal, node, context, tables):
            return None
    if context.is_caught or "Function" in node.kind:
        return None
    from dagtest.sql.trees.checks import check_names

    has_pipes = any(node.walk("FromQuery", "PipeSelect", "PipeWhere"))
    if has_pipes or not node.kind.endswith("Statement"):
        return None
    return check_names(node.text, node.start, context.checker, context.variables)
