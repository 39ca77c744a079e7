"""Telling the user's mistakes from valid SQL that sqlglot cannot read."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from dagtest_sqlglot import Dialect, exp

from dagtest.sql.fault import SqlMistake, Unchecked
from dagtest.sql.text.foreign import ENGINES
from dagtest.sql.text.lexer import Token
from dagtest.sql.text.statements import Statement
from dagtest.sql.text.typos import is_plain
from dagtest.sql.trees.columns import COMMON_TYPES
from dagtest.sql.trees.parsing import parse, start_of

_CORE_WORDS = """
    SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN INNER LEFT RIGHT OUTER ON AS AND OR NOT NULL INSERT INTO VALUES
    UPDATE SET DELETE CASE WHEN THEN ELSE END UNION DISTINCT BETWEEN LIKE CREATE TABLE EXISTS DESC
"""
_CORE = frozenset(_CORE_WORDS.split())
_OPERAND_WORDS = frozenset({*COMMON_TYPES, "COUNT", "SUM", "MIN", "MAX", "AVG", "NAME", "STATUS"})
_MISSPELLABLE = sorted({*_CORE, *COMMON_TYPES, "PRIMARY", "DEFAULT", "PARTITION", "REPLACE", "COLUMN", "USING"})
_PLAIN_SYMBOLS = frozenset({"(", ")", ",", ".", "=", "<", ">", "<=", ">=", "<>", "!=", "*"})
_RARE = re.compile(r" ' ' | [A-Z] ' | \. \* | GROUP BY (?:(?!ORDER ).)* DESC | \" ")
"""Plain tokens in uses that sqlglot may not know: joined strings, `t.*`, quoted keywords, and old MySQL forms."""
_OPEN_ENDED = re.compile(r" XML\w+ \( | \) PARTITION BY | \) PERSISTENT ")
"""Clauses in which words that are no keywords may stand side by side."""
_STORAGE_HINT = re.compile(r"\b(?:(?:SORTKEY|ENCODE)\s+AUTO\b|(?:DIST|SORT)KEY\b(?!\s*\())", re.IGNORECASE)
"""Redshift's hints in the forms that sqlglot lacks: AUTO for a table, and a key as an attribute of its column."""
_PLACEMENT = re.compile(
    r"\b(?:(?:USING\s+INDEX\s+)?TABLESPACE\s+\w+|NOT\s+VALID|NO\s+INHERIT|WITH\s+(?:NO\s+)?DATA\s*$)", re.IGNORECASE
)
"""What Postgres's DDL may say of storage and of constraints, in places where sqlglot does not expect it."""
_REDSHIFT_WORDS = ("DISTKEY", "SORTKEY", "DISTSTYLE", "ENCODE", "BACKUP", "APPROXIMATE", "PIVOT", "UNPIVOT", "PRIOR")
_MAX_DEPTH = 30
_LOOK_BACK = 12
_MAX_REPAIRS = 12


class _Repair(NamedTuple):
    token: Token
    replacement: str
    advice: str


def parse_statement(statement: Statement, dialect: str) -> exp.Expr | SqlMistake | Unchecked:
    """Offsets in the tree count from the statement's start."""
    text = _readable(statement, dialect)
    tree = parse(text, dialect)
    if not isinstance(tree, int):
        return _aliased_value(tree, statement, dialect) or tree
    if fault := _mistake(statement, text, tree, dialect):
        return fault
    opening = " ".join(token.key for token in statement.tokens[:2] if token.kind == "word")
    what = opening if statement.verb in ("CREATE", "ALTER", "DROP") else statement.verb
    return Unchecked(statement.start + max(tree, 0), f"the parser does not know this form of {what}; run it to test it")


def _readable(statement: Statement, dialect: str) -> str:
    """Respell, without moving anything, what sqlglot cannot read but means the same to these checks."""
    text = statement.without_comments() if "--" in statement.text else statement.text
    pieces, position = [], 0
    for token in statement.tokens if "%" in text else ():
        start = token.start - statement.start
        if token.kind == "placeholder" or text.startswith("%%", start):
            pieces += [text[position:start], ("?" if token.kind == "placeholder" else "").ljust(len(token.text))]
            position = start + len(token.text)
    text = "".join(pieces) + text[position:]
    if dialect in ("redshift", "postgres") and statement.verb == "CREATE":
        text = (_STORAGE_HINT if dialect == "redshift" else _PLACEMENT).sub(lambda word: " " * len(word[0]), text)
    return f"INSERT {text[7:]}" if statement.verb == "REPLACE" else text


