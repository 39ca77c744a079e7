"""Slips that no engine accepts, many of which sqlglot does."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise

from dagtest.sql.advice import is_slip
from dagtest.sql.fault import SqlMistake
from dagtest.sql.text.lexer import Token
from dagtest.sql.text.nesting import find_misplaced_clause, find_unbalanced, find_unended_case
from dagtest.sql.text.statements import Statement

_VERBS = """
    ABORT ALTER ANALYSE ANALYZE ATTACH BEGIN BINLOG CACHE CALL CANCEL CHANGE CHECK CHECKPOINT CHECKSUM CLONE CLOSE
    CLUSTER COMMENT COMMIT COPY CREATE DEALLOCATE DECLARE DELETE DESC DESCRIBE DETACH DISCARD DO DROP END EXECUTE
    EXPLAIN FETCH FLUSH GET GRANT HANDLER HELP IMPORT INSERT INSTALL KILL LISTEN LOAD LOCK MERGE MOVE NOTIFY OPTIMIZE
    PREPARE PURGE REASSIGN REFRESH REINDEX RELEASE RENAME REPAIR REPLACE RESET RESIGNAL RESTART REVOKE ROLLBACK
    SAVEPOINT SECURITY SELECT SET SHOW SHUTDOWN SIGNAL START STOP TABLE TRUNCATE UNINSTALL UNLISTEN UNLOAD UNLOCK UPDATE
    USE VACUUM VALUES WITH XA
    CASE ELSE ELSEIF FOR IF ITERATE LEAVE LOOP OPEN REPEAT RETURN UNTIL WHEN WHILE
