"""Reading statements. sqlglot parses queries and expressions; the frames around them are read word by word.

A word that nobody reads makes the statement unsupported.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from dagtest_sqlglot import exp
from dagtest_sqlglot.tokenizer_core import Token, TokenType

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT, Flavour
from dagtest.fakes.databases.grammar import new_parser

T = TypeVar("T")

_STRINGS = {TokenType.STRING, TokenType.NATIONAL_STRING, TokenType.HEREDOC_STRING, TokenType.BYTE_STRING}
_QUOTED = {*_STRINGS, TokenType.IDENTIFIER}
_NESTING = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_MYSQL_RESERVED = {
    "change", "check", "column", "condition", "cume_dist", "database", "dense_rank", "desc", "empty", "first_value",
    "from", "function", "group", "groups", "index", "interval", "key", "keys", "lag", "last_value", "lead", "lines",
    "load", "lock", "long", "match", "ntile", "option", "order", "partition", "percent_rank", "precision", "range",
    "rank", "read", "references", "release", "return", "row", "row_number", "rows", "schema", "signal", "system", "to",
    "trigger", "usage", "values", "window", "year_month",
}  # fmt: skip
"""Those of MySQL 8's reserved words that people take for names."""
_MYSQL_VERSIONED = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|(?:--\s|\#)[^\n]*|/\*!(?:\d{5})?(.*?)\*/""", re.DOTALL
)


def refuse_reserved(name: str, flavour: Flavour) -> None:
    """Call it for a name that is neither quoted nor qualified."""
    if flavour is MYSQL and name.lower() in _MYSQL_RESERVED:
        raise Fault.SYNTAX(f"{name} is a reserved word; write `{name}`")


def without_versioned_comments(script: str) -> str:
    """MySQL runs what stands in `/*!40101 ... */`. Lines keep their numbers."""
    if "/*!" not in script:
        return script
    return _MYSQL_VERSIONED.sub(lambda match: match[0] if match[1] is None else f" {match[1]} ", script)


def identifier(node: exp.Expr, flavour: Flavour) -> str:
    """A name as the server stores it."""
    name = f"#{node.name}" if node.args.get("temporary") else node.name
    return _folded(name, bool(node.args.get("quoted")), flavour)


def _folded(name: str, quoted: bool, flavour: Flavour) -> str:
    return name if flavour is MYSQL or (quoted and flavour is not REDSHIFT) else name.lower()


class Reader:
    """A cursor over one statement. Its methods hide sqlglot's private parser."""

    def __init__(self, text: str, flavour: Flavour) -> None:
        self.flavour, self.text = flavour, text
        self._parser, self.tokens = new_parser(text, flavour)
        self.opening = ""
        """The phrase by which the statement was recognised."""
        self.seek(0)

    @property
    def position(self) -> int:
        return self._parser._index

    def seek(self, position: int) -> None:
        self._parser._advance(position - self.position)

    @property
    def done(self) -> bool:
        return self.position >= len(self.tokens)

    def word(self, ahead: int = 0) -> str:
        """The next bare word or mark, in capitals; empty for a quoted one and at the end."""
        at = self.position + ahead
        if at >= len(self.tokens) or self.tokens[at].token_type in _QUOTED:
            return ""
        return self.tokens[at].text.upper()

    def accept(self, *phrases: str) -> str:
        """Move past the first of these phrases that comes next, and return it."""
        for phrase in phrases:
            rest, count = phrase + " ", 0
            while rest and (word := self.word(count)) and rest.startswith(word + " "):
                rest, count = rest[len(word) + 1 :], count + 1
            if not rest:
                self.seek(self.position + count)
                return phrase
        return ""

    def sees(self, *phrases: str) -> bool:
        position = self.position
        found = self.accept(*phrases)
        self.seek(position)
        return bool(found)

    def expect(self, *phrases: str) -> str:
        return self._required(self.accept(*phrases) or None)

    def finish(self) -> None:
        if not self.done:
            raise self.unsupported()

    def unsupported(self) -> UnsupportedError:
        rest = "" if self.done else self.text[self.tokens[self.position].start : self.tokens[-1].end + 1]
        return UnsupportedError(f"the syntax at {' '.join(rest.split())[:50]!r}" if rest else "how this statement ends")

    def take(self) -> Token:
        token = self._required(None if self.done else self.tokens[self.position])
        self.seek(self.position + 1)
        return token

    def skip(self) -> None:
        """Move past one token, or one pair of parentheses."""
        depth = _NESTING.get(self.take().token_type, 0)
        while depth:
            depth += _NESTING.get(self.take().token_type, 0)

    def skip_to(self, *phrases: str) -> None:
        while not (self.done or self.sees(*phrases)):
            self.skip()

    def since(self, position: int) -> str:
        return self.text[self.tokens[position].start : self.tokens[self.position - 1].end + 1]

    def sees_string(self) -> bool:
        return not self.done and self.tokens[self.position].token_type in _STRINGS

    def string(self) -> str:
        self._required(self.sees_string() or None)
        return self.take().text

    def integer(self) -> int:
        sign = -1 if self.accept("-") else 1
        self._required(self.word().isdigit() or None)
        return sign * int(self.take().text)

    def name(self) -> str:
        prefix = "#" if self.flavour is REDSHIFT and self.accept("#") else ""
        quoted = not self.word()
        self._required(quoted or re.fullmatch(r"[\w$#]+", self.word()))
        return _folded(prefix + self.take().text, quoted, self.flavour)

    def dotted_name(self) -> list[str]:
        parts = [self.name()]
        while self.accept("."):
            parts.append(self.name())
        return parts

    def several(self, read: Callable[[], T]) -> list[T]:
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def enclosed(self, read: Callable[[], T]) -> list[T]:
        self.expect("(")
        items = self.several(read)
        self.expect(")")
        return items

    def sees_query(self) -> bool:
        ahead = 0
        while self.word(ahead) == "(":
            ahead += 1
        return self.word(ahead) in ("SELECT", "WITH", "VALUES")

    def expression(self) -> exp.Expr:
        return self._required(self._parser._parse_assignment())

    def operand(self) -> exp.Expr:
        """An expression that stops before NOT NULL, as a column's default must."""
        return self._required(self._parser._parse_bitwise())

    def projection(self) -> exp.Expr:
        return self._required(self._parser._parse_expression())

    def ordering(self) -> exp.Expr | None:
        return self._parser._parse_order()

    def query(self) -> exp.Expr:
        if not self.sees("("):
            return self._required(self._parser._parse_select())
        return self._parser._parse_query_modifiers(self._parser._parse_set_operations(self.expression()))

    def common_tables(self) -> exp.Expr | None:
        return self._parser._parse_with()

    def tables(self, joins: bool = True) -> exp.Expr:
        """A table reference, with any joins that follow it."""
        aliases = self._parser.TABLE_ALIAS_TOKENS - {TokenType.SET, TokenType.LIMIT, TokenType.RETURNING}
        return self._required(self._parser._parse_table(joins=joins, alias_tokens=aliases))

    def _required(self, found: T | None) -> T:
        if found is None:
            raise self.unsupported()
        return found
