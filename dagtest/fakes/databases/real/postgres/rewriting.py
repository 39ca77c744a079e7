"""The changes that SQL undergoes on its way to the server: the run's clock, the database's name, and one privilege."""

import re
from collections.abc import Iterator

from dagtest.sql.text.lexer import Token, tokenize, unquote

_CLOCK_WORDS = ("CURRENT_DATE", "CURRENT_TIMESTAMP", "CURRENT_TIME", "LOCALTIMESTAMP", "LOCALTIME")
"""These are syntax, so they cannot be redefined. setup.sql has a function of each name."""
_CLOCK_STRINGS = {
    "'now'": "now()",
    "'today'": '"current_date"()',
    "'yesterday'": '("current_date"() - 1)',
    "'tomorrow'": '("current_date"() + 1)',
}
_MOMENT_TYPES = ("DATE", "TIMESTAMP", "TIMESTAMPTZ")
_ALL_TRIGGERS = re.compile(r'(?i)ALTER\s+TABLE\s+(?:ONLY\s+)?([\w."]+)\s+(EN|DIS)ABLE\s+TRIGGER\s+ALL(?=\s*(?:;|$))')
_TELLTALES = [word.lower() for word in (*_CLOCK_WORDS, *_CLOCK_STRINGS, "TRIGGER")]
_BEFORE_CODE = ("AS", "DO", "PLPGSQL", "EXECUTE")
_NOTHING = Token("symbol", "", "", 0)


def rewritten(sql: str, database: str = "") -> str:
    lower, prefix = sql.lower().replace('"', ""), f"{database.lower()}."
    if not (any(word in lower for word in _TELLTALES) or (database and prefix in lower)):
        return sql
    pieces, position = [], 0
    for start, end, text in _changes(sql, database):
        if start >= position:
            pieces += [sql[position:start], text]
            position = end
    return "".join(pieces) + sql[position:]


def _changes(sql: str, database: str) -> Iterator[tuple[int, int, str]]:
    tokens = tokenize(sql, "postgres")
    padded = [_NOTHING, *tokens, _NOTHING, _NOTHING, _NOTHING]
    for at, token in enumerate(tokens):
        before, _, after, second, third = padded[at : at + 5]
        if token.key in _CLOCK_WORDS and before.key != "AS":
            yield token.start, token.end, f'"{token.key.lower()}"' + ("" if after.key == "(" else "()")
        elif moment := _CLOCK_STRINGS.get(token.text.lower()):
            if before.key in _MOMENT_TYPES:
                yield before.start, token.end, f"{moment}::{before.text}"
            elif after.key in ("::", "AS") and second.key in _MOMENT_TYPES:
                yield token.start, token.end, moment
        elif token.key == "ALTER" and (found := _ALL_TRIGGERS.match(sql, token.start)):
            yield *found.span(), f"CALL dagtest_all_triggers('{found[1]}', {found[2].upper() == 'EN'})"
        elif token.kind == "string":
            if token.text[0] in "$'" and before.key in _BEFORE_CODE:
                yield token.start, token.end, _rewritten_code(token, database)
        elif after.key == third.key == "." != before.key and unquote(token).lower() == database.lower():
            yield token.start, after.end, " " * (after.end - token.start)


def _rewritten_code(token: Token, database: str) -> str:
    """The body of a routine."""
    code = rewritten(unquote(token), database)
    if token.text[0] == "'":
        return "'{}'".format(code.replace("'", "''"))
    tag = token.text[: token.text.index("$", 1) + 1]
    return tag + code + tag
