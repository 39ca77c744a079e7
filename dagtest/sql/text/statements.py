"""Splitting a script into statements, and matching patterns against their tokens."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

from dagtest.sql.text.lexer import Token, tokenize, unquote

_DELIMITER = re.compile(r"^([ \t]*DELIMITER[ \t]+(\S+)[ \t]*)$", re.IGNORECASE | re.MULTILINE)
_ROUTINES = frozenset({"PROCEDURE", "FUNCTION", "TRIGGER", "EVENT", "RULE"})
_UNCOUNTED_ENDS = frozenset({"IF", "LOOP", "WHILE", "REPEAT", "FOR"})


class Statement:
    """One statement, without its semicolon. Offsets count from the start of the script."""

    def __init__(self, script: str, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.start, self.end = tokens[0].start, tokens[-1].end
        self.text = script[self.start : self.end]
        self.verb = next((token.key for token in tokens if token.key != "("), "(")

    @cached_property
    def outline(self) -> str:
        """The tokens' keys, with a space on both sides of each."""
        return f" {' '.join(token.key for token in self.tokens)} "

    def find(self, pattern: re.Pattern[str]) -> int | None:
        """The index of the token at which the pattern, or its first group, matches the outline."""
        found = pattern.search(self.outline)
        if not found:
            return None
        position = found.start(found.lastindex or 0)
        return min(self.outline.count(" ", 0, position + 1) - 1, len(self.tokens) - 1)

    def without_comments(self) -> str:
        """The text, with spaces in the place of its comments."""
        pieces = [self.tokens[0].text]
        for before, token in pairwise(self.tokens):
            pieces += [" " * (token.start - before.end), token.text]
        return "".join(pieces)

    def name_at(self, index: int) -> list[str]:
        """The parts of the dotted name that starts at a token."""
        parts = [unquote(token) for token in self.tokens[index : index + 1]]
        while index + 2 < len(self.tokens) and self.tokens[index + 1].key == ".":
            index += 2
            parts.append(unquote(self.tokens[index]))
        return parts


@lru_cache(maxsize=256)
def split(script: str, dialect: str) -> tuple[Statement, ...]:
    """Split as a server does: the body of a routine stays whole, and empty statements are left out."""
    return tuple(Statement(script, tokens) for tokens in _runs(tokenize(script, dialect)) if tokens)


def split_dump(script: str, dialect: str) -> Iterator[Statement]:
    """Split as the `mysql` and `psql` clients do, which have DELIMITER, backslash commands and data after COPY."""
    if dialect == "mysql":
        return iter(split(_without_delimiters(script), dialect))
    client_parts = re.compile(r"(?<=FROM stdin;\n)(?:(?!\\\.$).*\n)*\\\.$|^\\.*", re.MULTILINE)
    return iter(split(client_parts.sub(lambda part: re.sub(r".", " ", part[0]), script), dialect))


def _without_delimiters(script: str) -> str:
    """Use semicolons throughout, without moving anything."""
    first, *rest = _DELIMITER.split(script)
    pieces = [first]
    for command, delimiter, section in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        pieces += [" " * len(command), section.replace(delimiter, ";".ljust(len(delimiter)))]
    return "".join(pieces)


def _runs(tokens: list[Token]) -> Iterator[list[Token]]:
    start, depth, in_routine = 0, 0, False
    for index, token in enumerate(tokens):
        key = token.key
        if key == ";" and depth <= 0:
            yield tokens[start:index]
            start, depth, in_routine = index + 1, 0, False
        elif not in_routine:
            in_routine = key in _ROUTINES and tokens[start].key == "CREATE" and _names_kind(tokens[start:index])
        elif key in ("BEGIN", "(") or (key == "CASE" and tokens[index - 1].key != "END"):
            depth += 1
        elif key == ")" or (key == "END" and not _UNCOUNTED_ENDS & {one.key for one in tokens[index + 1 : index + 2]}):
            depth -= 1
    yield tokens[start:]


def _names_kind(before: list[Token]) -> bool:
    """Whether the next word says what is created, and is not a table or a column called `event`."""
    return len(before) < 12 and not any(token.key in ("TABLE", "VIEW", "INDEX", "SCHEMA") for token in before)
