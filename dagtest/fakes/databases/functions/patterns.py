"""Regular expressions. Python's serve where they mean the same as the servers' own."""

import itertools
import re
from functools import lru_cache

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import scalar
from dagtest.fakes.databases.functions.text import substring
from dagtest.fakes.databases.values import types as t

_LETTERS = r"a-zA-ZÀ-ÖØ-öø-\u02af\u0370-\u1fff\u3041-\ud7a3"
_CLASSES = {
    "alpha": _LETTERS, "digit": "0-9", "alnum": f"0-9{_LETTERS}", "space": r"\s", "upper": "A-ZÀ-ÖØ-Þ", "word": r"\w",
    "lower": "a-zß-öø-ÿ", "xdigit": "0-9a-fA-F", "blank": r" \t", "punct": r"!-/:-@\[-`{-~", "ascii": r"\x00-\x7f",
    "cntrl": r"\x00-\x1f\x7f",
}  # fmt: skip
_POSTGRES_ESCAPES = {"y": r"\b", "b": r"\x08"}
_MYSQL_ESCAPES = {"Z": r"(?=\n?\Z)", "z": r"\Z"}
_SET_IN_SET = re.compile(r"(?<!\\)\[(?:\\.|[^\]\\])*?(\[|&&|--|\|\||~~)")
_CHOICE_OF_WORDS = re.compile(r"(?:^|(?<=\()(?<!\\\()|(?<=\(\?:))[\w ]+(?:\|[\w ]+)+(?=\)|$)")
"""Of such alternatives POSIX takes the longest that matches, and Python the first."""
_SIMILAR = {"%": ".*", "_": ".", ".": r"\.", "^": r"\^", "$": r"\$"}


@lru_cache(maxsize=256)
def compiled(pattern: str, flags: str = "", mysql: bool = False) -> re.Pattern[str]:
    if set(flags) - set("gic"):
        raise UnsupportedError(f"the regular expression flags {flags!r}")
    escapes = _MYSQL_ESCAPES if mysql else _POSTGRES_ESCAPES
    text = re.sub(r"\\(.)", lambda escape: escapes.get(escape[1], escape[0]), pattern)
    text = re.sub(r"\[:(\w+):\]", lambda name: _CLASSES.get(name[1], name[0]), text)
    if _SET_IN_SET.search(text):
        raise UnsupportedError(f"the brackets in the regular expression {pattern!r:.60}")
    if not mysql:
        text = re.sub(r"(?<!\\)\$(?=$|[|)])", r"\\Z", text)
        text = _CHOICE_OF_WORDS.sub(lambda words: "|".join(sorted(words[0].split("|"), key=len, reverse=True)), text)
    any_case = flags.rfind("i") > flags.rfind("c")
    return re.compile(text, (0 if mysql else re.DOTALL) | (re.IGNORECASE if any_case else 0))


@scalar("~", "padded text", t.BOOL, POSTGRES_FAMILY)
@scalar("regexp_like", "text text text?", t.BOOL, [POSTGRES])
def matches(text: str, pattern: str, flags: str = "") -> bool:
    return compiled(pattern, flags).search(text) is not None


@scalar("~*", "padded text", t.BOOL, POSTGRES_FAMILY)
def matches_in_any_case(text: str, pattern: str) -> bool:
    return matches(text, pattern, "i")


@scalar("similar_to", "padded text", t.BOOL, POSTGRES_FAMILY)
def similar_to(text: str, pattern: str) -> bool:
    regular = re.sub(r"\\.|\[[^\]]*\]|.", lambda part: _SIMILAR.get(part[0], part[0]), pattern)
    return compiled(regular).fullmatch(text) is not None


def replace_matches(regular: re.Pattern[str], text: str, replacement: str, marks: str, count: int = 0) -> str:
    """In the replacement, `marks` has two groups: a group's number, or else a character that stands for itself."""

    def expand(match: re.Match[str]) -> str:
        return re.sub(marks, lambda mark: mark[2] or match[int(mark[1].replace("&", "0"))] or "", replacement)

    return regular.sub(expand, text, count)


@scalar("regexp_replace", "text text text text?", t.TEXT, [POSTGRES])
def replace_first(text: str, pattern: str, replacement: str, flags: str = "") -> str:
    return replace_matches(compiled(pattern, flags), text, replacement, r"\\([1-9&])|\\(\\)", 0 if "g" in flags else 1)


@scalar("regexp_replace", "text text text? int? text?", t.TEXT, [REDSHIFT])
def replace_all(text: str, pattern: str, replacement: str = "", start: int = 1, flags: str = "") -> str:
    return text[: start - 1] + replace_matches(compiled(pattern, flags), text[start - 1 :], replacement, r"[\\$](\d)()")


def nth_match(regular: re.Pattern[str], text: str, start: int, number: int) -> re.Match[str] | None:
    return next(itertools.islice(regular.finditer(text, start - 1), number - 1, None), None)


@scalar("regexp_substr", "text text int? int?", t.TEXT, [POSTGRES])
def nth_match_or_null(text: str, pattern: str, start: int = 1, number: int = 1) -> str | None:
    match = nth_match(compiled(pattern), text, start, number)
    return match[0] if match else None


@scalar("regexp_substr", "text text int? int? text?", t.TEXT, [REDSHIFT])
def nth_match_or_empty(text: str, pattern: str, start: int = 1, number: int = 1, flags: str = "") -> str:
    match = nth_match(compiled(pattern, flags.replace("e", "")), text, start, number)
    if match is None:
        return ""
    return match[1 if "e" in flags and match.groups() else 0] or ""


@scalar("regexp_instr", "text text int? int?", t.INT, POSTGRES_FAMILY)
def regexp_instr(text: str, pattern: str, start: int = 1, number: int = 1) -> int:
    match = nth_match(compiled(pattern), text, start, number)
    return match.start() + 1 if match else 0


@scalar("regexp_count", "text text int? text?", t.INT, POSTGRES_FAMILY)
def regexp_count(text: str, pattern: str, start: int = 1, flags: str = "") -> int:
    return len(compiled(pattern, flags).findall(text, start - 1))


@scalar("regexp_match", "text text text?", t.array(t.TEXT), [POSTGRES])
def regexp_match(text: str, pattern: str, flags: str = "") -> list[str] | None:
    match = compiled(pattern, flags).search(text)
    return None if match is None else list(match.groups() or [match[0]])


@scalar("regexp_split_to_array", "text text", t.array(t.TEXT), [POSTGRES])
def regexp_split_to_array(text: str, pattern: str) -> list[str]:
    regular = compiled(pattern)
    if regular.groups or regular.fullmatch(""):
        raise UnsupportedError(f"splitting at {pattern!r}")
    return regular.split(text)


@scalar("substring", "text text", t.TEXT, [POSTGRES])
def first_group(text: str, pattern: str) -> str | None:
    groups = regexp_match(text, pattern)
    return groups[0] if groups else None


scalar("substring", "text int int?", t.TEXT, [POSTGRES])(substring)
