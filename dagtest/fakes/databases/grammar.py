"""sqlglot's parser, changed to keep SQL as it was written.

sqlglot is made to translate, so it renames functions, rewrites their arguments and forgets how things were spelt.
Here a call stays an `exp.Anonymous`, and `meta` holds the "text" of a select item or a type, and whether a join is a
"comma".
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from dagtest_sqlglot import Dialect, exp
from dagtest_sqlglot.tokenizer_core import Token, TokenType

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import MYSQL, Flavour

_OWN_SYNTAX = {"CAST", "CHAR", "CONVERT", "EXTRACT", "GROUP_CONCAT", "JSON_TABLE", "POSITION", "SUBSTRING", "TRIM"}
_ARROWS = {TokenType.ARROW: "->", TokenType.DARROW: "->>", TokenType.HASH_ARROW: "#>", TokenType.DHASH_ARROW: "#>>"}
_UNIT = "(MICROSECOND|SECOND|MINUTE|HOUR|DAY|WEEK|MONTH|QUARTER|YEAR)"
_INTERVAL_UNIT = re.compile(f"{_UNIT}(_{_UNIT})?", re.IGNORECASE)
_PLURAL_UNIT = re.compile(f"{_UNIT}S", re.IGNORECASE)
_MYSQL_LITERALS = {exp.DType.DATE: "date", exp.DType.TIME: "time", exp.DType.TIMESTAMPTZ: "timestamp"}

_MYSQL_NO_SPACE_AFTER = {
    "ADDDATE", "BIT_AND", "BIT_OR", "BIT_XOR", "CAST", "COUNT", "CURDATE", "CURTIME", "DATE_ADD", "DATE_SUB", "EXTRACT",
    "GROUP_CONCAT", "MAX", "MID", "MIN", "NOW", "POSITION", "STD", "STDDEV", "STDDEV_POP", "STDDEV_SAMP", "SUBDATE",
    "SUBSTR", "SUBSTRING", "SUM", "SYSDATE", "TRIM", "VARIANCE", "VAR_POP", "VAR_SAMP",
}  # fmt: skip
"""MySQL takes these for names, and not for its own functions, unless the parenthesis follows at once."""


def new_parser(text: str, flavour: Flavour) -> tuple[Any, list[Token]]:
    """A parser that holds the tokens of one statement, and those tokens."""
    dialect, tokenizer_class, parser_class = _grammar(flavour)
    tokens, parser = tokenizer_class(dialect).tokenize(text), parser_class(dialect=dialect)
    parser.sql, parser._tokens, parser._tokens_size = text, tokens, len(tokens)
    return parser, tokens


@cache
def _grammar(flavour: Flavour) -> tuple[Dialect, Any, Any]:
    dialect = Dialect.get_or_raise(flavour.value)
    tokenizer: Any = dialect.tokenizer_class

    class WholeTokenizer(tokenizer):
        COMMANDS: set[TokenType] = set()

    parser = _verbatim(dialect.parser_class)
    return dialect, WholeTokenizer, _for_mysql(parser) if flavour is MYSQL else parser


def _arrow(name: str) -> Callable[..., exp.Expr]:
    return lambda parser, left, right: exp.Anonymous(this=name, expressions=[left, right])


def _typed_literal(name: str) -> Callable[..., exp.Expr]:
    return lambda parser, text, type_: exp.Anonymous(this=f"{name}_literal", expressions=[text])


def _verbatim(base: Any) -> Any:
    arrows = {token: _arrow(name) for token, name in _ARROWS.items()}

    class VerbatimParser(base):
        FUNCTIONS: dict[str, Any] = {}
        FUNCTION_PARSERS = {name: rule for name, rule in base.FUNCTION_PARSERS.items() if name in _OWN_SYNTAX}
        LAMBDAS = {TokenType.FARROW: base.LAMBDAS[TokenType.FARROW]}
        TYPE_LITERAL_PARSERS: dict[Any, Any] = {}
        ZONE_AWARE_TIMESTAMP_CONSTRUCTOR = False
        COLUMN_OPERATORS = {token: arrows.get(token, rule) for token, rule in base.COLUMN_OPERATORS.items()}
        JSON_OPERATORS = {token: arrows.get(token, rule) for token, rule in base.JSON_OPERATORS.items()}

        def _spelt(self, parse: Callable[[], exp.Expr | None]) -> exp.Expr | None:
            first = self._curr
            node = parse()
            if node is not None:
                node.meta["text"] = self.sql[first.start : self._prev.end + 1]
            return node

        def _parse_expression(self) -> exp.Expr | None:
            return self._spelt(super()._parse_expression)

        def _parse_types(self, *arguments: Any, **options: Any) -> exp.Expr | None:
            parse = super()._parse_types
            return self._spelt(lambda: parse(*arguments, **options))

        def _parse_join(self, *arguments: Any, **options: Any) -> exp.Expr | None:
            comma = self._match(TokenType.COMMA, advance=False)
            join: exp.Expr | None = super()._parse_join(*arguments, **options)
            if join is not None:
                join.meta["comma"] = bool(comma)
            return join

        def _parse_interval(self, require_interval: bool = True, **options: Any) -> exp.Interval | None:
            index = self._index
            if not self._match(TokenType.INTERVAL):
                return None
            amount = self._parse_interval_amount()
            if amount is None:
                self._retreat(index)
                return None
            if not (self._curr and _INTERVAL_UNIT.fullmatch(self._curr.text)):
                return exp.Interval(this=amount)
            self._advance()
            return exp.Interval(this=amount, unit=exp.var(self._prev.text.lower()))

        def _parse_interval_amount(self) -> exp.Expr | None:
            return self._parse_string()

    return VerbatimParser


def _for_mysql(base: Any) -> Any:
    class MySqlParser(base):
        # In MySQL, = binds as tightly as <.
        EQUALITY: dict[TokenType, Any] = {}
        COMPARISON = base.COMPARISON | base.EQUALITY
        FUNC_TOKENS = {*base.FUNC_TOKENS, TokenType.VALUES}
        TYPE_LITERAL_PARSERS = {type_: _typed_literal(name) for type_, name in _MYSQL_LITERALS.items()}

        def _parse_interval_amount(self) -> exp.Expr | None:
            amount: exp.Expr | None = self._parse_bitwise()
            if amount and self._curr and _PLURAL_UNIT.fullmatch(self._curr.text):
                raise Fault.SYNTAX(f"the unit of an INTERVAL is singular, not {self._curr.text}")
            return amount

        def _parse_primary(self) -> exp.Expr | None:
            name, following = self._curr, self._next
            is_call = name and following and following.token_type == TokenType.L_PAREN
            if is_call and name.text.upper() in _MYSQL_NO_SPACE_AFTER and following.start > name.end + 1:
                raise Fault.SYNTAX(f"write {name.text}( with no space before the parenthesis")
            primary: exp.Expr | None = super()._parse_primary()
            return primary

    return MySqlParser
