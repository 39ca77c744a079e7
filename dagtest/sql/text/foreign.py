"""Syntax, types and functions that belong to another engine. sqlglot reads most of them in any dialect."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dagtest.sql.fault import SqlMistake
from dagtest.sql.text.statements import Statement

ENGINES = {"mysql": "MySQL", "postgres": "Postgres", "redshift": "Redshift", "bigquery": "BigQuery"}
WITH_TABLES = frozenset({*ENGINES, "snowflake"})
"""The dialects whose tables and columns are followed."""


class _Form(NamedTuple):
    pattern: str
    """Matches a statement's outline."""
    name: str
    """`{}` stands for the token at which the pattern matches."""
    help: str


def _type(names: str, instead: str) -> _Form:
    table = r"^ (?:CREATE (?!EXTERNAL )(?:\w+ ){0,2}TABLE (?:(?!AS )\S+ )*?[(,]|ALTER TABLE (?:\S+ )*?ADD(?: COLUMN)?)"
    column = r"(?!LIKE |KEY |INDEX |UNIQUE |CONSTRAINT |FULLTEXT |SPATIAL |COLUMN |[(,] )\S+"
    return _Form(rf"{table} {column} ({names}) ", "the type {}", f"use {instead}")


def _function(names: str, instead: str) -> _Form:
    return _Form(rf"(?<! FUNCTION)(?<! TABLE)(?<! INTO)(?<! WITH) ({names}) \( ", "the function {}", f"use {instead}")


