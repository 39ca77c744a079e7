"""Functions on text in MySQL."""

from typing import AnyStr

from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.registry import ANY_NUMBER, Call, bound, in_duckdb, rule, scalar
from dagtest.fakes.databases.limits import MAX_TEXT_LENGTH
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.comparing import comparable, compare
from dagtest.fakes.databases.translate.terms import Term, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import folded, inheriting

in_duckdb("left", "text int", t.TEXT, "left({0}, if({1} < 0, 0, {1}::BIGINT))", [MYSQL])
in_duckdb("right", "text int", t.TEXT, "right({0}, if({1} < 0, 0, {1}::BIGINT))", [MYSQL])


@scalar("substring substr mid", "bytes int int?", t.BYTES, [MYSQL])
@scalar("substring substr mid", "text int int?", t.TEXT, [MYSQL])
def substring(text: AnyStr, start: int, count: int = MAX_TEXT_LENGTH) -> AnyStr:
    """A negative start counts from the end."""
    if start == 0 or start < -len(text):
        return text[:0]
    return text[start - 1 if start > 0 else start :][: max(count, 0)]


@scalar("ltrim", "text", t.TEXT, [MYSQL])
@scalar("trim_leading", "text text?", t.TEXT, [MYSQL])
def trim_leading(text: str, unwanted: str = " ") -> str:
    """MySQL removes repeats of the whole of `unwanted`, and not any of its letters."""
    start = 0
    while unwanted and text.startswith(unwanted, start):
        start += len(unwanted)
    return text[start:]


@scalar("rtrim", "text", t.TEXT, [MYSQL])
@scalar("trim_trailing", "text text?", t.TEXT, [MYSQL])
def trim_trailing(text: str, unwanted: str = " ") -> str:
    return trim_leading(text[::-1], unwanted[::-1])[::-1]


@scalar("trim_both", "text text?", t.TEXT, [MYSQL])
def trim_both(text: str, unwanted: str = " ") -> str:
    return trim_trailing(trim_leading(text, unwanted), unwanted)


@rule("position locate instr", [MYSQL])
def position(call: Call) -> Term:
    kind = "bytes" if any(term.kind == "bytes" for term in call.terms) else "text"
    terms = bound(call, f"{kind} {kind} int?" if call.name == "locate" else f"{kind} {kind}")
    any_case = kind == "text" and not any(term.type.binary for term in terms)
    return call.context.call(_position, terms[::-1] if call.name == "instr" else terms, t.BIGINT, any_case)


def _position(any_case: bool, needle: AnyStr, text: AnyStr, start: int = 1) -> int:
    if any_case:
        needle, text = needle.lower(), text.lower()
    return text.find(needle, start - 1) + 1 if start > 0 else 0


@scalar("substring_index", "text text int", t.TEXT, [MYSQL])
def substring_index(text: str, separator: str, count: int) -> str:
    if not separator:
        return ""
    return separator.join(text.split(separator)[:count] if count >= 0 else text.rsplit(separator)[count:])


@scalar("find_in_set", "text text", t.BIGINT, [MYSQL], takes_collation=True)
def find_in_set(type_: t.SqlType, needle: str, items: str) -> int:
    wanted, *keys = (text if type_.binary else folded(text) for text in (needle, *items.split(",")))
    return keys.index(wanted) + 1 if items and wanted in keys else 0


@rule("field", [MYSQL])
def field(call: Call) -> Term:
    needle, *items = comparable(call.arguments(2, ANY_NUMBER), "=", call.context)
    whens = " ".join(f"WHEN {needle.sql} = {item.sql} THEN {at}" for at, item in enumerate(items, 1))
    return native(f"CASE {whens} ELSE 0 END", t.BIGINT)


@scalar("elt", "int text text*", t.TEXT, [MYSQL], takes_nulls=True)
def elt(number: int | None, *items: str | None) -> str | None:
    return items[number - 1] if number and 0 < number <= len(items) else None


@rule("strcmp", [MYSQL])
def strcmp(call: Call) -> Term:
    one, other = (
        term if term.kind == "bytes" else cast(term, inheriting(t.TEXT, [term.type]), call.context)
        for term in call.arguments(2)
    )
    above, below = (compare([one], operator, [other], call.context) for operator in "><")
    return native(f"CAST({above} AS INT) - CAST({below} AS INT)", t.BIGINT)


@scalar("insert", "text int int text", t.TEXT, [MYSQL])
def inserted(text: str, start: int, count: int, new: str) -> str:
    if not 0 < start <= len(text):
        return text
    return text[: start - 1] + new + (text[start - 1 + count :] if count >= 0 else "")


@scalar("quote", "text", t.TEXT, [MYSQL], takes_nulls=True)
def quote(text: str | None) -> str:
    escapes = str.maketrans({"\\": "\\\\", "'": "\\'", "\0": "\\0", "\x1a": "\\Z"})
    return "NULL" if text is None else f"'{text.translate(escapes)}'"
