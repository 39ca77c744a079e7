"""Reading VALUES that are all literals without sqlglot, which would take most of the time of a loop of inserts."""

import re

from dagtest.fakes.databases.statements.files.delimited import mysql_escape
from dagtest.fakes.databases.translate.atoms import number, string
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import StatementContext, Term, constant
from dagtest.fakes.databases.values import types as t
from dagtest.sql.text.lexer import Token, unquote

_CASTS = {"DATE": t.DATE, "TIMESTAMP": t.TIMESTAMP, "TIMESTAMPTZ": t.TIMESTAMPTZ, "TIME": t.TIME}
_WORDS = {"NULL": constant(None, t.NULL), "TRUE": constant(True, t.BOOL), "FALSE": constant(False, t.BOOL)}
_CELL = rf"(?:(?:- )?0|'(?: :: (?:{'|'.join(_CASTS)}))?|\?|{'|'.join(_WORDS)})"
_ROW = rf"\( {_CELL}(?: , {_CELL})* \)"
LITERAL_INSERT = re.compile(rf"^ (?:INSERT|REPLACE) (?:(?!VALUES )\S+ )+VALUES ({_ROW}(?: , {_ROW})*) $")
_PLAIN_STRING = {True: re.compile(r"'(?:[^'\\]|\\[^%_])*'", re.DOTALL), False: re.compile(r"'[^\\]*'")}
"""For MySQL, and for the others."""


def literal_rows(tokens: list[Token], context: StatementContext) -> list[list[Term]] | None:
    """None if one of them needs the parser after all."""
    rows: list[list[Term]] = []
    for before, token in zip([tokens[-1], *tokens], tokens, strict=False):
        if token.key == "(":
            rows.append([])
        elif token.key == "0":
            rows[-1].append(number("-" * (before.key == "-") + token.text, context))
        elif token.key == "'" and _PLAIN_STRING[context.mysql].fullmatch(token.text):
            rows[-1].append(string(mysql_escape(token.text[1:-1]) if context.mysql else unquote(token), context))
        elif token.key in _CASTS and not context.mysql:
            rows[-1][-1] = cast(rows[-1][-1], _CASTS[token.key], context)
        elif token.key in _WORDS:
            rows[-1].append(_WORDS[token.key])
        elif token.text[0] == "$" and token.key == "?" and 0 < int(token.text[1:]) <= len(context.parameters):
            rows[-1].append(context.parameters[int(token.text[1:]) - 1])
        elif token.kind != "symbol":
            return None
    return rows
