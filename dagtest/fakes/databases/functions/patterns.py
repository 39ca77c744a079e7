"""Regular expressions. Python's serve where they mean the same as the servers' own."""

import itertools
import re
from functools import lru_cache

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.functions.text import substring
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t

_CLASSES = {
    "alpha": "a-zA-ZÀ-ÖØ-öø-ɏ", "digit": "0-9", "alnum": "a-zA-Z0-9À-ÖØ-öø-ɏ", "space": r"\s", "upper": "A-Z",
    "lower": "a-z", "xdigit": "0-9a-fA-F", "blank": r" \t", "punct": r"!-/:-@\[-`{-~",
}  # fmt: skip
_SIMILAR = {"%": ".*", "_": ".", ".": r"\.", "^": r"\^", "$": r"\$"}


@lru_cache(maxsize=256)
def _compiled(pattern: str, flags: str = "", mysql: bool = False) -> re.Pattern[str]:
    if set(flags) - set("gic"):
        raise UnsupportedError(f"the regular expression flags {flags!r}")
    text = re.sub(r"\[:(\w+):\]", lambda name: _CLASSES.get(name[1], "("), pattern)
    if not mysql:
        text = re.sub(r"\\(.)", lambda escape: {"y": r"\b", "b": r"\x08"}.get(escape[1], escape[0]), text)
        text = re.sub(r"(?<!\\)\$(?=$|[|)])", r"\\Z", text)
    return re.compile(text, (0 if mysql else re.DOTALL) | (re.IGNORECASE if "i" in flags else 0))


def _mysql_flags(call: Call) -> str:
    return "" if any(term.type.binary or term.kind == "bytes" for term in call.terms) else "i"


@rule("~")
@rule("~*", POSTGRES_FAMILY)
@rule("regexp_like", [MYSQL, POSTGRES])
def matches(call: Call) -> Term:
    mysql = call.context.mysql
    flags = _mysql_flags(call) if mysql else "i" * (call.name == "~*")
    return call.context.call(_matches, bound(call, "text text text?"), t.BOOL, flags, mysql)


def _matches(default: str, mysql: bool, text: str, pattern: str, flags: str | None = None) -> bool:
    return _compiled(pattern, default if flags is None else flags, mysql).search(text) is not None


@scalar("similar_to", "text text", t.BOOL, POSTGRES_FAMILY)
def similar_to(text: str, pattern: str) -> bool:
    regular = re.sub(r"\\.|\[[^\]]*\]|.", lambda part: _SIMILAR.get(part[0], part[0]), pattern)
    return _compiled(regular).fullmatch(text) is not None


def _replace(compiled: re.Pattern[str], text: str, replacement: str, reference: str, count: int) -> str:
    def expand(match: re.Match[str]) -> str:
        return re.sub(reference, lambda group: match[int(group[1].replace("&", "0"))] or "", replacement)

    return compiled.sub(expand, text, count)


@scalar("regexp_replace", "text text text text?", t.TEXT, [POSTGRES])
def replace_first(text: str, pattern: str, replacement: str, flags: str = "") -> str:
    return _replace(_compiled(pattern, flags), text, replacement, r"\\([1-9&])", "g" not in flags)


@scalar("regexp_replace", "text text text? int? text?", t.TEXT, [REDSHIFT])
def replace_all(text: str, pattern: str, replacement: str = "", start: int = 1, flags: str = "") -> str:
    return text[: start - 1] + _replace(_compiled(pattern, flags), text[start - 1 :], replacement, r"[\\$](\d)", 0)


@rule("regexp_replace", [MYSQL])
def replace_in_any_case(call: Call) -> Term:
    return call.context.call(_mysql_replace, bound(call, "text text text"), t.TEXT, _mysql_flags(call))


def _mysql_replace(flags: str, text: str, pattern: str, replacement: str) -> str:
    return _replace(_compiled(pattern, flags, True), text, replacement, r"\$(\d)", 0)


@rule("regexp_substr", [MYSQL, POSTGRES])
def nth_match(call: Call) -> Term:
    mysql = call.context.mysql
    flags = _mysql_flags(call) if mysql else ""
    return call.context.call(_nth_text, bound(call, "text text int? int?"), t.TEXT, flags, mysql)


def _nth(compiled: re.Pattern[str], text: str, start: int, number: int) -> re.Match[str] | None:
    return next(itertools.islice(compiled.finditer(text, start - 1), number - 1, None), None)


def _nth_text(flags: str, mysql: bool, text: str, pattern: str, start: int = 1, number: int = 1) -> str | None:
    match = _nth(_compiled(pattern, flags, mysql), text, start, number)
    return match[0] if match else None


@scalar("regexp_substr", "text text int? int? text?", t.TEXT, [REDSHIFT])
def nth_match_or_empty(text: str, pattern: str, start: int = 1, number: int = 1, flags: str = "") -> str:
    match = _nth(_compiled(pattern, flags.replace("e", "")), text, start, number)
    return match[int("e" in flags and bool(match.groups()))] or "" if match else ""


@scalar("regexp_instr", "text text int? int?", t.INT, POSTGRES_FAMILY)
def regexp_instr(text: str, pattern: str, start: int = 1, number: int = 1) -> int:
    match = _nth(_compiled(pattern), text, start, number)
    return match.start() + 1 if match else 0


@scalar("regexp_count", "text text", t.INT, POSTGRES_FAMILY)
def regexp_count(text: str, pattern: str) -> int:
    return len(_compiled(pattern).findall(text))


@scalar("regexp_match", "text text text?", t.array(t.TEXT), [POSTGRES])
def regexp_match(text: str, pattern: str, flags: str = "") -> list[str] | None:
    match = _compiled(pattern, flags).search(text)
    return None if match is None else list(match.groups() or [match[0]])


@scalar("regexp_split_to_array", "text text", t.array(t.TEXT), [POSTGRES])
def regexp_split_to_array(text: str, pattern: str) -> list[str]:
    compiled = _compiled(pattern)
    if compiled.groups or compiled.fullmatch(""):
        raise UnsupportedError(f"splitting at {pattern!r}")
    return compiled.split(text)


@rule("substring", [POSTGRES])
def substring_by_place_or_pattern(call: Call) -> Term:
    if [term.kind in ("text", "unknown") for term in call.terms[1:]] == [True]:
        return call.context.call(_first_group, bound(call, "text text"), t.TEXT)
    return call.context.call(substring, bound(call, "text int int?"), t.TEXT)


def _first_group(text: str, pattern: str) -> str | None:
    groups = regexp_match(text, pattern)
    return groups[0] if groups else None
