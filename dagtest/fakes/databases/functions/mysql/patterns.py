"""Regular expressions in MySQL. They ignore letter case unless the collation does not."""

import re
from typing import Any

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.patterns import compiled, nth_match, replace_matches
from dagtest.fakes.databases.functions.registry import scalar
from dagtest.fakes.databases.values import types as t


def _compiled(type_: t.SqlType, pattern: str, flags: str = "") -> re.Pattern[str]:
    return compiled(pattern, ("c" if type_.binary else "i") + flags, mysql=True)


def _find(
    type_: t.SqlType, text: str, pattern: str, start: int = 1, number: int = 1, flags: str = ""
) -> re.Match[str] | None:
    if not pattern:
        raise Fault.BAD_ARGUMENT("Illegal argument to a regular expression")
    if not 0 < start <= max(len(text), 1):
        raise UnsupportedError("searching from outside the text")
    return nth_match(_compiled(type_, pattern, flags), text, start, max(number, 1))


@scalar("~ regexp_like", "text text text?", t.BOOL, [MYSQL], takes_collation=True)
def regexp_like(type_: t.SqlType, text: str, pattern: str, flags: str = "") -> bool:
    return _find(type_, text, pattern, flags=flags) is not None


@scalar("regexp_substr", "text text int? int? text?", t.TEXT, [MYSQL], takes_collation=True)
def regexp_substr(*arguments: Any) -> str | None:
    match = _find(*arguments)
    return match[0] if match else None


@scalar("regexp_instr", "text text int? int? other*", t.BIGINT, [MYSQL], takes_collation=True)
def regexp_instr(*arguments: Any) -> int:
    match = _find(*arguments)
    return match.start() + 1 if match else 0


@scalar("regexp_replace", "text text text other*", t.TEXT, [MYSQL], takes_collation=True)
def regexp_replace(type_: t.SqlType, text: str, pattern: str, replacement: str) -> str:
    """`$1` is a group, and a backslash only takes the meaning from the next character."""
    return replace_matches(_compiled(type_, pattern), text, replacement, r"\$(\d)|\\(.)")
