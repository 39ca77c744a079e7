"""Functions on text."""

import re
from collections.abc import Callable
from typing import Any

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import ANY_NUMBER, Call, bound, in_duckdb, rule, scalar
from dagtest.fakes.databases.limits import MAX_TEXT_LENGTH
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import StatementContext, Term, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import inheriting
from dagtest.fakes.databases.values.show import show

in_duckdb("lower", "text", t.TEXT, "lower({})")
in_duckdb("lcase", "text", t.TEXT, "lower({})", [MYSQL])
in_duckdb("replace", "text text text", t.TEXT, "replace({all})")
in_duckdb("concat_ws", "text text text*", t.TEXT, "concat_ws({all})", [MYSQL])
in_duckdb("octet_length", "padded", t.INT, "strlen({})", POSTGRES_FAMILY)
in_duckdb("translate", "text text text", t.TEXT, "translate({}, {}, {})", POSTGRES_FAMILY)
in_duckdb("strpos", "text text", t.INT, "strpos({}, {})", POSTGRES_FAMILY)
in_duckdb("position", "text text", t.INT, "strpos({1}, {0})", POSTGRES_FAMILY)
in_duckdb("charindex", "text text", t.INT, "strpos({1}, {0})", [REDSHIFT])
in_duckdb("starts_with", "text text", t.BOOL, "starts_with({}, {})", [POSTGRES])
for _names, _trim in {"trim_leading ltrim": "ltrim", "trim_trailing rtrim": "rtrim", "trim_both btrim": "trim"}.items():
    in_duckdb(_names, "text", t.TEXT, _trim + "({}, ' ')", POSTGRES_FAMILY)
    in_duckdb(_names, "text text", t.TEXT, _trim + "({}, {})", POSTGRES_FAMILY)


def _count(count: str, letters: str = "1") -> str:
    """DuckDB's memory limit does not cover the text that it repeats."""
    refusal = f"error('text of more than {MAX_TEXT_LENGTH:,} characters')"
    return f"if({count}::HUGEINT * {letters} > {MAX_TEXT_LENGTH}, {refusal}, {count})::INT"


in_duckdb("repeat", "text int", t.TEXT, f"repeat({{0}}, {_count('{1}', 'length({0})')})")
in_duckdb("space", "int", t.TEXT, f"repeat(' ', {_count('{0}')})", [MYSQL])
for _pad in ("lpad", "rpad"):
    _sql = f"{_pad}({{0}}, {_count('{1}')}, {{2}})"
    in_duckdb(_pad, "text int text", t.TEXT, f"if({{1}} < 0, NULL, {_sql})", [MYSQL])
    in_duckdb(_pad, "text int text", t.TEXT, _sql, POSTGRES_FAMILY)
    in_duckdb(_pad, "text int", t.TEXT, _sql.replace("{2}", "' '"), POSTGRES_FAMILY)


def _of_texts(function: str, between: str, terms: list[Term], context: StatementContext) -> Term:
    listed = between.join(cast(term, t.TEXT, context).sql for term in terms)
    return native(f"{function}({listed})", inheriting(t.TEXT, (term.type for term in terms)))


@scalar("upper", "text", t.TEXT)
@scalar("ucase", "text", t.TEXT, [MYSQL])
def upper(text: str) -> str:
    """The servers change letter for letter, so ß stays."""
    if text.isascii():
        return text.upper()
    return "".join(letter.upper() if len(letter.upper()) == 1 else letter for letter in text)


@rule("concat", [MYSQL, REDSHIFT])
def concat_or_null(call: Call) -> Term:
    terms = bound(call, "text text*") if call.context.mysql else call.arguments(2)
    return _of_texts("", " || ", terms, call.context)


@rule("concat concat_ws", [POSTGRES])
def concat_skipping_nulls(call: Call) -> Term:
    context = call.context
    terms = [
        context.call(_as_sent, [term], t.TEXT, term.type) if term.kind == "bool" or term.type.padded else term
        for term in call.arguments(2 if call.name == "concat_ws" else 1, ANY_NUMBER)
    ]
    return _of_texts(call.name, ", ", terms, context)


def _as_sent(type_: t.SqlType, value: object) -> str:
    return show(value, type_, POSTGRES)


def concatenation(call: Call) -> Term:
    """Postgres's `||`, where neither side is an array or JSON."""
    kinds = {term.kind for term in call.terms}
    if not kinds & {"text", *t.UNTYPED} and call.context.flavour is POSTGRES and kinds != {"bytes"}:
        raise Fault.NO_OPERATOR(" || ".join(term.type.name for term in call.terms))
    if "bytes" in kinds:
        raise call.unsupported()
    return _of_texts("", " || ", call.terms, call.context)


scalar("char_length character_length", "text", t.INT)(len)
scalar("length", "text", t.INT, POSTGRES_FAMILY)(len)
scalar("len", "text", t.INT, [REDSHIFT])(len)
scalar("length octet_length", "bytes", t.INT, [MYSQL, POSTGRES])(len)
scalar("char_length character_length", "bytes", t.INT, [MYSQL])(len)


@scalar("substr", "text int int?", t.TEXT, [POSTGRES])
@scalar("substring", "text int int?", t.TEXT, [REDSHIFT])
def substring(text: str, start: int, count: int = MAX_TEXT_LENGTH) -> str:
    if count < 0:
        raise Fault.BAD_ARGUMENT("negative substring length not allowed")
    return text[max(start - 1, 0) : max(start - 1 + count, 0)]


@scalar("left", "text int", t.TEXT, [POSTGRES])
def left(text: str, count: int) -> str:
    return text[:count]


@scalar("right", "text int", t.TEXT, [POSTGRES])
def right(text: str, count: int) -> str:
    return text[-count:] if count else ""


@scalar("reverse", "text", t.TEXT)
def reverse(text: str) -> str:
    return text[::-1]


@scalar("split_part", "text text int", t.TEXT, [POSTGRES])
def split_part(text: str, separator: str, number: int) -> str:
    if number == 0:
        raise Fault.BAD_ARGUMENT("field position must not be zero")
    parts = text.split(separator) if separator else [text]
    if abs(number) > len(parts):
        return ""
    return parts[number - 1] if number > 0 else parts[number]


def _without_counting_back(body: Callable[..., str], *arguments: Any) -> str:
    """Postgres counts from the other end for a negative number, which Redshift refuses."""
    if arguments[-1] < 0:
        raise Fault.BAD_ARGUMENT(f"the last argument of {body.__name__.upper()} must not be negative")
    return body(*arguments)


@rule("left right split_part", [REDSHIFT])
def counted_forwards(call: Call) -> Term:
    body = {"left": left, "right": right, "split_part": split_part}[call.name]
    terms = bound(call, "text text int" if body is split_part else "text int")
    return call.context.call(_without_counting_back, terms, t.TEXT, body)


@scalar("initcap", "text", t.TEXT, POSTGRES_FAMILY)
def initcap(text: str) -> str:
    return re.sub(r"[^\W_]+", lambda word: word[0].capitalize(), text)


@rule("format", [POSTGRES])
def formatted(call: Call) -> Term:
    layout, *values = [cast(term, t.TEXT, call.context) for term in call.arguments(1, ANY_NUMBER)]
    if not isinstance(layout.value, str) or re.sub("%[s%]", "", layout.value).count("%"):
        raise UnsupportedError("format with anything but a constant text of %s and %%")
    return call.context.call(_formatted, values, t.TEXT, layout.value, takes_nulls=True)


def _formatted(layout: str, *values: str | None) -> str:
    return layout % tuple(value or "" for value in values)
