"""Running one statement in a session: transactions around it, the record of it, and who is to blame if it fails."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dagtest_sqlglot.errors import SqlglotError

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES
from dagtest.fakes.databases.parsing import Reader, without_versioned_comments
from dagtest.fakes.databases.recording import ENDINGS, note_missing, note_statement, record, uri
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.dml.insert import insert_literals
from dagtest.fakes.databases.statements.registry import Result, check_text, find_statement
from dagtest.fakes.databases.storage.tables import TEMPORARY
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.terms import StatementContext, Term
from dagtest.model.errors import InputError
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.sql.text.foreign import find_redshift_word
from dagtest.sql.text.statements import Statement, split

_NEED_TRUE_TYPES = (
    Fault.MISMATCH, Fault.NO_OPERATOR, Fault.NO_FUNCTION, Fault.UNGROUPED, Fault.BAD_VALUE,
    Fault.BAD_DATE, Fault.TOO_LONG,
)  # fmt: skip
"""Errors that the real table's types and keys might not give."""
_MAX_ATTEMPTS = 100


def statements_of(sql: str, session: DatabaseSession) -> Sequence[Statement]:
    return split(without_versioned_comments(sql) if session.flavour is MYSQL else sql, session.flavour.value)


def execute(
    session: DatabaseSession,
    statement: Statement,
    parameters: Sequence[Term] = (),
    *,
    describing: bool = False,
    hold: bool = False,
) -> Result:
    """With `hold`, the caller commits: Postgres runs the statements of one message as one transaction."""
    with session.store.lock:
        attempt = 0
        while True:
            context = StatementContext(session, parameters, describing)
            try:
                if not attempt:
                    _admit(statement, context)
                return _run(statement, context, hold)
            except SqlError as error:
                if attempt < _MAX_ATTEMPTS and _supplied(error, statement, context):
                    attempt += 1
                    continue
                error = _blamed(error, statement, context)
                fail(session, error)
                raise error from None
            finally:
                session.store.duck.trim()


def _supplied(error: SqlError, statement: Statement, context: StatementContext) -> bool:
    """Whether the tables have changed, so that the statement may now succeed."""
    session = context.session
    # A client sends its file only once.
    has_file = statement.verb in ("COPY", "LOAD") and error.fault is not Fault.NO_COLUMN
    names = [error.absent] if error.absent else [] if has_file else sorted(context.assumed)
    if session.loading_fixtures or (error.absent and error.absent.schema == TEMPORARY):
        return False
    return any([session.store.supply(session, name, statement.text) for name in names])  # noqa: C419


def fail(session: DatabaseSession, error: SqlError) -> None:
    """MySQL undoes only the statement. Postgres gives up the transaction."""
    session.store.stage.note_sql_error()
    if isinstance(error, UnsupportedError) and not session.loading_fixtures:
        session.store.stage.gap(Obstacle("unsupported", error.message(session.flavour), session.store.remedy))
    if not session.in_transaction:
        session.workspace.rollback()
    elif session.flavour is not MYSQL:
        session.aborted = True


def _run(statement: Statement, context: StatementContext, hold: bool) -> Result:
    session, checkpoint = context.session, context.session.workspace.checkpoint()
    with _own_failures(statement):
        try:
            if not (result := insert_literals(statement, context)):
                session.growing = None
                check_text(statement, context.flavour, session.store.state.routines)
                reader = Reader(statement.text, session.flavour)
                is_temporary = reader.word(1) == "TEMPORARY"
                run, effect = find_statement(reader)
                context.strict = effect in ("write", "definition") and session.is_strict
                if context.mysql and effect == "definition" and not is_temporary:
                    session.end_transaction(commit=True)
                    checkpoint = session.workspace.checkpoint()
                elif effect != "session" and not session.autocommit:
                    session.in_transaction = True
                result = run(reader, QueryScope(context))
        except BaseException:
            session.workspace.restore(checkpoint)
            raise
    if context.describing:
        session.workspace.restore(checkpoint)
        return result
    _record_reads(context)
    if not (session.in_transaction or hold):
        session.workspace.commit()
    session.last_results["row_count"] = -1 if result.names else (result.count or 0)
    return result


def _record_reads(context: StatementContext) -> None:
    for table in context.reads.values():
        if table.name.schema != TEMPORARY and not table.is_view and table.name not in context.written:
            record(context.session.store.stage, Touch(uri(context.flavour, table.name), "read", len(table.rows)))


def _admit(statement: Statement, context: StatementContext) -> None:
    session, store = context.session, context.session.store
    if session.aborted and statement.verb not in ENDINGS:
        raise Fault.ABORTED()
    from_client = not (context.describing or session.loading_fixtures)
    if from_client and (failure := note_statement(statement, store.stage, store.failures)):
        raise Fault.OTHER(failure)


@contextmanager
def _own_failures(statement: Statement) -> Iterator[None]:
    """Whatever goes wrong in the fake itself says nothing about the user's SQL."""
    try:
        yield
    except (SqlError, InputError, ConnectionError):
        raise
    except RecursionError:
        raise UnsupportedError("statements that are nested this deeply") from None
    except SqlglotError:
        raise UnsupportedError(f"the syntax of {' '.join(statement.text.split())[:60]!r}") from None
    except Exception as error:
        raise UnsupportedError(f"this statement, on which it failed itself ({error!r:.200})") from error


def _blamed(error: SqlError, statement: Statement, context: StatementContext) -> SqlError:
    """An error that rests on a guess is not the user's."""
    if error.absent:
        note_missing(context.session.store.stage, context.flavour, error.absent)
    if error.fault is Fault.NO_COLUMN:
        column = str(error.details[0]).rpartition(".")[2]
        context.session.store.stage.doubt_column(column, context.flavour.value, statement.text)
    if isinstance(error, UnsupportedError) or error.absent:
        return error
    if context.assumed or (context.saw_guessed_types and error.fault in _NEED_TRUE_TYPES):
        cause = error.message(context.flavour)
        return UnsupportedError(
            f"this on a table whose types and keys it had to guess ({cause}); add its CREATE TABLE to the fixtures"
        )
    if context.flavour is POSTGRES and find_redshift_word(statement) is not None:
        return UnsupportedError("Redshift's SQL; give the connection the type redshift")
    return error
