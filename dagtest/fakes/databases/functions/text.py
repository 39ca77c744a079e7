"""Functions on text."""

import re
from dataclasses import replace

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.limits import MAX_TEXT_LENGTH
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Context, Term, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import folded
from dagtest.fakes.databases.values.show import show

_NATIVE = {"lcase": "lower", "ucase": "upper"}


def _texts(terms: list[Term], context: Context) -> list[str]:
    return [cast(term, t.TEXT, context).sql for term in terms]


def _text_like(sql: str, terms: list[Term]) -> Term:
    return native(sql, replace(t.TEXT, binary=any(term.type.binary for term in terms)))


@rule("lower upper")
@rule("lcase ucase", [MYSQL])
def letter_case(call: Call) -> Term:
    terms = bound(call, "text")
    return _text_like(f"{_NATIVE.get(call.name, call.name)}({terms[0].sql})", terms)


@rule("concat", [MYSQL, REDSHIFT])
def concat_or_null(call: Call) -> Term:
    terms = call.arguments(1, 1000) if call.context.mysql else call.arguments(2)
    if any(term.kind == "bytes" for term in terms):
        raise call.unsupported()
    return _text_like(" || ".join(_texts(terms, call.context)), terms)


@rule("concat", [POSTGRES])
@rule("concat_ws", [MYSQL, POSTGRES])
def concat_skipping_nulls(call: Call) -> Term:
    context = call.context
    terms = [
        context.call(_as_sent, [term], t.TEXT, term.type)
        if not context.mysql and (term.kind == "bool" or term.type.padded)
        else term
        for term in call.arguments(1 + (call.name == "concat_ws"), 1000)
    ]
    return _text_like(f"{call.name}({', '.join(_texts(terms, context))})", terms)


def _as_sent(type_: t.SqlType, value: object) -> str:
    return show(value, type_, POSTGRES)


def concatenation(call: Call) -> Term:
    """Postgres's `||`, where neither side is an array or JSON."""
    kinds = {term.kind for term in call.terms}
    if not kinds & {"text", *t.UNTYPED} and call.context.flavour is POSTGRES and kinds != {"bytes"}:
        raise Fault.NO_OPERATOR(" || ".join(term.type.name for term in call.terms))
    if "bytes" in kinds:
        raise call.unsupported()
    return _text_like(" || ".join(_texts(call.terms, call.context)), call.terms)


scalar("char_length character_length", "text", t.INT)(len)
scalar("length", "text", t.INT, POSTGRES_FAMILY)(len)
scalar("len", "text", t.INT, [REDSHIFT])(len)
scalar("length octet_length", "bytes", t.INT, [MYSQL, POSTGRES])(len)


@scalar("octet_length", "text", t.INT, POSTGRES_FAMILY)
def octet_length(text: str) -> int:
    return len(text.encode())


@scalar("substring substr mid", "text int int?", t.TEXT, [MYSQL])
def substring_from_either_end(text: str, start: int, count: int = MAX_TEXT_LENGTH) -> str:
    if start == 0 or start < -len(text):
        return ""
    return text[start - 1 if start > 0 else start :][: max(count, 0)]


def substring(text: str, start: int, count: int = MAX_TEXT_LENGTH) -> str:
    if count < 0:
        raise Fault.BAD_ARGUMENT("negative substring length not allowed")
    return text[max(start - 1, 0) : max(start - 1 + count, 0)]


scalar("substr", "text int int?", t.TEXT, [POSTGRES])(substring)
scalar("substring", "text int int?", t.TEXT, [REDSHIFT])(substring)


@scalar("left", "text int", t.TEXT, POSTGRES_FAMILY)
def left(text: str, count: int) -> str:
    return text[:count]


@scalar("right", "text int", t.TEXT, POSTGRES_FAMILY)
def right(text: str, count: int) -> str:
    return text[-count:] if count else ""


@scalar("left", "text int", t.TEXT, [MYSQL])
def left_or_empty(text: str, count: int) -> str:
    return left(text, max(count, 0))


@scalar("right", "text int", t.TEXT, [MYSQL])
def right_or_empty(text: str, count: int) -> str:
    return right(text, max(count, 0))


@rule("trim_both trim_leading trim_trailing ltrim rtrim")
@rule("btrim", POSTGRES_FAMILY)
def trim(call: Call) -> Term:
    start, end = call.name not in ("rtrim", "trim_trailing"), call.name not in ("ltrim", "trim_leading")
    return call.context.call(_trimmed, bound(call, "text text?"), t.TEXT, start, end, call.context.mysql)


def _trimmed(start: bool, end: bool, whole: bool, text: str, unwanted: str = " ") -> str:
    """MySQL removes repeats of the whole text, the others any of its characters."""
    if not whole:
        text = text.lstrip(unwanted) if start else text
        return text.rstrip(unwanted) if end else text
    while start and unwanted and text.startswith(unwanted):
        text = text.removeprefix(unwanted)
    while end and unwanted and text.endswith(unwanted):
        text = text.removesuffix(unwanted)
    return text


