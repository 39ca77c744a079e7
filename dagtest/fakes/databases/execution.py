"""Running one statement in a session: transactions around it, the record of it, and who is to blame if it fails."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlglot.errors import SqlglotError

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases import limits
from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.parsing import Reader, without_versioned_comments
from dagtest.fakes.databases.session import Session, uri
from dagtest.fakes.databases.statements.registry import Result, check_text, find_statement
from dagtest.fakes.databases.storage.store import record
from dagtest.fakes.databases.storage.tables import TEMPORARY
from dagtest.fakes.databases.translate.scope import Scope
from dagtest.fakes.databases.translate.terms import Context, Term
from dagtest.model.errors import InputError
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.sql.text.foreign import find_redshift_word
from dagtest.sql.text.statements import Statement, split

_DRIVER_CHATTER = re.compile(
    r"(?is)(?!.*\bfrom\b)select\b.*(version\(|@@|\bdatabase\(|current_schema)|.*\bpg_(type|class)\b"
)
"""Queries that drivers send by themselves: for the version, a variable, or the types that they should know."""
_NEED_TRUE_TYPES = (
    Fault.MISMATCH, Fault.NO_OPERATOR, Fault.NO_FUNCTION, Fault.UNGROUPED, Fault.BAD_VALUE,
    Fault.BAD_DATE, Fault.TOO_LONG,
)  # fmt: skip
"""Errors that the real table's types and keys might not give."""
_ENDINGS = ("COMMIT", "ROLLBACK", "END", "ABORT")
_HOUSEKEEPING = ("SET", "SHOW", "BEGIN", "START", "DESCRIBE", "DEALLOCATE", "FETCH", "CLOSE", *_ENDINGS)


def statements_of(sql: str, session: Session) -> Sequence[Statement]:
    return split(without_versioned_comments(sql) if session.flavour is MYSQL else sql, session.flavour.value)


def execute(
    session: Session,
    statement: Statement,
    parameters: Sequence[Term] = (),
    *,
    describing: bool = False,
    hold: bool = False,
) -> Result:
    """With `hold`, the caller commits: Postgres runs the statements of one message as one transaction."""
    with session.store.lock:
        context = Context(session, parameters)
        context.describing = describing
        try:
            return _run(statement, context, hold)
        except SqlError as error:
            error = _blamed(error, statement, context)
            fail(session, error)
            raise error from None
        finally:
            session.store.duck.trim()


def fail(session: Session, error: SqlError) -> None:
    """MySQL undoes only the statement. Postgres gives up the transaction."""
    if isinstance(error, UnsupportedError) and not session.loading_fixtures:
        real = "" if session.flavour is REDSHIFT else f", or add {session.flavour.value} to real-databases"
        reason = error.message(session.flavour)
        session.store.stage.gap(Obstacle("unsupported", reason, f"stub the task{real}"))
    if not session.in_transaction:
        session.workspace.rollback()
    elif session.flavour is not MYSQL:
        session.aborted = True


def _run(statement: Statement, context: Context, hold: bool) -> Result:
    session = context.session
    _admit(statement, context)
    with _own_failures(statement):
        reader = Reader(statement.text, session.flavour)
        run, effect = find_statement(reader)
        context.strict = effect in ("write", "definition")
        if context.mysql and effect == "definition" and not reader.sees("CREATE TEMPORARY", "DROP TEMPORARY"):
            session.end_transaction(commit=True)
        elif effect != "session" and not session.autocommit:
            session.in_transaction = True
        checkpoint = session.workspace.checkpoint()
        try:
            result = run(reader, Scope(context))
        except BaseException:
            session.workspace.restore(checkpoint)
            raise
    if context.describing:
        session.workspace.restore(checkpoint)
        return result
    _record_reads(context)
    if not (session.in_transaction or hold):
        session.workspace.commit()
    session.row_count = -1 if result.names else (result.count or 0)
    return result


def _record_reads(context: Context) -> None:
    for table in context.reads.values():
        if table.name.schema != TEMPORARY and not table.is_view and table.name not in context.written:
            record(context.session.store.stage, Touch(uri(context.flavour, table.name), "read", len(table.rows)))


def _admit(statement: Statement, context: Context) -> None:
    session, store = context.session, context.session.store
    if session.aborted and statement.verb not in _ENDINGS:
        raise Fault.ABORTED()
    from_client = not (context.describing or session.loading_fixtures)
    if from_client and note_statement(statement, store.stage) and store.failures:
        raise Fault.OTHER(store.failures.pop(0))
    check_text(statement, context.flavour)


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


def note_statement(statement: Statement, stage: Stage) -> bool:
    """Record a statement, unless it is one that drivers send by themselves. Tells which it was."""
    if statement.verb in _HOUSEKEEPING or _DRIVER_CHATTER.match(statement.text[:2000]):
        return False
    if stage.activity is not None and len(stage.activity.sql) < limits.MAX_RECORDED_STATEMENTS:
        stage.activity.sql.append(statement.text[: limits.MAX_RECORDED_LENGTH])
    return True


def _blamed(error: SqlError, statement: Statement, context: Context) -> SqlError:
    """An error that rests on a guess is not the user's."""
    if isinstance(error, UnsupportedError):
        return error
    if context.saw_guessed_types and error.fault in _NEED_TRUE_TYPES:
        cause = error.message(context.flavour)
        return UnsupportedError(
            f"this on a table whose types and keys it had to guess ({cause}); add its CREATE TABLE to the fixtures"
        )
    if context.flavour is POSTGRES and find_redshift_word(statement) is not None:
        return UnsupportedError("Redshift's SQL; give the connection the type redshift")
    return error
