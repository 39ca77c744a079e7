"""Checking SQL statement by statement, with token checks and sqlglot."""

import re

from dagtest.model.tables import Access, Mode
from dagtest.sql.checker import Checker
from dagtest.sql.fault import SqlMistake, Unchecked
from dagtest.sql.schemas.known import Known
from dagtest.sql.text.bulk import Transfer, find_transfer
from dagtest.sql.text.foreign import ENGINES, WITH_TABLES, find_foreign, find_redshift_word
from dagtest.sql.text.lexer import unquote
from dagtest.sql.text.statements import Statement, split
from dagtest.sql.text.typos import find_typo, is_plain

_NOTHING_TO_CHECK = re.compile(r" (?:BEGIN|COMMIT|END|ROLLBACK|START|ABORT)(?: TRANSACTION| WORK)? $")
_NAMESPACE = re.compile(r"^ (?:USE|SET (?:SESSION |LOCAL )?SEARCH_PATH (?:TO|=)) (\S+) ")
_VARIABLES = re.compile(r" (?:DECLARE|FOR) ((?:\w+ , )*\w+)")
_UNFORESEEABLE = frozenset({"CALL", "DO", "EXECUTE", "RENAME", "IMPORT", "BEGIN", "IF", "ELSE", "WHILE", "LOOP", "FOR"})
_ABOUT_TABLES = re.compile(r" (?:COPY INTO|TRUNCATE|(?:DROP|ALTER|CREATE(?: OR REPLACE)?) (?:\w+ )?(?:TABLE|VIEW)) ")
_IF = r"(?:IF (?:NOT )?EXISTS )?(?:ONLY )?"
_TARGETS: dict[str, Mode] = {
    r"^ INSERT (?:IGNORE )?INTO (\S+) (?!.* ON (?:CONFLICT|DUPLICATE) )": "append",
    r"^ (?:(?:INSERT (?:IGNORE )?|REPLACE |MERGE )INTO|DELETE FROM|UPDATE) (?:ONLY )?(\S+) ": "modify",
    rf"^ ALTER (?:\w+ )?(?:TABLE|VIEW) {_IF}(\S+) ": "modify",
    rf"^ CREATE OR REPLACE (?:\w+ )?(?:TABLE|VIEW) {_IF}(\S+) ": "replace",
    rf"^ CREATE (?:\w+ )?(?:TABLE|VIEW) {_IF}(\S+) ": "create",
    rf"^ DROP (?:\w+ )?(?:TABLE|VIEW) {_IF}(\S+) ": "drop",
    r"^ REFRESH MATERIALIZED VIEW (?:CONCURRENTLY )?(\S+) ": "replace",
    r"^ TRUNCATE (?:TABLE )?(?:ONLY )?(\S+) ": "replace",
}
_KEEPS_COLUMNS = re.compile(
    r" ALTER (?!.* (?:RENAME|TYPE|MODIFY|CHANGE|SET SCHEMA) )"
    r"(?!.* (?:ADD|DROP) (?!(?:CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK|INDEX|KEY|PARTITION|DEFAULT|NOT|GENERATED) ))"
)


def check_script(checker: Checker) -> Known | None:
    """Gives the columns of the last statement, if that is a query."""
    result = None
    for statement in split(checker.sql.text, checker.dialect):
        result = check(statement, checker)
    return result


def check(statement: Statement, checker: Checker) -> Known | None:
    if _NOTHING_TO_CHECK.match(statement.outline):
        return None
    if checker.dialect == "snowflake" and statement.verb == "USE":
        _use(statement, checker)
        return None
    if (index := statement.find(_NAMESPACE)) is not None:
        checker.session.namespace = unquote(statement.tokens[index]).split(",")[0].strip().replace("$user", "public")
        return None
    if checker.dialect == "bigquery":
        for names in _VARIABLES.findall(statement.outline):
            checker.session.variables.update(names.lower().replace(",", " ").split())
    if statement.outline.startswith(" RENAME TABLE ") and checker.dialect == "mysql":
        _rename_tables(statement, checker)
        return None
    outcome: Known | SqlMistake | Unchecked | None = _refusal(statement, checker.dialect)
    if outcome is None and checker.dialect in WITH_TABLES and (transfer := find_transfer(statement)):
        _transfer(transfer, statement, checker)
    elif outcome is None:
        from dagtest.sql.trees.checks import check_statement

        outcome = check_statement(statement, checker)
    if not isinstance(outcome, SqlMistake | Unchecked):
        return outcome
    if isinstance(outcome, SqlMistake):
        checker.fault(outcome)
    else:
        checker.gap(*outcome)
    if checker.dialect in WITH_TABLES:
        _record_unread(statement, checker)
    return None


