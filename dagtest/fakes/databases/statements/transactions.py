"""Transactions and savepoints."""

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.registry import Result, command, statement
from dagtest.fakes.databases.translate.scope import QueryScope

_MODES = (
    "ISOLATION LEVEL", "SERIALIZABLE", "REPEATABLE READ", "READ COMMITTED", "READ UNCOMMITTED", "READ ONLY",
    "READ WRITE", "NOT DEFERRABLE", "DEFERRABLE", "WITH CONSISTENT SNAPSHOT", ",",
)  # fmt: skip
_VERBS = ("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "TRUNCATE", "WITH")


def read_transaction_modes(reader: Reader, session: DatabaseSession, *, local: bool) -> None:
    """Isolation levels change nothing, since the fake runs one statement at a time."""
    while mode := reader.accept(*_MODES):
        if mode in ("READ ONLY", "READ WRITE"):
            session.change("read_only", mode == "READ ONLY", local=local)


@command("BEGIN, START TRANSACTION", "session")
def begin(reader: Reader, session: DatabaseSession) -> None:
    reader.accept("WORK", "TRANSACTION")
    if reader.sees(*_VERBS) and not reader.sees(*_MODES):
        raise Fault.SYNTAX(f"a semicolon is missing before {reader.word()}")
    if session.flavour is MYSQL:
        session.end_transaction(commit=True)
    read_transaction_modes(reader, session, local=True)
    reader.finish()
    session.in_transaction = True


@statement("COMMIT, ROLLBACK", "session")
@statement("END, ABORT", "session", POSTGRES_FAMILY)
def end(reader: Reader, scope: QueryScope) -> Result:
    session = scope.context.session
    commit = reader.opening in ("COMMIT", "END") and not session.aborted
    reader.accept("WORK", "TRANSACTION")
    if reader.flavour is not REDSHIFT and reader.accept("TO SAVEPOINT", "TO"):
        at = _savepoint(reader, session)
        _, checkpoint = session.savepoints[at]
        session.workspace.restore(checkpoint)
        del session.savepoints[at + 1 :]
        session.aborted = False
    else:
        reader.finish()
        session.end_transaction(commit)
    return Result("COMMIT" if commit else "ROLLBACK")


@command("SAVEPOINT, RELEASE", "session", [MYSQL, POSTGRES])
def savepoint(reader: Reader, session: DatabaseSession) -> None:
    if not session.in_transaction and session.flavour is POSTGRES:
        raise Fault.NO_TRANSACTION("SAVEPOINT")
    if reader.opening == "RELEASE":
        reader.accept("SAVEPOINT")
        del session.savepoints[_savepoint(reader, session) :]
    else:
        session.savepoints.append((reader.name(), session.workspace.checkpoint()))


def _savepoint(reader: Reader, session: DatabaseSession) -> int:
    name = reader.name()
    found = [at for at, (own, _) in enumerate(session.savepoints) if own == name]
    if not found:
        raise Fault.NO_SAVEPOINT(name)
    return found[-1]