_ALTER_TABLE = r"^ ALTER TABLE \S+ (?:\. \S+ )*"
_TOP = _Form(r" SELECT (?:DISTINCT )?(TOP) 0 ", "SELECT TOP", "use LIMIT")
_DISTINCT_ON = _Form(r" DISTINCT ON \( ", "DISTINCT ON", "number the rows with ROW_NUMBER(), and keep the first")
_FILTER = _Form(r" \) (FILTER) \( WHERE ", "FILTER (WHERE ...)", "aggregate over CASE WHEN ... END")
_BIGQUERY_TYPES = _type("STRING|INT64|FLOAT64", "VARCHAR, BIGINT or DOUBLE PRECISION")
_RETURNING = r"^ (?:INSERT|UPDATE|DELETE) .* (RETURNING) (?!(?:ASC|DESC|END|ISNULL|NOTNULL) )[\w*\"]+(?: [,.] \S+)* $"
"""Redshift does not reserve the word, so it may also be a column or an alias."""
_ALIASED_DELETE = r"^ DELETE FROM \S+ (?:\. \S+ )*(?:AS )?(?!USING |WHERE )(\w+) (?:USING|WHERE) "
_NOT_IN_POSTGRES_FAMILY = (
    _Form(r" ` ", "backticks, as in {}", "quote names with double quotes"),
    _Form(r"(?<![(,]) (AUTO_?INCREMENT) (?=[,)=] |PRIMARY |NOT |UNIQUE )", "{}", "use an IDENTITY column"),
    _Form(r" ON DUPLICATE KEY ", "ON DUPLICATE KEY UPDATE", "use MERGE, or ON CONFLICT on Postgres"),
    _Form(r"^ INSERT (IGNORE|OVERWRITE|OR) ", "INSERT {}", "use MERGE, or ON CONFLICT on Postgres"),
    _Form(r"^ REPLACE (?!\( )", "REPLACE INTO", "use MERGE, or ON CONFLICT on Postgres"),
    _Form(r"^ CREATE OR REPLACE (?:TEMP\w* )?TABLE ", "CREATE OR REPLACE TABLE", "run DROP TABLE IF EXISTS first"),
    _Form(r"^ CREATE TABLE .* \) (ENGINE) = ", "the table option ENGINE", "remove it"),
    _Form(r"^ LOAD DATA ", "LOAD DATA", "use COPY"),
    _Form(r" LIMIT [0?] , ", "LIMIT with a comma", "write LIMIT count OFFSET start"),
    _Form(
        r" (?:\w*INT|INTEGER|INT \( 0 \)) (UNSIGNED) (?=[,)] |NOT |NULL |DEFAULT |PRIMARY )", "UNSIGNED", "remove it"
    ),
    _Form(rf"{_ALTER_TABLE}(MODIFY|CHANGE) ", "ALTER TABLE ... {}", "use ALTER COLUMN or RENAME COLUMN"),
    _Form(r" INTERVAL 0 (?:SECOND|MINUTE|HOUR|DAY|WEEK|MONTH|YEAR) ", "an unquoted INTERVAL", "write INTERVAL '1 day'"),
    _type("TINYINT|MEDIUMINT", "SMALLINT or INTEGER"),
    _type("(?:TINY|MEDIUM|LONG)TEXT", "TEXT"),
    _type("DOUBLE(?! PRECISION)", "DOUBLE PRECISION"),
    _BIGQUERY_TYPES,
    _function("IFNULL", "COALESCE"),
    _function("CURDATE", "CURRENT_DATE"),
    _function("STR_TO_DATE", "TO_DATE"),
    _function("DATE_FORMAT", "TO_CHAR"),
)
_NEW_TABLE = r"^ CREATE (?:\w+ ){0,2}TABLE "
_BEFORE_QUERY = r"(?:(?!SELECT )\S+ )*?"
_COLUMNS = rf"(?:{_NEW_TABLE}|{_ALTER_TABLE}){_BEFORE_QUERY}"
_SECOND_KEY = rf"{_NEW_TABLE}{_BEFORE_QUERY}(DISTKEY|SORTKEY) {_BEFORE_QUERY}(\1) "
_NEEDLESS_DISTKEY = rf"{_NEW_TABLE}(?={_BEFORE_QUERY}DISTKEY ){_BEFORE_QUERY}DISTSTYLE (EVEN|ALL) "
_ENCODINGS = "AUTO|AZ64|BYTEDICT|DELTA|DELTA32K|LZO|MOSTLY8|MOSTLY16|MOSTLY32|NONE|RAW|RUNLENGTH|TEXT255|TEXT32K|ZSTD"
_NOT_AZ64 = r"(?:N?(?:VAR)?CHAR|CHARACTER|VARYING|TEXT|BOOL|BOOLEAN|REAL|FLOAT[48]?|PRECISION)(?: \( \w+ \))?"
_REDSHIFT_STORAGE = (
    _Form(rf"{_COLUMNS}ENCODE (?!(?:{_ENCODINGS}) )([A-Z]\w+) ", "the encoding {}", "use ZSTD, or leave ENCODE out"),
    _Form(rf"{_COLUMNS}{_NOT_AZ64} (?:NOT NULL )?ENCODE (AZ64) ", "AZ64 for this type", "use ZSTD"),
    _Form(rf"{_COLUMNS}DISTSTYLE (?!AUTO |EVEN |KEY |ALL )([A-Z]+) ", "DISTSTYLE {}", "use AUTO, EVEN, KEY or ALL"),
    _Form(_SECOND_KEY, "a second {}", "keep one; SORTKEY (a, b) takes several"),
    _Form(_NEEDLESS_DISTKEY, "a DISTKEY with DISTSTYLE {}", "use DISTSTYLE KEY"),
    _Form(rf"{_NEW_TABLE}(?!.* (?:DISTKEY|LIKE) ).* (DISTSTYLE) KEY ", "DISTSTYLE KEY with no DISTKEY", "name one"),
)
_FORMS = {
    "mysql": (
        _Form(r" :: ", "the :: cast", "write CAST(value AS type)"),
        _Form(r"(?<!,)(?<! SELECT) (ILIKE) ['?] ", "ILIKE", "use LIKE, which ignores letter case by default"),
        _Form(r" ON CONFLICT (?:\(|DO|ON) ", "ON CONFLICT", "use ON DUPLICATE KEY UPDATE or INSERT IGNORE"),
        _Form(r" FULL OUTER JOIN ", "FULL OUTER JOIN", "take the UNION of a LEFT JOIN and a RIGHT JOIN"),
        _Form(r" NULLS (?:FIRST|LAST) ", "NULLS FIRST and NULLS LAST", "order by `column IS NULL` first"),
        _Form(r"^ (MERGE|VACUUM|COPY|UNLOAD) ", "{}", "check that the task uses the right connection"),
        _Form(r"^ DELIMITER ", "DELIMITER outside the mysql client", "send each statement alone, in a list"),
        _Form(r"^ CREATE .* (AUTOINCREMENT) (?=[,)] |PRIMARY |NOT )", "AUTOINCREMENT", "write AUTO_INCREMENT"),
        _Form(r" (INTERVAL) ' (?=[,)] |AND |OR |$)", "an INTERVAL without a unit", "write INTERVAL 1 DAY"),
        _TOP,
        _DISTINCT_ON,
        _FILTER,
        _type(r"VARCHAR(?! \()", "VARCHAR with a length, such as VARCHAR(255)"),
        _type("BIGSERIAL|SMALLSERIAL", "AUTO_INCREMENT"),
        _type("JSONB", "JSON"),
        _type("BYTEA", "BLOB"),
        _type("TIMESTAMPTZ", "TIMESTAMP"),
        _BIGQUERY_TYPES,
        _function("DATE_TRUNC", "DATE() or DATE_FORMAT()"),
        _function("STRING_AGG|LISTAGG", "GROUP_CONCAT"),
        _function("GETDATE", "NOW()"),
    ),
    "postgres": (
        *_NOT_IN_POSTGRES_FAMILY,
        _type("DATETIME", "TIMESTAMP"),
        _type("(?:LONG)?BLOB", "BYTEA"),
        _function("GROUP_CONCAT", "STRING_AGG"),
    ),
    "redshift": (
        *_NOT_IN_POSTGRES_FAMILY,
        _Form(r" ON CONFLICT (?:\(|DO|ON) ", "ON CONFLICT", "use MERGE, or DELETE and then INSERT"),
        _Form(_RETURNING, "RETURNING", "read the rows with a SELECT"),
        _Form(rf"{_ALTER_TABLE}ADD .* , (ADD) ", "several ADDs in one ALTER TABLE", "add one at a time"),
        _Form(
            rf"{_ALTER_TABLE}ALTER COLUMN \S+ (SET|DROP) (?:NOT NULL|DEFAULT) ",
            "ALTER COLUMN ... {}",
            "add a new column",
        ),
        _Form(_ALIASED_DELETE, "an alias for the table of a DELETE", "write the table's name in its place"),
        *_REDSHIFT_STORAGE,
        _Form(r"^ (SAVEPOINT) ", "savepoints", "commit in steps, or roll back all of it"),
        _Form(r"^ CREATE (?:UNIQUE )?(INDEX) ", "indexes", "give the table a SORTKEY"),
        _Form(r"^ CREATE (?:OR REPLACE )?(SEQUENCE|TRIGGER|EXTENSION|TYPE|TABLESPACE) ", "CREATE {}", "remove it"),
        _Form(r"^ CREATE (?:\w+ )?TABLE .* (CHECK) \( ", "CHECK constraints", "check the values in a task"),
        _Form(r"^ COPY .* (STDIN|STDOUT) ", "COPY with {}", "stage the data in S3"),
        _DISTINCT_ON,
        _FILTER,
        _type("SERIAL[248]?|BIGSERIAL|SMALLSERIAL", "an INTEGER or BIGINT column with IDENTITY(1, 1)"),
        _type("JSONB?", "SUPER"),
        _type("UUID", "CHAR(36)"),
        _type("BYTEA", "VARBYTE"),
        _type("MONEY", "DECIMAL"),
        _type("XML|INET|CIDR|MACADDR|TSVECTOR", "VARCHAR"),
        _type(r"\w+(?: \( 0 \))? \[ \]", "SUPER in place of an array"),
        _function("STRING_AGG|GROUP_CONCAT|ARRAY_AGG", "LISTAGG"),
    ),
}
_COMPILED = {dialect: [(re.compile(form.pattern), form) for form in forms] for dialect, forms in _FORMS.items()}
_COMMENT = re.compile(r"(?:--|#).*|/\*[\s\S]*?\*/")
_TIGHT_COMMENT = re.compile(r"--[A-Za-z]")
_REDSHIFT_ONLY = re.compile(
    r"^ UNLOAD | (?:DISTKEY|SORTKEY|DISTSTYLE|IAM_ROLE|SYSDATE|QUALIFY|CREDENTIALS ') "
    r"| (?:GETDATE|DATEADD|DATEDIFF|LISTAGG|NVL|CONVERT_TIMEZONE) \( |(?<! AS) IDENTITY \( | SELECT TOP 0 "
)


