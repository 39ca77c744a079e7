"""Creating and dropping functions, table functions and procedures."""

from dagtest.fakes.bigquery.errors import already_exists
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.sql.googlesql import Refused, SyntaxNode

ROUTINE_TYPES = {
    "CreateFunctionStatement": "FUNCTION",
    "CreateTableFunctionStatement": "TABLE_FUNCTION",
    "CreateProcedureStatement": "PROCEDURE",
}
_DROPPED_TYPES = {"DropFunctionStatement": "FUNCTION", "DropTableFunctionStatement": "TABLE_FUNCTION"}


def create_routine(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    written, kind = (statement.function_declaration or statement).name.dotted, ROUTINE_TYPES[statement.kind]
    is_temporary = statement.scope == "TEMPORARY"
    if statement.sql_function_body or statement.query:
        inner = session.inside_routine() if is_temporary else session.inside_view(session.permanent_name(written))
        inner.analyse(statement)
    if is_temporary:
        if written.lower() in session.temporary_routines and not statement.is_or_replace:
            raise Refused(f"Duplicate function name: {written}", statement.start)
        session.temporary_routines[written.lower()] = statement
        return QueryOutcome(f"CREATE_{kind}")
    name, routines = session.permanent_name(written), session.warehouse.contents.routines
    session.warehouse.ensure_dataset(name)
    if name not in routines or statement.is_or_replace:
        routines[name] = statement
    elif not statement.is_if_not_exists:
        raise already_exists("Function", name)
    return QueryOutcome(f"CREATE_{kind}")


def drop_routine(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    if not session.temporary_routines.pop(statement.name.dotted.lower(), None):
        name = session.permanent_name(statement.name.dotted)
        if not session.warehouse.contents.routines.pop(name, None) and not statement.is_if_exists:
            raise session.warehouse.missing("Function", name)
    return QueryOutcome(f"DROP_{_DROPPED_TYPES.get(statement.kind, 'PROCEDURE')}")