"""
VERBS = frozenset(_VERBS.split())
_MAIN_VERBS = ("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "TRUNCATE")
SERVERS = frozenset({"mysql", "postgres", "redshift"})
"""The dialects whose every kind of statement is known here."""

_CLAUSE = r"(?:FROM|WHERE|GROUP BY|ORDER BY|HAVING|UNION)"
_STOP = rf"(?:{_CLAUSE} |[,)] |$)"
# A slip is a pattern for a statement's outline, a message and advice. In those, {0} is the token that it matches.
_DOUBLE_EQUALS = (r" == ", "== is not an SQL operator", "write =")
_EMPTY_IN = (r" IN \( \) ", "the list after IN is empty", "skip the condition when it has no values")
_DELETE_STAR = (r"^ DELETE (\*) ", "DELETE takes no *", "write DELETE FROM")
_EVERYWHERE = (
    (r"(?<! \{) \{ [{%] ", "Jinja was left unrendered in the SQL", "check that this text is rendered as a template"),
    (r" , (,) ", "there are two commas in a row", "remove one"),
    (r" (?:SELECT|\(|BY|SET) (,) ", "the list starts with a comma", "remove it"),
    (rf" (?:WHERE|AND|OR) (?=(?:AND|OR) (?!\()|{_STOP})", "{0} has no condition after it", "add one, or remove {0}"),
    (r" HAVING (?=AND |OR |ORDER BY |\) |$)", "HAVING has no condition after it", "add one, or remove HAVING"),
    (rf"(?<! [(.])(?<! WITH) (?:=|<>|!=|<=|>=|\|\|) (?=(?:AND|OR) |{_STOP})", "{0} has no value after it", None),
    (r" (?:FROM|JOIN) (?=WHERE |GROUP BY |ORDER BY |ON |$)", "{0} has no table after it", None),
    (rf" (?:GROUP|ORDER) BY (?={_STOP})", "{0} BY has nothing after it", None),
    (r" (?:SELECT (SELECT)|FROM (FROM)|WHERE (WHERE)|BY (BY)) ", "{0} is written twice", "remove one"),
)
_ON_SERVERS = (
    (r" , (?=WHERE |GROUP BY |ORDER BY |HAVING |UNION |\) |$)", "the list ends with a comma", "remove the last comma"),
    _EMPTY_IN,
    (rf"(?<! [(.]) [-+/] (?={_STOP})", "{0} has no value after it", None),
    _DOUBLE_EQUALS,
    (r" \{ (?:\S+ )(?:\. \S+ )*\} ", "a Python {{placeholder}} was left in the SQL", "format the string, or use Jinja"),
    (
        r"(?<! WITHIN)(?<! AS)(?<! EXCLUDE) (?:GROUP|ORDER) (?!BY )",
        "{0} is not followed by BY",
        "write {0} BY, or quote {0} if it is a name",
    ),
    (r"^ UPDATE (?!.*\bSET )", "UPDATE has no SET clause", None),
    (r"^ UPDATE \S+ (?:\. \S+ )?(SET) (?=WHERE |$)", "SET assigns nothing", None),
    (r" AS (?=(?:WHERE|GROUP BY|ORDER BY) \w|FROM (?!FROM )\w|[,)] |$)", "AS has no name after it", None),
    (r" (?:WHEN (?=THEN )|THEN (?=WHEN |ELSE |END )|ELSE (?=END ))", "{0} has no value after it", None),
    (
        r"^ (?:SELECT|INSERT|UPDATE|DELETE|CREATE TABLE) .*?(?<! \()"
        r" (INSERT(?= INTO)|DELETE(?= FROM)|(?:CREATE|DROP)(?= TABLE)) ",
        "a new statement starts here",
        "end the one before it with a semicolon",
    ),
    (r"^ INSERT (INTO) (?:VALUES \( [0'?]|SELECT |\( )", "INTO has no table after it", None),
    (r"^ INSERT INTO [^(]* VALUES (,) ", "the list starts with a comma", "remove it"),
    (
        r"^ CREATE (?:\w+ )?TABLE (?!.* (?:AS|OF|SELECT) )[^(]*\((?: (?:[^()]|\([^()]*\))*?,)? (\w+) [,)] ",
        "the column has no type",
        None,
    ),
    (r" (LIMIT) (?=\) |$)", "LIMIT has no number after it", None),
)
_EMPTY_SELECT = (r" SELECT (?:DISTINCT )?(?=FROM |$)", "SELECT has no columns", "list them, or write *")
_COMMA_BEFORE_FROM = (r" , FROM ", "the list ends with a comma", "remove the last comma")
_RESERVED = r"^ CREATE (?:\w+ )?TABLE (?:(?!AS )\S+ )*?[(,] (DESC|FROM|TO|COLUMN|LIMIT|%s) [A-Z]"
_QUOTE_IT = ("{0} is a reserved word", "quote the name, or choose another")
_BY_DIALECT = {
    "mysql": (
        *_ON_SERVERS,
        _COMMA_BEFORE_FROM,
        _EMPTY_SELECT,
        (_RESERVED % "CONDITION|RANGE|CHANGE", *_QUOTE_IT),
        _DELETE_STAR,
    ),
    "postgres": (
        *_ON_SERVERS,
        _COMMA_BEFORE_FROM,
        (_RESERVED % "USER|END|OFFSET", *_QUOTE_IT),
        (r"^ INSERT (?!INTO )", "INSERT is not followed by INTO", "write INSERT INTO"),
        (r"^ DELETE (?!FROM )", "DELETE is not followed by FROM", "write DELETE FROM"),
    ),
    "redshift": (
        *_ON_SERVERS,
        _EMPTY_SELECT,
        (_RESERVED % "USER|END|OFFSET|TAG", *_QUOTE_IT),
        _DELETE_STAR,
    ),
    "bigquery": (
        _EMPTY_SELECT,
        _DOUBLE_EQUALS,
        _EMPTY_IN,
        (r" , (?=WHERE |GROUP BY |ORDER BY |HAVING )", "the list ends with a comma", "remove the last comma"),
    ),
}
_PLAIN = re.compile(
    r"(?: \()* (?:SELECT|WITH|INSERT|REPLACE|UPDATE|DELETE|MERGE"
    r"|CREATE (?:OR REPLACE )?(?:TEMP |TEMPORARY |MATERIALIZED )?(?:TABLE|VIEW)) "
)
_DATE = re.compile(r"(19|20)\d\d-[01]\d-[0-3]\d")
_LABEL = re.compile(r" \w+ : ")
_UNCLOSED = {"/*": "comment", "'": "string"}


def is_plain(statement: Statement) -> bool:
    """Whether this is a query, DML, or the creation of a table or a view."""
    return _PLAIN.match(statement.outline) is not None


def find_typo(statement: Statement, dialect: str) -> SqlMistake | None:
    last = statement.tokens[-1]
    if last.kind == "unclosed":
        return SqlMistake(
            "syntax", last.start, f"the {_UNCLOSED.get(last.key, 'quote')} at {last.text[:30]!r} never ends"
        )
    if dialect in SERVERS and statement.verb not in VERBS and not _LABEL.match(statement.outline):
        return _unknown_verb(statement)
    if not is_plain(statement):
        if any(is_slip(statement.verb, verb) or statement.verb == verb[:-1] for verb in _MAIN_VERBS):
            return _unknown_verb(statement)
        return find_unbalanced(statement) if dialect in SERVERS else None
    for pattern, message, advice in (*_EVERYWHERE, *_BY_DIALECT.get(dialect, ())):
        if (index := statement.find(re.compile(pattern))) is not None:
            token = statement.tokens[index]
            cause = f"syntax error at {_near(statement, index)}: {message.format(token.key)}"
            return SqlMistake("syntax", token.start, cause, advice and advice.format(token.key))
    if dialect not in (*SERVERS, "bigquery"):
        return find_unquoted_date(statement.tokens) or find_unbalanced(statement)
    finders = [find_unbalanced, find_unended_case, find_misplaced_clause]
    if dialect in ("postgres", "redshift"):
        finders.append(_find_adjacent_strings)
    return find_unquoted_date(statement.tokens) or next(filter(None, (find(statement) for find in finders)), None)


def _near(statement: Statement, index: int) -> str:
    around = statement.tokens[max(index - 1, 0) : index + 4]
    text = statement.text[around[0].start - statement.start : around[-1].end - statement.start]
    return repr(" ".join(text.split())[:60])


def _unknown_verb(statement: Statement) -> SqlMistake:
    first = next((token for token in statement.tokens if token.key != "("), statement.tokens[0])
    if re.fullmatch(r"\S+\.\w*sql\w*", statement.text, re.IGNORECASE):
        message = f"the file name {statement.text!r} is sent as SQL"
        return SqlMistake("syntax", first.start, message, "Airflow reads the file only if the whole value ends in .sql")
    close = get_close_matches(first.key, VERBS, n=1)
    advice = f"did you mean {close[0]}?" if close else None
    return SqlMistake("syntax", first.start, f"syntax error: no statement starts with {first.text!r}", advice)


def _find_adjacent_strings(statement: Statement) -> SqlMistake | None:
    """Postgres joins two strings only across a line break."""
    if " ' ' " not in statement.outline:
        return None
    for first, second in pairwise(statement.tokens):
        between = statement.text[first.end - statement.start : second.start - statement.start]
        if first.kind == second.kind == "string" and "\n" not in between:
            message = f"syntax error at {second.text[:30]}: it follows another string"
            return SqlMistake(
                "syntax", second.start, message, "add a comma, or double a quote that is part of the text"
            )
    return None


def find_unquoted_date(tokens: Sequence[Token]) -> SqlMistake | None:
    """`day = {{ ds }}` is a subtraction, which MySQL carries out without a word."""
    for index, token in enumerate(tokens):
        if token.kind == "number" and len(token.text) == 4:
            parts = tokens[index : index + 5]
            text = "".join(part.text for part in parts)
            if _DATE.fullmatch(text) and parts[-1].end - token.start == len(text):
                return SqlMistake(
                    "type", token.start, "a date without quotes is read as a subtraction", "put it in quotes"
                )
    return None
