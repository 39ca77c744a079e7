"""Reading statements. sqlglot parses queries and expressions; the frames around them are read word by word.

sqlglot is made to translate, so it renames functions, rewrites their arguments and skips what it does not know.
Here calls stay as they were written, and a word that nobody reads makes the statement unsupported.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from sqlglot import Dialect, exp
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT, Flavour

T = TypeVar("T")

_OWN_SYNTAX = {"CAST", "CONVERT", "EXTRACT", "GROUP_CONCAT", "POSITION", "SUBSTRING", "TRIM"}
_ARROWS = {TokenType.ARROW: "->", TokenType.DARROW: "->>", TokenType.HASH_ARROW: "#>", TokenType.DHASH_ARROW: "#>>"}
_STRINGS = {TokenType.STRING, TokenType.NATIONAL_STRING, TokenType.HEREDOC_STRING, TokenType.BYTE_STRING}
_QUOTED = {*_STRINGS, TokenType.IDENTIFIER}
_INTERVAL_UNIT = re.compile(r"(MICROSECOND|SECOND|MINUTE|HOUR|DAY|WEEK|MONTH|QUARTER|YEAR)(_\w+)?")
_MYSQL_VERSIONED = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|(?:--\s|\#)[^\n]*|/\*!(?:\d{5})?(.*?)\*/""", re.DOTALL
)


def _arrow(name: str) -> Callable[..., exp.Expr]:
    return lambda parser, left, right: exp.Anonymous(this=name, expressions=[left, right])


@cache
def _grammar(flavour: Flavour) -> tuple[Dialect, type[Tokenizer], type[Parser]]:
    dialect = Dialect.get_or_raise(flavour.value)
    tokenizer: Any = dialect.tokenizer_class
    parser: Any = dialect.parser_class
    arrows = {token: _arrow(name) for token, name in _ARROWS.items()}

    class WholeTokenizer(tokenizer):
        COMMANDS: set[TokenType] = set()

    class VerbatimParser(parser):
        FUNCTIONS: dict[str, Any] = {}
        FUNCTION_PARSERS = {name: rule for name, rule in parser.FUNCTION_PARSERS.items() if name in _OWN_SYNTAX}
        LAMBDAS = {TokenType.FARROW: parser.LAMBDAS[TokenType.FARROW]}
        FUNC_TOKENS = {*parser.FUNC_TOKENS, TokenType.VALUES}
        TYPE_LITERAL_PARSERS: dict[Any, Any] = {}
        ZONE_AWARE_TIMESTAMP_CONSTRUCTOR = False
        COLUMN_OPERATORS = {token: arrows.get(token, rule) for token, rule in parser.COLUMN_OPERATORS.items()}
        JSON_OPERATORS = {token: arrows.get(token, rule) for token, rule in parser.JSON_OPERATORS.items()}

        def _spelt(self, parse: Callable[[], Any]) -> Any:
            first = self._curr
            node = parse()
            if node is not None:
                node.meta["text"] = self.sql[first.start : self._prev.end + 1]
            return node

        def _parse_expression(self) -> Any:
            return self._spelt(super()._parse_expression)

        def _parse_types(self, *arguments: Any, **options: Any) -> Any:
            parse = super()._parse_types
            return self._spelt(lambda: parse(*arguments, **options))

        def _parse_interval(self, require_interval: bool = True, **options: Any) -> exp.Interval | None:
            index = self._index
            if not self._match(TokenType.INTERVAL):
                return None
            amount = self._parse_bitwise() if flavour is MYSQL else self._parse_string()
            if amount is None:
                self._retreat(index)
                return None
            unit = None
            if self._curr and _INTERVAL_UNIT.fullmatch(self._curr.text.upper()):
                unit = exp.var(self._curr.text.lower())
                self._advance()
            return exp.Interval(this=amount, unit=unit)

    return dialect, WholeTokenizer, VerbatimParser


def without_versioned_comments(script: str) -> str:
    """MySQL runs what stands in `/*!40101 ... */`. Lines keep their numbers."""
    if "/*!" not in script:
        return script
    return _MYSQL_VERSIONED.sub(lambda match: match[0] if match[1] is None else f" {match[1]} ", script)


def identifier(node: exp.Expr, flavour: Flavour) -> str:
    """A name as the server stores it."""
    return _folded("#" * bool(node.args.get("temporary")) + node.name, bool(node.args.get("quoted")), flavour)


def _folded(name: str, quoted: bool, flavour: Flavour) -> str:
    return name if flavour is MYSQL or (quoted and flavour is not REDSHIFT) else name.lower()


class Reader:
    """A cursor over one statement. Its methods are the only callers of sqlglot's private parser."""

    def __init__(self, text: str, flavour: Flavour) -> None:
        dialect, tokenizer, parser = _grammar(flavour)
        self.flavour, self.text, self.tokens = flavour, text, tokenizer(dialect).tokenize(text)
        self._parser: Any = parser(dialect=dialect)
        self._parser.sql, self._parser._tokens, self._parser._tokens_size = text, self.tokens, len(self.tokens)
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
        return (
            self.tokens[at].text.upper() if at < len(self.tokens) and self.tokens[at].token_type not in _QUOTED else ""
        )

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
        depth = 0
        while depth := depth + {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(self.take().token_type, 0):
            pass

    def skip_rest(self) -> None:
        self.seek(len(self.tokens))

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
