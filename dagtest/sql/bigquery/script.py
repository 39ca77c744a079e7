"""Walking a script: variables, blocks, branches, loops and procedures."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dagtest.model.sql import MADE_UP
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.bigquery.definitions import HANDLERS
from dagtest.sql.bigquery.messages import explain, undeclared
from dagtest.sql.bigquery.statements import Context, analyse, check_form
from dagtest.sql.checker import Checker
from dagtest.sql.fault import SqlMistake
from dagtest.sql.googlesql import Refused, SyntaxNode, Unsupported
from dagtest.sql.googlesql.names import SESSION_PREFIX, split_name
from dagtest.sql.googlesql.refusals import check_in_transaction
from dagtest.sql.googlesql.scripts import check_destination
from dagtest.sql.schemas.known import Known
from dagtest.sql.text.shapes import Shape

_CONTROL = re.compile(r"(If|Case|While|Repeat|Raise|Assert|Return|Break|Continue)Statement")
_CLAUSES = re.compile(r"(Elseif|WhenThen|Until)Clause(List)?|ExceptionHandler(List)?|Script")
# Statements that name no column, so that their syntax is all there is to check.
_SELF_CONTAINED = re.compile(
    r"(Begin|Commit|Rollback|Grant|Revoke|(Create|Alter|Undrop)\w*(Schema|View)|Undrop|Drop\w+|\w+RowAccessPolicy)Statement"
)
_CONDITION = Column("", "BOOLEAN")
_TRANSACTION_STATEMENTS = ("BeginStatement", "CommitStatement", "RollbackStatement")


def check_script(checker: Checker) -> Known | None:
    """Gives the columns of the last statement, if that is a query."""
    checker.shape = Shape(checker.sql.text)
    try:
        statements = googlesql.parse(checker.shape.text)
        googlesql.check_script(statements)
        if checker.sql.destination:
            check_destination(statements)
    except Refused as refusal:
        checker.fault(explain(refusal, None, []))
    except Unsupported as limit:
        checker.gap(0, f"the analyser cannot check this SQL: {limit}")
    else:
        return _Walker().block(statements, Context(checker))
    checker.lose_track()
    return None


class _Walker:
    def __init__(self) -> None:
        self._called: set[SyntaxNode] = set()

    def block(self, statements: Sequence[SyntaxNode], outer: Context) -> Known | None:
        context = replace(outer, variables=dict(outer.variables))
        result = None
        for node in statements:
            if node.kind in _TRANSACTION_STATEMENTS:
                context.in_transaction = node.kind == "BeginStatement"
            if context.in_transaction:
                _check_in_transaction(node, context)
            try:
                result = self._statement(node, context)
            except Refused as refusal:
                context.report(explain(refusal, node, []))
            except Unsupported as limit:
                context.checker.gap(node.start, f"the analyser cannot check this statement: {limit}")
                context.checker.lose_track()
            if context.in_transaction and any(node.walk("CommitStatement", "RollbackStatement")):
                # A nested block may have ended it.
                context.in_transaction = False
        return result

    def _statement(self, node: SyntaxNode, context: Context) -> Known | None:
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
            self._guarded(node, context)
        elif kind == "ForInStatement":
            self._loop(node, context)
        elif kind == "CreateProcedureStatement":
            context.checker.flow.define(context.checker.name(split_name(node.name.dotted)), node)
            self._body(node, context, context.checker.rehearsal())
        elif kind == "CallStatement":
            self._call(node, context)
        elif kind == "ExecuteImmediateStatement":
            context.checker.gap(node.start, "the SQL of EXECUTE IMMEDIATE is checked only by a dry run")
            context.checker.lose_track()
        elif _CONTROL.fullmatch(kind):
            self._branches(node, context)
        elif not _SELF_CONTAINED.fullmatch(kind):
            analyse(node, context)
        return None

    def _guarded(self, block: SyntaxNode, context: Context) -> None:
        is_caught = context.is_caught or bool(block.handler_list)
        self.block(block.items("statement_list_node"), replace(context, is_caught=is_caught))
        if block.handler_list:
            self._branches(block.handler_list, replace(context, in_transaction=False))

    def _branches(self, node: SyntaxNode, context: Context) -> None:
        checker = context.checker
        outer_doubt, checker.doubt = checker.doubt, f"{checker.flow.origin} changes the table only on a condition"
        for child in node.children:
            if child.kind == "StatementList":
                self.block(child.children, context)
            elif _CLAUSES.fullmatch(child.kind):
                self._branches(child, context)
            elif child.kind != "Label":
                analyse(child, context, _CONDITION if _is_condition(child, node) else None)
        checker.doubt = outer_doubt

    def _loop(self, node: SyntaxNode, context: Context) -> None:
        rows = _sure(analyse(node.query, context))
        record = Column("", "RECORD", fields=rows.columns) if rows else None
        variables = context.variables | {node.variable.dotted.lower(): record}
        self.block(node.items("body"), replace(context, variables=variables))

    def _call(self, node: SyntaxNode, context: Context) -> None:
        name = node.procedure_name.dotted
        procedure = context.routine(name)
        if procedure is None or not procedure.body:
            context.checker.gap(node.start, f"the procedure {name} is not defined in this DAG, so it is not checked")
            context.checker.lose_track()
            return
        expected, given = len(procedure.items("parameters")), len(node.arguments or ())
        if expected != given:
            context.report(
                SqlMistake("invalid", node.start, f"Procedure {name} expects {expected} arguments, and gets {given}")
            )
        for argument in node.arguments or ():
            if argument.expr:
                analyse(argument.expr, context)
        if procedure not in self._called:
            self._called.add(procedure)
            self._body(procedure, context, context.checker.call(node.start))

    def _body(self, procedure: SyntaxNode, context: Context, checker: Checker) -> None:
        variables: dict[str, Column | None] = {
            parameter.name.dotted.lower(): googlesql.declared_type(parameter.type) if parameter.type else None
            for parameter in procedure.items("parameters")
        }
        *qualifiers, _ = context.checker.name(split_name(procedure.name.dotted)).parts
        if len(qualifiers) == 2:
            # Names in its body are in the procedure's own project.
            checker.project = qualifiers[0]
        if procedure.body:
            self._branches(procedure.body, Context(checker, variables, context.temporary_routines, in_procedure=True))


def _check_in_transaction(node: SyntaxNode, context: Context) -> None:
    try:
        check_in_transaction(node, lambda name: "." not in name.removeprefix(SESSION_PREFIX))
    except Refused as refusal:
        context.report(explain(refusal, node, []))


def _is_condition(expression: SyntaxNode, owner: SyntaxNode) -> bool:
    if owner.kind == "AssertStatement":
        return expression is owner.expr
    return expression is owner.condition and owner.kind != "WhenThenClause"


def _sure(result: Known | None) -> Known | None:
    return result if result and result.is_typed and not (result.types_doubt or result.names_doubt) else None


def _declare(node: SyntaxNode, context: Context) -> None:
    names = [name.dotted.lower() for name in node.items("variable_list")]
    # Should the type be refused, the names are declared all the same.
    context.variables |= dict.fromkeys(names)
    column = googlesql.declared_type(node.type) if node.type else None
    if node.default_value:
        outer = {name: known for name, known in context.variables.items() if name not in names}
        result = _sure(analyse(node.default_value, replace(context, variables=outer), column))
        column = column or (result.columns[0] if result else None)
    context.variables |= dict.fromkeys(names, column)


def _assign(node: SyntaxNode, context: Context) -> None:
    if node.kind == "SystemVariableAssignment":
        check_form(node, context)
        _set_default(node.system_variable.path.dotted.lower(), node.expression, context.checker)
        return
    names = node.items("variables") or [node.variable]
    for name in names:
        if name.dotted.lower() not in context.variables:
            context.report(undeclared(name, list(context.variables)))
    columns = tuple(filter(None, (context.variables.get(name.dotted.lower()) for name in names)))
    wanted = None
    if len(columns) == len(names):
        wanted = columns[0] if node.variable else Column("", "RECORD", fields=columns)
    analyse(node.expression or node.struct_expression, context, wanted)


def _set_default(variable: str, value: SyntaxNode, checker: Checker) -> None:
    name = checker.shape.restore(value.string_value) if value.kind == "StringLiteral" else MADE_UP
    if variable == "dataset_id":
        checker.session.namespace = name
    elif variable == "dataset_project_id":
        checker.project = name