def _aliased_value(tree: exp.Expr, statement: Statement, dialect: str) -> SqlMistake | None:
    """sqlglot reads the second of `VALUES (1 a)` as an alias."""
    if dialect in ("mysql", "postgres") and isinstance(tree, exp.Insert) and isinstance(tree.expression, exp.Values):
        for value in (value for row in tree.expression.expressions for value in row.expressions):
            if isinstance(value, exp.Alias):
                offset = statement.start + (start_of(value.args["alias"]) or start_of(value))
                return SqlMistake("syntax", offset, f"syntax error at {value.alias!r}", "is a comma missing before it?")
    return None


def _mistake(statement: Statement, text: str, offset: int, dialect: str) -> SqlMistake | None:
    """Be sure: either one small repair makes the statement parse, or it holds nothing but the plainest SQL."""
    tokens = statement.tokens
    # sqlglot reports running out of stack as a syntax error.
    if max(accumulate((token.key == "(") - (token.key == ")") for token in tokens)) > _MAX_DEPTH:
        return None
    stop = next((index for index, token in enumerate(tokens) if token.end > statement.start + offset), len(tokens) - 1)
    is_placed = offset >= 0 and is_plain(statement) and dialect in ENGINES and not _OPEN_ENDED.search(statement.outline)
    near = tokens[max(stop - _LOOK_BACK, 0) : stop + 2] if offset >= 0 else tokens[:_LOOK_BACK]
    repairs = [*_respellings(near, dialect), *(_punctuation(near[-5:], dialect) if is_placed else ())]
    for token, replacement, advice in islice(repairs, _MAX_REPAIRS):
        repaired = text[: token.start - statement.start] + replacement + text[token.end - statement.start :]
        if not isinstance(parse(repaired, dialect), int):
            return SqlMistake("syntax", token.start, f"syntax error at {token.text!r}", advice)
    # At a ) sqlglot has judged a function's arguments, which it knows for some engines only.
    is_sure = is_placed and tokens[stop].key not in (")", ".") and not _RARE.search(statement.outline)
    if is_sure and all(_is_common(token, dialect) for token in tokens):
        return SqlMistake("syntax", tokens[stop].start, f"syntax error at or near {tokens[stop].text!r}")
    return None


def _respellings(tokens: list[Token], dialect: str) -> Iterator[_Repair]:
    for token in reversed(tokens):
        if token.kind == "word" and len(token.key) > 2 and token.key.isalpha() and token.key not in _keywords(dialect):
            for keyword in _MISSPELLABLE:
                if len(keyword) > 2 and _one_edit_apart(token.key, keyword):
                    yield _Repair(token, keyword, f"did you mean {keyword}?")


def _one_edit_apart(word: str, other: str) -> bool:
    same = next((index for index, pair in enumerate(zip(word, other, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        return abs(len(word) - len(other)) == 1
    word, other = word[same:], other[same:]
    is_added, is_changed, is_dropped = word[1:] == other, word[1:] == other[1:], word == other[1:]
    is_swapped = word == other[1::-1] + other[2:]
    return is_added or is_changed or is_dropped or is_swapped


def _punctuation(tokens: list[Token], dialect: str) -> Iterator[_Repair]:
    for before, token in reversed(list(pairwise(tokens))):
        if before.text == token.text and token.kind in ("word", "number"):
            yield _Repair(token, "", "it is written twice")
        elif token.key == "," and before.key in _CORE - {"END", "NULL", "DESC"}:
            yield _Repair(token, "", "remove the comma")
        elif token.kind == "string" and before.kind != "number":
            continue
        elif _is_operand(token, dialect) and (before.key in (")", "NULL", "END") or _is_operand(before, dialect)):
            yield _Repair(token, f",{token.text}", "is a comma, an operator or a keyword missing before it?")


def _is_operand(token: Token, dialect: str) -> bool:
    return token.kind != "symbol" and token.key not in _CORE and _is_common(token, dialect)


def _is_common(token: Token, dialect: str) -> bool:
    if token.kind != "word":
        return token.key in _PLAIN_SYMBOLS if token.kind == "symbol" else token.kind != "placeholder"
    is_name = token.key not in _keywords(dialect) and token.key[0].isalpha() and not token.key.startswith("SQL_")
    return is_name or token.key in _CORE or token.key in _OPERAND_WORDS


@cache
def _keywords(dialect: str) -> frozenset[str]:
    """Every word that may have a meaning of its own. Pygments has the servers' full lists."""
    from pygments.lexers import _mysql_builtins, _postgres_builtins

    own = " ".join(Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS).split()
    listed = _mysql_builtins.MYSQL_KEYWORDS if dialect == "mysql" else _postgres_builtins.KEYWORDS
    return frozenset(word.upper() for word in (*own, *listed, *(_REDSHIFT_WORDS if dialect == "redshift" else ())))