def find_foreign(statement: Statement, dialect: str) -> SqlMistake | None:
    """What the engine refuses although another one has it."""
    for pattern, form in _COMPILED.get(dialect, ()):
        if (index := statement.find(pattern)) is not None:
            token = statement.tokens[index]
            name = form.name.format(token.key if token.kind == "word" else token.text)
            return SqlMistake("foreign-syntax", token.start, f"{ENGINES[dialect]} does not support {name}", form.help)
    return None


def find_tight_comment(script: str, statements: Sequence[Statement]) -> SqlMistake | None:
    """To MySQL, `--text` is two minus signs."""
    if not _TIGHT_COMMENT.search(script):
        return None
    tokens = [token for statement in statements for token in statement.tokens]
    for start, end in zip([0, *(token.end for token in tokens)], [token.start for token in tokens], strict=False):
        for comment in _COMMENT.finditer(script, start, end):
            if _TIGHT_COMMENT.match(comment[0]):
                message = f"MySQL does not read {comment[0][:30]!r} as a comment"
                return SqlMistake("foreign-syntax", comment.start(), message, "put a space after --")
    return None


def find_redshift_word(statement: Statement) -> int | None:
    """The index of a token that only Redshift knows. A connection of the type postgres often leads there."""
    return statement.find(_REDSHIFT_ONLY)
