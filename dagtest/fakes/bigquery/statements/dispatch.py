"""Running one SQL statement."""

from collections.abc import Callable
from textwrap import shorten

from dagtest.fakes.bigquery.errors import invalid_query
from dagtest.fakes.bigquery.jobs import transfers
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.fakes.bigquery.queries.stand_ins import supply_tables
from dagtest.fakes.bigquery.statements import alter, create, dml, merge, routines
from dagtest.model.tables import Column
from dagtest.sql.bigquery.messages import unknown_name
from dagtest.sql.googlesql import Refused, SyntaxNode, Unsupported
from dagtest.sql.googlesql.refusals import check_in_transaction, check_syntax

BOOLEAN = Column("", "BOOLEAN")

_WITHOUT_EFFECT = {
    "GrantStatement": "GRANT_ON_TABLE",
    "RevokeStatement": "REVOKE_ON_TABLE",
    "CreateIndexStatement": "CREATE_SEARCH_INDEX",
    "DropAllRowAccessPoliciesStatement": "DROP_ROW_ACCESS_POLICY",
    "DropSearchIndexStatement": "DROP_SEARCH_INDEX",
    "DropVectorIndexStatement": "DROP_VECTOR_INDEX",
}


def execute(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    check_syntax(statement)
    if session.before_transaction:
        check_in_transaction(statement, session.is_temporary)
    if statement.kind in _WITHOUT_EFFECT:
        return QueryOutcome(_WITHOUT_EFFECT[statement.kind])
    if statement.kind not in _HANDLERS:
        raise Unsupported(f"the statement {shorten(statement.text, 40, placeholder=' ...')}")
    supply_tables(session, statement)
    try:
        outcome = _HANDLERS[statement.kind](session, statement)
    except Refused as refusal:
        if column := unknown_name(refusal):
            session.warehouse.stage.doubt_column(column, "bigquery", statement.text)
        raise
    affected = outcome.statistics.get("numDmlAffectedRows")
    session.system["row_count"] = None if affected is None else int(affected)
    return outcome


def _assert(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    if not session.value(statement.expr, BOOLEAN).data:
        raise invalid_query(statement.description.string_value if statement.description else "Assertion failed")
    return QueryOutcome("ASSERT")


def _drop(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    return (routines.drop_routine if statement.schema_object_kind == "kProcedure" else alter.drop)(session, statement)


def _begin(session: QuerySession, _: SyntaxNode) -> QueryOutcome:
    if session.before_transaction:
        raise invalid_query("Transactions cannot be nested")
    session.before_transaction = session.warehouse.contents.copy()
    return QueryOutcome("BEGIN_TRANSACTION")


def _end(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    word = statement.kind.removesuffix("Statement").upper()
    if not session.before_transaction:
        raise invalid_query(f"Cannot {word.lower()} without an active transaction")
    if word == "ROLLBACK":
        session.roll_back()
    session.before_transaction = None
    return QueryOutcome(f"{word}_TRANSACTION")


_HANDLERS: dict[str, Callable[[QuerySession, SyntaxNode], QueryOutcome]] = {
    "QueryStatement": lambda session, statement: QueryOutcome("SELECT", session.query(statement)),
    "InsertStatement": dml.insert,
    "UpdateStatement": dml.update,
    "DeleteStatement": dml.delete,
    "TruncateStatement": dml.truncate,
    "MergeStatement": merge.merge,
    **dict.fromkeys(create.CREATED_KINDS, create.create),
    **dict.fromkeys(routines.ROUTINE_TYPES, routines.create_routine),
    "CreateSchemaStatement": create.create_schema,
    "AlterSchemaStatement": alter.alter_schema,
    "AlterTableStatement": alter.alter_table,
    "AlterViewStatement": alter.alter_table,
    "AlterMaterializedViewStatement": alter.alter_table,
    "DropStatement": _drop,
    "DropMaterializedViewStatement": alter.drop,
    "DropSnapshotTableStatement": alter.drop,
    "DropFunctionStatement": routines.drop_routine,
    "DropTableFunctionStatement": routines.drop_routine,
    "AuxLoadDataStatement": transfers.load_data,
    "ExportDataStatement": transfers.export_data,
    "AssertStatement": _assert,
    "BeginStatement": _begin,
    "CommitStatement": _end,
    "RollbackStatement": _end,
}
