"""Statements that cannot share a call or a transaction."""

import re
from collections.abc import Iterator, Sequence

from dagtest.model.sql import SqlText
from dagtest.sql.fault import SqlMistake
from dagtest.sql.text.statements import Statement

_EITHER = r"VACUUM|(?:CREATE|DROP) DATABASE"
_OUTSIDE_TRANSACTIONS = {
    "postgres": re.compile(
        rf" ({_EITHER}|(?:CREATE|DROP) TABLESPACE|ALTER SYSTEM|DISCARD ALL|REINDEX (?:DATABASE|SCHEMA|SYSTEM)"
        r"|(?:(?:CREATE (?:UNIQUE )?|DROP )INDEX|REINDEX \w+) CONCURRENTLY) "
    ),
    "redshift": re.compile(
        rf" ({_EITHER}|(?:CREATE|DROP) LIBRARY|CREATE EXTERNAL TABLE"
        # Only an external table has partitions or a location.
        r"|ALTER TABLE(?= \S+ (?:\. \S+ )*(?:(?:ADD|DROP) (?:IF (?:NOT )?EXISTS )?PARTITION \(|SET LOCATION) )"
        r"|ALTER TABLE(?= \S+ (?:\. \S+ )?(?:APPEND FROM|ALTER COLUMN \S+ TYPE) )) "
    ),
}


def find_shared_call(sql: SqlText, statements: Sequence[Statement], driver: str) -> SqlMistake | None:
    if not (driver == "redshift" or sql.binds_on_server) or sql.split_statements or len(statements) < 2:
        return None
    how = "go to Redshift" if driver == "redshift" else "with parameters go through psycopg 3"
    message = f"{len(statements)} statements {how} in one call, and a prepared statement takes only one"
    advice = "pass split_statements=True, or a list of statements"
    return SqlMistake("multiple-statements", statements[1].start, message, advice)


class Transaction:
    """Follows one connection through a task's SQL."""

    def __init__(self) -> None:
        self._opened_by_sql: bool | None = None

    def faults(self, sql: SqlText, statements: Sequence[Statement]) -> Iterator[SqlMistake]:
        if not (refused := _OUTSIDE_TRANSACTIONS.get(sql.dialect or "")):
            return
        # Postgres wraps the statements of one call in a transaction, whatever the connection's mode.
        shares_call = sql.dialect == "postgres" and len(statements) > 1 and not sql.split_statements
        for statement in statements:
            if statement.verb in ("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT"):
                self._opened_by_sql = statement.verb in ("BEGIN", "START")
            elif found := refused.match(statement.outline):
                message = f"{found[1]} cannot run inside a transaction block"
                if self._opened_by_sql:
                    yield SqlMistake(
                        "needs-autocommit", statement.start, message, "COMMIT before it, with autocommit=True"
                    )
                elif sql.autocommit is False and self._opened_by_sql is None:
                    message += ", and the task runs without autocommit"
                    yield SqlMistake("needs-autocommit", statement.start, message, "pass autocommit=True")
                elif shares_call and self._opened_by_sql is None:
                    message += ", and statements that are sent in one call form one"
                    yield SqlMistake("multiple-statements", statement.start, message, "pass split_statements=True")
