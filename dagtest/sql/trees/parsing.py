"""Parsing with sqlglot, and telling the user's mistakes from what sqlglot lacks."""

import logging
import re
from collections.abc import Iterator
from functools import cache, lru_cache

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError

from dagtest.sql.advice import is_slip
from dagtest.sql.fault import Fault, Unchecked
from dagtest.sql.text.lexer import Token
from dagtest.sql.text.statements import Statement
from dagtest.sql.text.typos import SERVERS, is_plain

_CORE_WORDS = """
    SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN INNER LEFT RIGHT OUTER ON AS AND OR NOT NULL INSERT INTO VALUES
    UPDATE SET DELETE CASE WHEN THEN ELSE END UNION DISTINCT BETWEEN LIKE CREATE TABLE EXISTS DESC
"""
_CORE = frozenset(_CORE_WORDS.split())
_COMMON = _CORE | {"INT", "INTEGER", "BIGINT", "VARCHAR", "TEXT", "DATE", "COUNT", "SUM", "MIN", "MAX", "AVG", "NAME"}
_PLAIN_SYMBOLS = frozenset({"(", ")", ",", ".", "=", "<", ">", "<=", ">=", "<>", "!=", "*"})
_OPERANDS = ("word", "quoted", "number")
_RARE = re.compile(r" ' ' | [A-Z] ' | \. \* | \" ")
"""Plain tokens in uses that sqlglot may not know: joined or prefixed strings, `t.*`, and quoted keywords."""
_WINDOW = 3
_REPAIRS_TRIED = 8


@lru_cache(maxsize=512)
def parse(text: str, dialect: str) -> exp.Expr | int:
    """The tree, which callers must not change; or the offset at which sqlglot gave up."""
    logger = logging.getLogger("sqlglot")
    logger.disabled, was_disabled = True, logger.disabled
    try:
        trees = Dialect.get_or_raise(dialect).parse(text)
    except ParseError as error:
        return _offset(text, error)
    # sqlglot raises all sorts of errors on input that it does not expect.
    except Exception:
        return -1
    finally:
        logger.disabled = was_disabled
    return trees[0] if len(trees) == 1 and trees[0] and not isinstance(trees[0], exp.Command) else -1


def _offset(text: str, error: ParseError) -> int:
    if not error.errors or not error.errors[0].get("line"):
        return -1
    line, column = error.errors[0]["line"], error.errors[0]["col"]
    return sum(len(before) + 1 for before in text.split("\n")[: line - 1]) + column - 1


def parse_statement(statement: Statement, dialect: str) -> exp.Expr | Fault | Unchecked:
    """Offsets in the tree count from the statement's start."""
    text = _readable(statement)
    tree = parse(text, dialect)
    if not isinstance(tree, int):
        return tree
    if is_plain(statement) and (fault := _mistake(statement, text, tree, dialect)):
        return fault
    opening = " ".join(token.text for token in statement.tokens[:2] if token.kind == "word").upper()
    what = statement.verb if statement.verb not in ("CREATE", "ALTER", "DROP") else opening
    return Unchecked(statement.start + max(tree, 0), f"the parser does not know this form of {what}; run it to test it")


def _readable(statement: Statement) -> str:
    """Respell, without moving anything, what sqlglot cannot read but means the same to these checks."""
    pieces, position = [], statement.start
    for token in statement.tokens if "%" in statement.text else ():
        if token.kind == "placeholder" or (token.key == "%" and _text_at(statement, token.end, token.end + 1) == "%"):
            stand_in = "0" if token.kind == "placeholder" else ""
            pieces += [_text_at(statement, position, token.start), stand_in.ljust(len(token.text))]
            position = token.end
    text = "".join(pieces) + _text_at(statement, position, statement.end)
    text = re.sub(r"(?i)(\bIN\s+)0 ?( |$)", r"\1(0)", text) if pieces else text
    return f"INSERT {text[7:]}" if statement.verb == "REPLACE" else text


def _text_at(statement: Statement, start: int, end: int) -> str:
    return statement.text[start - statement.start : end - statement.start]


def _mistake(statement: Statement, text: str, offset: int, dialect: str) -> Fault | None:
    """Be sure: either one small repair makes the statement parse, or it fails amid the plainest SQL."""
    tokens = statement.tokens
    stop = next((index for index, token in enumerate(tokens) if token.end > statement.start + offset), len(tokens) - 1)
    window = tokens[max(stop - _WINDOW, 0) : stop + _WINDOW]
    for token, keyword in _misspellings(tokens[: stop + 2] if offset >= 0 else tokens[:6], dialect):
        if _parses(text, token.start - statement.start, token.end - statement.start, keyword, dialect):
            return Fault("syntax", token.start, f"syntax error at {token.text!r}", f"did you mean {keyword}?")
    if offset < 0 or dialect not in SERVERS | {"bigquery"} or not all(_is_common(one, dialect) for one in window):
        return None
    for token in reversed(tokens[max(stop - 1, 1) : stop + 1]):
        position = token.start - statement.start
        if token.kind in _OPERANDS and token.key not in _CORE and _parses(text, position, position, ",", dialect):
            advice = "is a comma, an operator or a keyword missing before it?"
            return Fault("syntax", token.start, f"syntax error at {token.text!r}", advice)
    if all(_is_common(token, dialect) for token in tokens) and not _RARE.search(statement.outline):
        return Fault("syntax", tokens[stop].start, f"syntax error at or near {tokens[stop].text!r}")
    return None


def _parses(text: str, start: int, end: int, replacement: str, dialect: str) -> bool:
    return not isinstance(parse(text[:start] + replacement + text[end:], dialect), int)


def _misspellings(tokens: list[Token], dialect: str) -> Iterator[tuple[Token, str]]:
    for token in reversed(tokens[-_REPAIRS_TRIED:]):
        if token.kind == "word" and token.key not in _keywords(dialect):
            yield from ((token, keyword) for keyword in sorted(_CORE) if _resembles(token.key, keyword))


def _resembles(word: str, keyword: str) -> bool:
    return is_slip(word, keyword) or (len(keyword) > 3 and (word == keyword[:-1] or word[:-1] == keyword))


def _is_common(token: Token, dialect: str) -> bool:
    if token.kind == "word":
        return token.key in _COMMON or (
            token.key not in _keywords(dialect) and token.key[0].isalpha() and token.key[:4] != "SQL_"
        )
    return token.key in _PLAIN_SYMBOLS if token.kind == "symbol" else token.kind != "placeholder"


@cache
def _keywords(dialect: str) -> frozenset[str]:
    """Every word that may have a meaning of its own. Pygments has the servers' full lists."""
    from pygments.lexers import _mysql_builtins, _postgres_builtins

    own = " ".join(Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS).split()
    listed = _mysql_builtins.MYSQL_KEYWORDS if dialect == "mysql" else _postgres_builtins.KEYWORDS
    return frozenset(word.upper() for word in (*own, *listed))


def start_of(node: exp.Expr) -> int:
    """The offset of the first name or literal in a node."""
    return min((part.meta["start"] for part in node.walk() if part._meta and "start" in part.meta), default=0)
