"""Transactions and savepoints, and the statements that only maintain or lock."""

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import Session
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.translate.scope import Scope
from dagtest.fakes.databases.values.types import TEXT

_TRANSACTION_MODES = (
    "ISOLATION LEVEL", "SERIALIZABLE", "REPEATABLE READ", "READ COMMITTED", "READ UNCOMMITTED", "READ ONLY",
    "READ WRITE", "NOT DEFERRABLE", "DEFERRABLE", "WITH CONSISTENT SNAPSHOT", ",",
)  # fmt: skip
_MAINTENANCE_OPTIONS = ("FULL", "ANALYZE", "VERBOSE", "FREEZE", "SORT ONLY", "DELETE ONLY", "REINDEX", "RECLUSTER")


@statement("BEGIN, START", "session")
def begin(reader: Reader, scope: Scope) -> Result:
    session = scope.context.session
    reader.expect("START TRANSACTION", "BEGIN TRANSACTION", "BEGIN WORK", "BEGIN")
    while reader.accept(*_TRANSACTION_MODES):
        pass
    if reader.sees("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "TRUNCATE", "WITH"):
        raise Fault.SYNTAX(f"a semicolon is missing before {reader.word()}")
    reader.finish()
    if session.flavour is MYSQL:
        session.end_transaction(commit=True)
    session.in_transaction = True
    return Result("BEGIN")


@statement("COMMIT, ROLLBACK", "session")
@statement("END, ABORT", "session", POSTGRES_FAMILY)
def end(reader: Reader, scope: Scope) -> Result:
    session = scope.context.session
    commit = reader.expect("COMMIT", "END", "ROLLBACK", "ABORT") in ("COMMIT", "END") and not session.aborted
    reader.accept("WORK", "TRANSACTION")
    if reader.flavour is not REDSHIFT and reader.accept("TO SAVEPOINT", "TO"):
        at = _savepoint(reader, session)
        session.workspace.restore(session.savepoints[at][1])
        del session.savepoints[at + 1 :]
        session.aborted = False
    else:
        reader.finish()
        session.end_transaction(commit)
    return Result("COMMIT" if commit else "ROLLBACK")


@statement("SAVEPOINT, RELEASE", "session", [MYSQL, POSTGRES])
def savepoint(reader: Reader, scope: Scope) -> Result:
    session = scope.context.session
    if not session.in_transaction and session.flavour is POSTGRES:
        raise Fault.NO_TRANSACTION("SAVEPOINT")
    if reader.accept("RELEASE SAVEPOINT", "RELEASE"):
        del session.savepoints[_savepoint(reader, session) :]
        return Result("RELEASE")
    reader.expect("SAVEPOINT")
    session.savepoints.append((reader.name(), session.workspace.checkpoint()))
    return Result("SAVEPOINT")


def _savepoint(reader: Reader, session: Session) -> int:
    name = reader.name()
    found = [at for at, (own, _) in enumerate(session.savepoints) if own == name]
    if not found:
        raise Fault.NO_SAVEPOINT(name)
    return found[-1]


@statement("VACUUM, ANALYZE", "definition", POSTGRES_FAMILY)
def maintain(reader: Reader, scope: Scope) -> Result:
    verb = reader.expect("VACUUM", "ANALYZE")
    if verb == "VACUUM" and scope.context.session.in_transaction:
        raise Fault.IN_TRANSACTION(verb)
    if reader.sees("("):
        reader.skip()
    while reader.accept(*_MAINTENANCE_OPTIONS):
        pass
    if reader.accept("COMPRESSION"):
        raise UnsupportedError("ANALYZE COMPRESSION")
    for parts in [] if reader.done or reader.sees("TO") else reader.several(reader.dotted_name):
        scope.context.table(parts)
    if reader.sees("(", "TO", "PREDICATE COLUMNS", "ALL COLUMNS", "BOOST"):
        reader.skip_rest()
    reader.finish()
    return Result(verb)


@statement("ANALYZE, OPTIMIZE", "definition", [MYSQL])
def maintain_and_report(reader: Reader, scope: Scope) -> Result:
    operation = reader.take().text.lower()
    reader.expect("TABLE")
    rows = [
        (str(scope.context.table(parts).name), operation, "status", "OK")
        for parts in reader.several(reader.dotted_name)
    ]
    return Result("SELECT", len(rows), ["Table", "Op", "Msg_type", "Msg_text"], [TEXT] * 4, list(rows))


@statement("GRANT, REVOKE, LOCK, LISTEN, UNLISTEN, NOTIFY, COMMENT, DEALLOCATE", "definition")
@statement("UNLOCK, FLUSH", "definition", [MYSQL])
def without_effect(reader: Reader, scope: Scope) -> Result:
    """The fake has one user, who may do everything, and runs one statement at a time."""
    return Result(reader.word())
