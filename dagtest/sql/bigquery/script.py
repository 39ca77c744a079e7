"""Walking a script: variables, blocks, branches, loops and procedures."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dagtest.model.sql import MADE_UP
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.bigquery.definitions import HANDLERS
from dagtest.sql.bigquery.messages import explain, undeclared
from dagtest.sql.bigquery.statements import Context, analyse
from dagtest.sql.fault import Fault
from dagtest.sql.googlesql import Node, Refused, Unsupported
from dagtest.sql.googlesql.names import split_name
from dagtest.sql.googlesql.types import type_sql
from dagtest.sql.schemas.known import Known
from dagtest.sql.sheet import Sheet
from dagtest.sql.text.shapes import Shape

_CONTROL = re.compile(r"(If|Case|While|Repeat|Raise|Assert|Return|Break|Continue)Statement")
_CLAUSES = re.compile(r"(Elseif|WhenThen|Until)Clause(List)?|ExceptionHandler(List)?|Script")
# Statements that name no column, so that their syntax is all there is to check.
_SELF_CONTAINED = re.compile(
    r"(Begin|Commit|Rollback|Grant|Revoke|(Create|Alter|Undrop)\w*(Schema|View)|Undrop|Drop\w+|\w+RowAccessPolicy)Statement"
)
_NUMBERS = ("INTEGER", "FLOAT", "NUMERIC", "BIGNUMERIC")


def check_script(sheet: Sheet) -> Known | None:
    """Gives the columns of the last statement, if that is a query."""
    sheet.shape = Shape(sheet.sql.text)
    try:
        statements = googlesql.parse(sheet.shape.text)
        googlesql.check_script(statements)
    except Refused as refusal:
        sheet.fault(explain(refusal, None, []))
    except Unsupported as limit:
        sheet.gap(0, f"the analyser cannot check this SQL: {limit}")
    else:
        return _Walker().block(statements, Context(sheet))
    sheet.lose_track()
    return None


class _Walker:
    def __init__(self) -> None:
        self._called: set[Node] = set()

    def block(self, statements: Sequence[Node], outer: Context) -> Known | None:
        context = replace(outer, variables=dict(outer.variables))
        result = None
        for node in statements:
            try:
                result = self._statement(node, context)
            except Refused as refusal:
                context.report(explain(refusal, node, []))
        return result

    def _statement(self, node: Node, context: Context) -> Known | None:
        kind = node.kind
        if kind == "QueryStatement":
            return analyse(node, context)
        if kind in HANDLERS:
            HANDLERS[kind](node, context)
        elif kind == "VariableDeclaration":
            _declare(node, context)
        elif kind in ("SingleAssignment", "AssignmentFromStruct", "SystemVariableAssignment"):
            _assign(node, context)
        elif kind == "BeginEndBlock":
            handlers = node.handler_list
            self.block(
                node.items("statement_list_node"), replace(context, is_caught=context.is_caught or bool(handlers))
            )
            if handlers:
                self._branches(handlers, context)
        elif kind == "ForInStatement":
            self._loop(node, context)
        elif kind == "CreateProcedureStatement":
            context.sheet.flow.define(context.sheet.name(split_name(node.name.dotted)), node)
            self._body(node, context, context.sheet.rehearsal())
        elif kind == "CallStatement":
            self._call(node, context)
        elif kind == "ExecuteImmediateStatement":
            context.sheet.gap(node.start, "the SQL of EXECUTE IMMEDIATE is checked only by a dry run")
            context.sheet.lose_track()
        elif _CONTROL.fullmatch(kind):
            self._branches(node, context)
        elif not _SELF_CONTAINED.fullmatch(kind):
            analyse(node, context)
        return None

    def _branches(self, node: Node, context: Context) -> None:
        sheet = context.sheet
        outer_doubt, sheet.doubt = sheet.doubt, f"{sheet.flow.origin} changes the table only on a condition"
        for child in node.children:
            if child.kind == "StatementList":
                self.block(child.children, context)
            elif _CLAUSES.fullmatch(child.kind):
                self._branches(child, context)
            elif child.kind != "Label":
                analyse(child, context)
        sheet.doubt = outer_doubt

    def _loop(self, node: Node, context: Context) -> None:
        rows = _sure(analyse(node.query, context))
        record = Column("", "RECORD", fields=rows.columns) if rows else None
        variables = context.variables | {node.variable.dotted.lower(): record}
        self.block(node.items("body"), replace(context, variables=variables))

    def _call(self, node: Node, context: Context) -> None:
        name = node.procedure_name.dotted
        procedure = context.routine(name)
        if procedure is None or not procedure.body:
            context.sheet.gap(node.start, f"the procedure {name} is not defined in this DAG, so it is not checked")
            context.sheet.lose_track()
            return
        expected, given = len(procedure.items("parameters")), len(node.arguments or ())
        if expected != given:
            context.report(
                Fault("invalid", node.start, f"Procedure {name} expects {expected} arguments, and gets {given}")
            )
        for argument in node.arguments or ():
            if argument.expr:
                analyse(argument.expr, context)
        if procedure not in self._called:
            self._called.add(procedure)
            self._body(procedure, context, context.sheet.call(node.start))

    def _body(self, procedure: Node, context: Context, sheet: Sheet) -> None:
        variables: dict[str, Column | None] = {
            parameter.name.dotted.lower(): googlesql.declared_type(parameter.type) if parameter.type else None
            for parameter in procedure.items("parameters")
        }
        if procedure.body:
            self._branches(procedure.body, Context(sheet, variables, context.temporary_routines, in_procedure=True))


def _sure(result: Known | None) -> Known | None:
    return result if result and result.is_typed and not (result.types_doubt or result.names_doubt) else None


def _value_type(expression: Node, context: Context) -> Column | None:
    result = _sure(analyse(expression, context))
    return result.columns[0] if result and len(result.columns) == 1 else None


def _declare(node: Node, context: Context) -> None:
    names = [name.dotted.lower() for name in node.items("variable_list")]
    given = _value_type(node.default_value, context) if node.default_value else None
    context.variables |= dict.fromkeys(names, None if node.type else given)
    if node.type:
        declared = googlesql.declared_type(node.type)
        context.variables |= dict.fromkeys(names, declared)
        _check_fit(node.default_value, given, declared, context)


def _assign(node: Node, context: Context) -> None:
    if node.kind == "SystemVariableAssignment":
        _set_default(node.system_variable.path.dotted.lower(), node.expression, context.sheet)
        return
    given = _value_type(node.expression or node.struct_expression, context)
    for name in [node.variable] if node.variable else node.items("variables"):
        if name.dotted.lower() not in context.variables:
            context.report(undeclared(name, list(context.variables)))
        elif node.variable and (declared := context.variables[name.dotted.lower()]):
            _check_fit(node.expression, given, declared, context)


def _set_default(variable: str, value: Node, sheet: Sheet) -> None:
    name = sheet.shape.restore(value.string_value) if value.kind == "StringLiteral" else MADE_UP
    if variable == "dataset_id":
        sheet.session.namespace = name
    elif variable == "dataset_project_id":
        sheet.project = name


def _check_fit(value: Node, given: Column | None, declared: Column, context: Context) -> None:
    """Numbers never coerce to or from other types. NULL and [] are typed as numbers here, and fit anything."""
    if not given or any(value.walk("NullLiteral")) or (value.kind == "ArrayConstructor" and not value.elements):
        return
    if (given.type in _NUMBERS) != (declared.type in _NUMBERS):
        message = f"Cannot coerce {value.text[:60]} of type {type_sql(given)} to type {type_sql(declared)}"
        context.report(Fault("type", value.start, message, "CAST it; a date or a text needs quotes"))