def _use(statement: Statement, checker: Checker) -> None:
    """Snowflake's USE also sets roles and warehouses, and a database brings its schema PUBLIC."""
    kind = statement.tokens[1].key if len(statement.tokens) > 2 and statement.tokens[2].key != "." else ""
    parts = statement.name_at(2 if kind else 1)
    database = (checker.session.namespace or checker.sql.namespace or "").split(".")[:-1]
    if kind in ("", "DATABASE", "SCHEMA"):
        whole = parts if len(parts) > 1 else [*database, *parts] if kind == "SCHEMA" else [*parts, "public"]
        checker.session.namespace = ".".join(whole)


def _refusal(statement: Statement, dialect: str) -> SqlMistake | Unchecked | None:
    if dialect == "postgres" and (index := find_redshift_word(statement)) is not None:
        token = statement.tokens[index]
        reason = f"{token.text} is Redshift's SQL, on a Postgres connection; if it leads to Redshift, give it that type"
        return Unchecked(token.start, reason)
    fault = find_foreign(statement, dialect) or find_typo(statement, dialect)
    is_known = is_plain(statement) or (dialect == "snowflake" and _ABOUT_TABLES.match(statement.outline))
    if not fault and dialect not in ENGINES and not is_known:
        return Unchecked(statement.start, f"{statement.verb} statements are not checked in the dialect {dialect}")
    return fault


def _record_unread(statement: Statement, checker: Checker) -> None:
    """Note the write of a statement that has no tree, and forget the columns that it may change."""
    if statement.verb in _UNFORESEEABLE or re.search(" (?:RENAME|SWAP WITH) ", statement.outline):
        checker.lose_track()
    for pattern, mode in _TARGETS.items():
        if (index := statement.find(re.compile(pattern))) is not None:
            parts = statement.name_at(index)
            if statement.verb in ("CREATE", "ALTER", "DROP") and not _KEEPS_COLUMNS.match(statement.outline):
                checker.put(
                    parts, _listed(statement, checker), temporary=statement.tokens[1].key in ("TEMP", "TEMPORARY")
                )
            checker.touch(parts, mode, statement.tokens[index].start)
            return


def _listed(statement: Statement, checker: Checker) -> Known | None:
    from dagtest.sql.trees.columns import listed_columns

    columns = listed_columns(statement, checker.dialect)
    return Known(columns, checker.flow.origin) if columns else None


def _rename_tables(statement: Statement, checker: Checker) -> None:
    starts = [index + 1 for index, token in enumerate(statement.tokens[:-1]) if token.key in ("TABLE", ",", "TO")]
    for old, new in zip(starts[::2], starts[1::2], strict=False):
        checker.touch(statement.name_at(old), "modify", statement.tokens[old].start)
        checker.rename(statement.name_at(old), statement.name_at(new), statement.tokens[new].start)


def _transfer(transfer: Transfer, statement: Statement, checker: Checker) -> None:
    if transfer.table:
        checker.touch(transfer.table, transfer.mode, transfer.table_offset)
    if transfer.s3_uri and transfer.place:
        mode: Mode = "read" if transfer.mode == "append" else "replace"
        checker.access(Access(transfer.s3_uri, mode, checker.locate(transfer.place.start)))
    if transfer.query:
        query = unquote(transfer.query).replace("\\'", "'")
        # Padding keeps the query's offsets where its string is, but for the quotes that were doubled.
        for inner in split(" " * (transfer.query.start + 1) + query, checker.dialect):
            result = check(inner, checker)
            if transfer.s3_uri and transfer.is_positional:
                checker.export(f"{transfer.s3_uri}*", result)
    elif transfer.table and transfer.s3_uri and transfer.is_positional and transfer.mode == "append":
        checker.load([f"{transfer.s3_uri}*"], transfer.table, transfer.columns, transfer.table_offset)
    checker.gap(statement.start, f"the options of {statement.verb} and the data are checked only by a dry run")
