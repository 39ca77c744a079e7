"""Delimited text, as COPY, UNLOAD and LOAD DATA read and write it.

The csv module cannot tell a quoted empty field from a bare one, which is how these formats tell text from null.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dagtest.fakes.databases.errors import Fault, UnsupportedError

_MYSQL_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "0": "\0", "Z": "\x1a"}
_POSTGRES_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}
_ESCAPED = {character: "\\" + letter for letter, character in _POSTGRES_LETTERS.items()}


def mysql_escape(text: str) -> str:
    return re.sub(r"(?s)\\(.)", lambda escape: _MYSQL_LETTERS.get(escape[1], escape[1]), text)


def redshift_escape(text: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", text)


def postgres_escape(text: str) -> str:
    return re.sub(r"(?s)\\(?:(?P<octal>[0-7]{1,3})|x(?P<hex>[0-9a-fA-F]{1,2})|(?P<other>.))", _postgres_character, text)


def _postgres_character(escape: re.Match[str]) -> str:
    if escape["other"]:
        return _POSTGRES_LETTERS.get(escape["other"], escape["other"])
    character = chr(int(escape["octal"], 8) if escape["octal"] else int(escape["hex"], 16))
    if not character.isascii():
        raise UnsupportedError(f"the byte {escape[0]} in COPY")
    return character


class Cell(NamedTuple):
    text: str
    raw: str
    quoted: bool


@dataclass
class FileLayout:
    delimiter: str
    quote: str = ""
    backslashes: bool = False
    terminator: str = ""
    """Empty for any line ending."""
    null: str = "\\N"
    escapes: Callable[[str], str] = mysql_escape
    """Reads the backslashes in a field."""
    quotes_anywhere: bool = False
    """In Postgres a quoted part may start in the middle of a field."""

    def rows(self, text: str) -> Iterator[list[Cell]]:
        pattern, position = self._pattern(), 0
        cells: list[Cell] = []
        while position < len(text) or cells:
            match = pattern.match(text, position)
            if match is None:
                raise Fault.BAD_COPY("a quoted field never ends")
            cells.append(self._cell(match["raw"]))
            position = match.end()
            if match["more"] is None:
                yield cells
                cells = []

    def _cell(self, raw: str) -> Cell:
        quoted = bool(self.quote) and self.quote in raw
        text = self._unquoted(raw) if quoted else raw
        return Cell(self.escapes(text) if self.backslashes and "\\" in text else text, raw, quoted)

    def _unquoted(self, raw: str) -> str:
        def inside(part: re.Match[str]) -> str:
            return part[0][1:-1].replace(self.quote * 2, self.quote)

        if self.quotes_anywhere:
            return re.sub(self._quoted_part(), inside, raw)
        if whole := re.fullmatch(self._quoted_part(), raw, re.DOTALL):
            return inside(whole)
        if self.quote in raw.lstrip()[:1]:
            raise UnsupportedError(f"the stray quote in the field {raw[:40]!r}")
        return raw

    def _quoted_part(self) -> str:
        quote = re.escape(self.quote)
        letter = rf"\\.|[^\\{quote}]" if self.backslashes else f"[^{quote}]"
        return f"{quote}(?:{quote}{quote}|{letter})*{quote}"

    def _pattern(self) -> re.Pattern[str]:
        delimiter, end = re.escape(self.delimiter), re.escape(self.terminator) or r"\r?\n"
        letter = f"(?!{delimiter}|{end})."
        if self.backslashes:
            letter = rf"\\.|(?!\\.){letter}"
        if self.quotes_anywhere:
            # A doubled quote is read here as two parts that touch, which leaves one way to match.
            quote = re.escape(self.quote)
            field = f"(?:{quote}[^{quote}]*{quote}|(?!{quote}){letter})*"
        else:
            field = f"{self._quoted_part()}|(?:{letter})*" if self.quote else f"(?:{letter})*"
        return re.compile(rf"(?P<raw>{field})(?:(?P<more>{delimiter})|{end}|\Z)", re.DOTALL)

    def line(self, texts: Sequence[str | None], always_quoted: Container[int] = ()) -> str:
        fields = (
            self.null if text is None else self._field(text, at in always_quoted) for at, text in enumerate(texts)
        )
        return self.delimiter.join(fields) + "\n"

    def _field(self, text: str, always_quoted: bool) -> str:
        if self.backslashes:
            special = re.escape("".join([*_ESCAPED, "\\", self.delimiter]))
            return re.sub(f"[{special}]", lambda mark: _ESCAPED.get(mark[0], "\\" + mark[0]), text)
        needs_quotes = text == self.null or any(mark in text for mark in (self.delimiter, self.quote, "\n", "\r"))
        if self.quote and (always_quoted or needs_quotes):
            return self.quote + text.replace(self.quote, self.quote * 2) + self.quote
        return text


def decoded(data: bytes, encoding: str = "utf-8") -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise Fault.BAD_COPY(f"invalid byte sequence for encoding {encoding.upper()}: {error}") from None
