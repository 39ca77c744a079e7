"""SQL that holds values which only a real run has."""

from dagtest.model.sql import MADE_UP
from dagtest.sql.text.lexer import Token, tokenize

_BEFORE_ONE_VALUE = frozenset({"=", "<", ">", "<=", ">=", "<>", "!=", "LIKE", "BETWEEN", "LIMIT", "INTERVAL"})
_BEFORE_TABLE = frozenset({"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "VIEW", "EXISTS", "SCHEMA", "MERGE", "USING"})


def is_made_up(text: str) -> bool:
    return MADE_UP in text.lower()


def find_fragment(sql: str, dialect: str) -> int | None:
    """The offset of a made-up value that may stand for any SQL: a clause, a list of columns, a whole statement."""
    tokens = tokenize(sql, dialect)
    for index, token in enumerate(tokens):
        if token.kind in ("word", "unclosed") and is_made_up(token.text) and not _is_name_or_value(tokens, index):
            return token.start
    return None


def _is_name_or_value(tokens: list[Token], index: int) -> bool:
    before = [token.key for token in tokens[max(index - 2, 0) : index]]
    if tokens[index].kind == "unclosed" or not before:
        return False
    is_qualifier = any(token.key == "." for token in tokens[index + 1 : index + 2])
    return is_qualifier or before == ["IN", "("] or before[-1] in _BEFORE_ONE_VALUE | _BEFORE_TABLE
