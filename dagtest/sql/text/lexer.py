"""Tokens with their offsets. Unlike sqlglot's tokenizer, this one keeps commands, placeholders and bad input."""

import re
from functools import cache
from typing import Literal, NamedTuple

Kind = Literal["word", "name", "quoted", "string", "number", "placeholder", "symbol", "unclosed"]
"""A `name` is a word after a dot, which is never a keyword."""


class Token(NamedTuple):
    kind: Kind
    key: str
    """What patterns match: a word in upper case, a symbol, or `_`, `0`, `'`, `?` or a name's quote for the rest."""
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class _Quoting(NamedTuple):
    strings: str
    names: str
    comments: tuple[str, ...]
    backslashes: bool
    special: str = r"(?!)"


_DOLLARS = r"(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)"
_TRIPLE = r"""[rRbB]{0,2}(?:'''(?:[^\\]|\\.)*?'''|\"\"\"(?:[^\\]|\\.)*?\"\"\")"""
_QUOTING = {
    "bigquery": _Quoting("'\"", "`", ("--", "#"), True, _TRIPLE),
    "mysql": _Quoting("'\"", "`", (r"--(?![\d(.])", "#"), True),
    "postgres": _Quoting("'", '"`', ("--",), False, rf"{_DOLLARS}|[eE]'(?:[^'\\]|\\.|'')*'"),
    "redshift": _Quoting("'", '"`', ("--",), True, _DOLLARS),
}
_KEYS = {"name": "_", "number": "0", "string": "'", "placeholder": "?"}
_COMMENT_MARKS = re.compile(r"/\*|\*/")


def tokenize(sql: str, dialect: str) -> list[Token]:
    """Comments are left out. A quote or comment that never ends gives a last token of the kind `unclosed`."""
    tokens: list[Token] = []
    next_token = _pattern(dialect).match
    start, nests = 0, dialect not in ("mysql", "bigquery")
    while found := next_token(sql, start):
        kind: Kind = found.lastgroup  # type: ignore[assignment]
        text, start = found[kind], found.end()
        offset = start - len(text)
        if text == "/*":
            # Engines differ on whether comments nest. A text in which they cannot is read as if they do not.
            end = nests and _nested_comment_end(sql, start)
            nests = bool(end)
            if (start := end or sql.find("*/", start) + 2) > 1:
                continue
        if kind == "unclosed":
            return [*tokens, Token(kind, text, sql[offset:], offset)]
        if kind == "word" and tokens and tokens[-1].key == ".":
            kind = "name"
        tokens.append(Token(kind, text[0] if kind == "quoted" else _KEYS.get(kind) or text.upper(), text, offset))
    return tokens


def _nested_comment_end(sql: str, start: int) -> int:
    """Zero if the comment never ends."""
    depth = 1
    for mark in _COMMENT_MARKS.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return 0


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    quoting = _QUOTING.get(dialect) or _quoting_in_sqlglot(dialect)
    escape, excluded = (r"\\.|", r"\\") if quoting.backslashes else ("", "")
    strings = "|".join(rf"{q}[^{q}{excluded}]*(?:(?:{escape}{q}{q})[^{q}{excluded}]*)*{q}" for q in quoting.strings)
    names = "|".join(r"\[[^\]]*\]" if q == "[" else rf"(?:{q}[^{q}]*{q})+" for q in quoting.names)
    comments = "|".join(quoting.comments)
    # The lookahead and its backreference stop the engine from backing into a comment at the end of the text.
    return re.compile(
        rf"(?=(?P<space>(?:\s+|(?:{comments})[^\n]*)*))(?P=space)(?:(?P<string>{quoting.special}|{strings})"
        rf"|(?P<quoted>{names})|(?P<number>(?:\d+\.?\d*|(?<![\w`\"])\.\d+)(?:[eE][-+]?\d+)?(?![\w$]))"
        r"|(?P<word>@{0,2}\w[\w$]*)|(?P<placeholder>%\(\w+\)s|%s\b|\$\d+)"
        r"|(?P<unclosed>/\*|['\"`]|\$\w*\$)|(?P<symbol>::|:=|=>|<=>|[<>!=]=|<>|\|\||\|>|->>?|\S))",
        re.DOTALL,
    )


def _quoting_in_sqlglot(dialect: str) -> _Quoting:
    from dagtest_sqlglot import Dialect

    tokenizer = Dialect.get_or_raise(dialect).tokenizer_class
    strings = "".join(quote for quote in tokenizer.QUOTES if isinstance(quote, str) and len(quote) == 1)
    names = "".join(quote[0] for quote in tokenizer.IDENTIFIERS)
    comments = tuple(re.escape(mark) for mark in tokenizer.COMMENTS if isinstance(mark, str))
    return _Quoting(strings, names, comments, "\\" in tokenizer.STRING_ESCAPES, _DOLLARS)


def quote(name: str, dialect: str) -> str:
    mark = "`" if dialect == "mysql" else '"'
    return mark + name.replace(mark, mark * 2) + mark


def unquote(token: Token) -> str:
    """A name without its quotes, or a plain string's content."""
    if token.kind not in ("quoted", "string"):
        return token.text
    if token.text.startswith("$"):
        tag_length = token.text.index("$", 1) + 1
        return token.text[tag_length:-tag_length]
    quote = token.text[-1]
    return token.text[1:-1].replace(quote * 2, quote)