@scalar("replace", "text text text", t.TEXT)
def replaced(text: str, old: str, new: str) -> str:
    return text.replace(old, new) if old else text


@scalar("translate", "text text text", t.TEXT, POSTGRES_FAMILY)
def translated(text: str, old: str, new: str) -> str:
    return "".join(new[old.index(letter) :][:1] if letter in old else letter for letter in text)


@scalar("reverse", "text", t.TEXT)
def reverse(text: str) -> str:
    return text[::-1]


@scalar("repeat", "text int", t.TEXT)
def repeat(text: str, count: int) -> str:
    if len(text) * count > MAX_TEXT_LENGTH:
        raise UnsupportedError(f"text of more than {MAX_TEXT_LENGTH:,} characters")
    return text * count


@scalar("space", "int", t.TEXT, [MYSQL])
def space(count: int) -> str:
    return repeat(" ", count)


@rule("lpad rpad")
def pad(call: Call) -> Term:
    terms = bound(call, "text int text" if call.context.mysql else "text int text?")
    return call.context.call(_padded, terms, t.TEXT, call.name == "lpad", call.context.mysql)


def _padded(before: bool, mysql: bool, text: str, size: int, filler: str = " ") -> str | None:
    if mysql and size < 0:
        return None
    missing = max(size - len(text), 0)
    if mysql and missing and not filler:
        raise UnsupportedError("padding with an empty text")
    padding = repeat(filler, missing // max(len(filler), 1) + 1)[:missing]
    return (padding + text if before else text + padding)[: max(size, 0)]


@rule("position")
@rule("locate instr", [MYSQL])
@rule("strpos", POSTGRES_FAMILY)
@rule("charindex", [REDSHIFT])
def position(call: Call) -> Term:
    terms = bound(call, "text text int?" if call.name == "locate" else "text text")
    any_case = call.context.mysql and not any(term.type.binary or term.kind == "bytes" for term in call.terms)
    return call.context.call(_position, terms[::-1] if call.name in ("instr", "strpos") else terms, t.INT, any_case)


def _position(any_case: bool, needle: str, text: str, start: int = 1) -> int:
    if any_case:
        needle, text = ("".join(folded(letter)[:1] or letter for letter in part) for part in (needle, text))
    return text.find(needle, start - 1) + 1 if start > 0 else 0


@scalar("substring_index", "text text int", t.TEXT, [MYSQL])
def substring_index(text: str, separator: str, count: int) -> str:
    parts = text.split(separator) if separator else []
    return separator.join(parts[:count] if count >= 0 else parts[count:])


@scalar("split_part", "text text int", t.TEXT, POSTGRES_FAMILY)
def split_part(text: str, separator: str, number: int) -> str:
    if number == 0:
        raise Fault.BAD_ARGUMENT("field position must not be zero")
    parts = text.split(separator) if separator else [text]
    return parts[number - (number > 0)] if abs(number) <= len(parts) else ""


@scalar("find_in_set", "text text", t.INT, [MYSQL])
def find_in_set(needle: str, items: str) -> int:
    return field(needle, *items.split(",")) if items else 0


@scalar("field", "text text*", t.INT, [MYSQL], takes_nulls=True)
def field(needle: str | None, *items: str | None) -> int:
    keys = [item if item is None else folded(item) for item in items]
    return keys.index(folded(needle)) + 1 if needle is not None and folded(needle) in keys else 0


@scalar("elt", "int text*", t.TEXT, [MYSQL], takes_nulls=True)
def elt(number: int | None, *items: str | None) -> str | None:
    return items[number - 1] if number and 0 < number <= len(items) else None


@scalar("initcap", "text", t.TEXT, POSTGRES_FAMILY)
def initcap(text: str) -> str:
    return re.sub(r"[^\W_]+", lambda word: word[0].capitalize(), text)


@scalar("starts_with", "text text", t.BOOL, [POSTGRES])
def starts_with(text: str, prefix: str) -> bool:
    return text.startswith(prefix)


@scalar("strcmp", "text text", t.BIGINT, [MYSQL])
def strcmp(one: str, other: str) -> int:
    return (folded(one) > folded(other)) - (folded(one) < folded(other))


@scalar("insert", "text int int text", t.TEXT, [MYSQL])
def inserted(text: str, start: int, count: int, new: str) -> str:
    return text[: start - 1] + new + text[start - 1 + count :] * (count >= 0) if 0 < start <= len(text) else text


@rule("format", [POSTGRES])
def formatted(call: Call) -> Term:
    layout, *values = [cast(term, t.TEXT, call.context) for term in call.arguments(1, 100)]
    if not isinstance(layout.value, str) or re.sub("%[s%]", "", layout.value).count("%"):
        raise UnsupportedError("format with anything but a constant text of %s and %%")
    return call.context.call(_formatted, values, t.TEXT, layout.value, takes_nulls=True)


def _formatted(layout: str, *values: str | None) -> str:
    return layout % tuple(value or "" for value in values)
