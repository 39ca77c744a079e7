"""BigQuery's procedural language: variables, control flow, exceptions, procedures and dynamic SQL."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from dagtest.fakes.bigquery.errors import BigQueryError, invalid_query
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession, located
from dagtest.fakes.bigquery.statements.dispatch import BOOLEAN, execute
from dagtest.fakes.bigquery.statements.failures import ScriptCall, ScriptFailure
from dagtest.fakes.bigquery.statements.variables import Variables
from dagtest.fakes.bigquery.storage.cells import literal
from dagtest.model.tables import Column
from dagtest.sql.googlesql import Refused, SyntaxNode, Unsupported, Value, check_script, declared_type, parse
from dagtest.sql.googlesql.scripts import LOOPS, label_of

MAX_CALL_DEPTH = 50

_STRING = Column("", "STRING")


class _Jump(Exception):
    """BREAK, CONTINUE or RETURN, on its way to the block that it leaves."""

    def __init__(self, statement: SyntaxNode) -> None:
        self.kind, self.label = statement.kind, label_of(statement)


@contextmanager
def _left_by_label(block: SyntaxNode) -> Iterator[None]:
    try:
        yield
    except _Jump as jump:
        if not jump.label or jump.label != label_of(block):
            raise


def statements_of(sql: str) -> Sequence[SyntaxNode]:
    try:
        statements = parse(sql)
        check_script(statements)
    except Refused as refusal:
        raise located(refusal, sql) from None
    if not statements:
        raise invalid_query("Syntax error: Unexpected end of script at [1:1]")
    return statements


def run_script(session: QuerySession, sql: str) -> list[tuple[SyntaxNode, QueryOutcome]]:
    """Run statements to their end, and give those that were SQL, not control flow."""
    script = _Script(session)
    script.run_body(statements_of(sql))
    return script.outcomes


class _Script:
    def __init__(self, session: QuerySession) -> None:
        self.session, self.variables = session, Variables(session)
        self.outcomes: list[tuple[SyntaxNode, QueryOutcome]] = []
        self._handling: list[ScriptFailure] = []
        self._failure: ScriptFailure | None = None
        self._calls: list[ScriptCall] = []
        session.system |= {"script.creation_time": session.warehouse.now()}
        self._count_work()

    def run_body(self, statements: Sequence[SyntaxNode]) -> None:
        with suppress(_Jump):
            self._run(statements)

    def _run(self, statements: Sequence[SyntaxNode]) -> None:
        for statement in statements:
            self.session.start_statement()
            try:
                self._step(statement)
            except Refused as refusal:
                self._failure = ScriptFailure(located(refusal, statement.source), statement, tuple(self._calls))
                raise self._failure.error from None
            except BigQueryError as error:
                # An error passes through the statements around the one that failed.
                if not self._failure or self._failure.error is not error:
                    self._failure = ScriptFailure(error, statement, tuple(self._calls))
                raise

    def _step(self, statement: SyntaxNode) -> None:
        if statement.kind in _STEPS:
            _STEPS[statement.kind](self, statement)
            return
        self.outcomes.append((statement, execute(self.session, statement)))
        self._count_work()

    def _count_work(self) -> None:
        system, jobs = self.session.system, len(self.outcomes)
        size = sum(table.size for table in self.session.referenced.values())
        system |= dict.fromkeys(("script.bytes_processed", "script.bytes_billed"), size)
        system |= {"script.num_child_jobs": jobs, "script.slot_ms": 0}
        system["last_job_id"] = f"script_{system.get('script.job_id')}_{jobs - 1}" if jobs else None

    def _holds(self, condition: SyntaxNode) -> bool:
        return bool(self.session.value(condition, BOOLEAN).data)

    def _block(self, block: SyntaxNode) -> None:
        try:
            with self.variables.scoped(), _left_by_label(block):
                self._run(block.items("statement_list_node"))
        except BigQueryError:
            if not block.handler_list or not self._failure:
                raise
            with self._handling_of(self._failure), self.variables.scoped(), _left_by_label(block):
                self._run(block.items("handler_list")[0].items("statement_list"))

    @contextmanager
    def _handling_of(self, failure: ScriptFailure) -> Iterator[None]:
        system, described = self.session.system, failure.variables()
        outer = {key: system.get(key) for key in described}
        system.update(described)
        self._handling.append(failure)
        try:
            yield
        finally:
            self._handling.pop()
            system.update(outer)

    def _raise(self, statement: SyntaxNode) -> None:
        if statement.message:
            raise invalid_query(self.session.value(statement.message, _STRING).data or "")
        self._failure = self._handling[-1]
        raise self._failure.error

    def _if(self, statement: SyntaxNode) -> None:
        branches = [(statement.condition, statement.then_list)]
        branches += [(clause.condition, clause.body) for clause in statement.items("elseif_clauses")]
        chosen = next((body for condition, body in branches if self._holds(condition)), statement.else_list)
        self._run(chosen.children if chosen else ())

    def _case(self, statement: SyntaxNode) -> None:
        subject = statement.expression and self.session.value(statement.expression)

        def applies(condition: SyntaxNode) -> bool:
            if not subject:
                return self._holds(condition)
            form: list[str | SyntaxNode] = [f"SELECT {literal(subject.data, subject.type)} = (", condition, ")"]
            return self.session.query(condition, form).rows[0][0]

        clauses = statement.items("when_then_clauses")
        chosen = next((clause.body for clause in clauses if applies(clause.condition)), statement.else_list)
        self._run(chosen.children if chosen else ())

    def _loop(self, loop: SyntaxNode) -> None:
        with self.variables.scoped():
            for _ in self._turns(loop):
                try:
                    self._run(loop.items("body"))
                except _Jump as jump:
                    if jump.kind == "ReturnStatement" or jump.label not in (None, label_of(loop)):
                        raise
                    if jump.kind == "BreakStatement":
                        return
                self.session.start_statement()

    def _turns(self, loop: SyntaxNode) -> Iterator[None]:
        if loop.query:
            result = self.session.query(loop.query)
            for row in result.rows:
                record = Value(Column("", "RECORD", fields=tuple(result.columns)), row)
                self.session.variables[loop.variable.dotted.lower()] = record
                yield
            return
        while not loop.condition or self._holds(loop.condition):
            yield
            if loop.until_clause and self._holds(loop.until_clause.condition):
                return

    def _jump(self, statement: SyntaxNode) -> None:
        raise _Jump(statement)

    def _execute_immediate(self, statement: SyntaxNode) -> None:
        sql = self.session.value(statement.sql, _STRING).data
        if sql is None:
            raise Refused("EXECUTE IMMEDIATE sql string cannot be NULL", statement.sql.start)
        dynamic, *more = statements_of(sql)
        if more:
            raise Refused("EXECUTE IMMEDIATE sql string must contain exactly one statement", statement.sql.start)
        given = {one: self.session.value(one.expression) for one in statement.items("using_clause")}
        named = {one.alias.dotted.lower(): value for one, value in given.items() if one.alias}
        done = len(self.outcomes)
        with self.variables.replaced({}, named or list(given.values())):
            self._run([dynamic])
        if statement.into_clause:
            result = self.outcomes.pop()[1].result if len(self.outcomes) > done else None
            self.variables.assign_row(statement.into_clause.items("identifiers"), result)

    def _call(self, call: SyntaxNode) -> None:
        session, name = self.session, call.procedure_name.dotted
        if name.upper() == "BQ.REFRESH_MATERIALIZED_VIEW":
            return
        procedure = session.routine(name)
        if name.upper().startswith("BQ.") or (procedure and procedure.language):
            raise Unsupported(f"the procedure {name}")
        if not procedure or procedure.kind != "CreateProcedureStatement":
            raise session.warehouse.missing("Procedure", session.name(name))
        parameters, arguments = procedure.items("parameters"), [one.expr for one in call.arguments or ()]
        if len(parameters) != len(arguments):
            raise Refused(f"Procedure {name} expects {len(parameters)} arguments but got {len(arguments)}", call.start)
        if len(self._calls) >= MAX_CALL_DEPTH:
            raise invalid_query("Out of stack space due to deeply nested procedure calls")
        local, outputs = {}, {}
        for parameter, argument in zip(parameters, arguments, strict=True):
            key, mode = parameter.name.dotted.lower(), parameter.procedure_parameter_mode
            wanted = parameter.type and declared_type(parameter.type)
            local[key] = Value(wanted) if wanted and mode == "OUT" else session.value(argument, wanted)
            if mode in ("OUT", "INOUT"):
                outputs[key] = self.variables.declared(argument)
        full_name = session.permanent_name(name)
        self._calls.append(ScriptCall(call, str(full_name), procedure.body))
        try:
            with self.variables.replaced(local, ()), session.in_project(full_name.project):
                self.run_body(procedure.body.items("statement_list_node"))
        finally:
            self._calls.pop()
        for key, variable in outputs.items():
            self.variables.assign(variable, local[key])


_STEPS: dict[str, Callable[[_Script, SyntaxNode], None]] = {
    "BeginEndBlock": _Script._block,
    "IfStatement": _Script._if,
    "CaseStatement": _Script._case,
    **dict.fromkeys(LOOPS, _Script._loop),
    **dict.fromkeys(("BreakStatement", "ContinueStatement", "ReturnStatement"), _Script._jump),
    "RaiseStatement": _Script._raise,
    "ExecuteImmediateStatement": _Script._execute_immediate,
    "CallStatement": _Script._call,
    "VariableDeclaration": lambda script, statement: script.variables.declare(statement),
    "SingleAssignment": lambda script, statement: script.variables.set(statement),
    "AssignmentFromStruct": lambda script, statement: script.variables.set_several(statement),
    "SystemVariableAssignment": lambda script, statement: script.variables.set_system(statement),
}
CONTROL_KINDS = frozenset(_STEPS)
