"""The types in which values are compared and sorted."""

import json
import math
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from dagtest.fakes.databases.errors import Fault, SqlError, StrictModeError, UnsupportedError, only_in_postgres
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.translate.coercion import as_number, cast, common_type, finest, unify
from dagtest.fakes.databases.translate.terms import StatementContext, Term, constant, native
from dagtest.fakes.databases.values import convert
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import (
    DEFAULT_COLLATION,
    charset_of,
    comparison_key,
    ignores_trailing_spaces,
)
from dagtest.fakes.databases.values.documents import read_json, show_json
from dagtest.fakes.databases.values.types import MOMENTS, NUMBERS, UNTYPED, SqlType

_EQUALITIES = ("=", "<>")


def compare(left: list[Term], operator: str, right: list[Term], context: StatementContext) -> str:
    """The SQL of a comparison. Rows compare column by column."""
    if len(left) != len(right):
        raise Fault.SUBQUERY_WIDTH(len(left))
    if len(left) == 1:
        one, other = comparable([*left, *right], operator, context)
        return f"({one.sql} {operator} {other.sql})"
    if operator in _EQUALITIES:
        parts = (compare([one], operator, [other], context) for one, other in zip(left, right, strict=True))
        return f"({(' AND ' if operator == '=' else ' OR ').join(parts)})"
    decided, tied = (compare(left[:1], test, right[:1], context) for test in (operator[0], "="))
    return f"({decided} OR ({tied} AND {compare(left[1:], operator, right[1:], context)}))"


def comparable(terms: Sequence[Term], operator: str, context: StatementContext) -> list[Term]:
    """Convert the operands of a comparison to the type in which the server compares them."""
    if "json" in _kinds(terms):
        return _json_operands(terms, operator, context)
    if context.mysql:
        terms = _mysql_operands(terms, context)
    elif context.flavour is REDSHIFT:
        terms = _redshift_operands(terms, context)
    if common_type([term.type for term in terms], context) is None:
        spelt = f" {operator} ".join(term.type.name for term in terms[:2])
        raise only_in_postgres(context.flavour, Fault.NO_OPERATOR(spelt))
    kinds = _kinds(terms)
    if kinds > {"float"} and kinds <= {*NUMBERS}:
        return [cast(term, t.DOUBLE, context) for term in terms]
    terms = unify(terms, operator, context)
    if terms[0].kind == "text" and (context.flavour is REDSHIFT or ignores_trailing_spaces(terms[0].type)):
        return [native(f"rtrim({term.sql}, ' ')", term.type) for term in terms]
    return terms if operator in _EQUALITIES else [sortable(term, context) for term in terms]


def _kinds(terms: Sequence[Term]) -> set[str]:
    return {term.kind for term in terms if term.kind not in UNTYPED}


def _redshift_operands(terms: Sequence[Term], context: StatementContext) -> Sequence[Term]:
    kinds = _kinds(terms)
    if "text" in kinds and kinds & {*MOMENTS}:
        return [cast(term, t.TIMESTAMP, context) if term.kind == "text" else term for term in terms]
    if "text" in kinds and kinds & {*NUMBERS}:
        # Text becomes a decimal, and any other number becomes text.
        return [cast(term, t.NUMERIC if "decimal" in kinds else t.TEXT, context) for term in terms]
    if kinds == {"bool", "int"}:
        return [cast(term, t.BIGINT, context) for term in terms]
    return terms


def _mysql_operands(terms: Sequence[Term], context: StatementContext) -> Sequence[Term]:
    kinds = _kinds(terms)
    _check_collations([term.type for term in terms if term.kind == "text" and term.origin], context)
    if any(term.type.name == "year" for term in terms) and any(map(_is_short_year, terms)):
        raise UnsupportedError("comparing a YEAR with a year of two digits")
    if len(kinds) > 1 and kinds & {*MOMENTS, "time"}:
        if "time" in kinds and kinds & {*MOMENTS, *NUMBERS}:
            raise UnsupportedError("comparing a TIME with a date or a number")
        if any(term.kind in NUMBERS and not term.constant for term in terms):
            raise UnsupportedError("comparing a date with a numeric expression")
        return [_mysql_moment(term, t.TIME if "time" in kinds else t.TIMESTAMP, context) for term in terms]
    if kinds & {*NUMBERS, "bool"} and kinds & {"text", "bytes"}:
        # A quoted whole number keeps all its digits, which a double would not.
        return [cast(term, t.decimal(0), context) if _is_digits(term) else as_number(term, context) for term in terms]
    digits = finest(*(0 if term.kind == "int" else term.type.scale for term in terms))
    if "float" in kinds and kinds <= {*NUMBERS} and digits is not None:
        # A FLOAT(M,D) is compared to as many digits as the operands show.
        return [native(f"round({cast(term, t.DOUBLE, context).sql}, {digits})", t.DOUBLE) for term in terms]
    return terms


def _check_collations(columns: Sequence[SqlType], context: StatementContext) -> None:
    """Of one character set, MySQL prefers a _bin collation, and cannot choose between any others."""
    names = sorted({type_.collation or DEFAULT_COLLATION for type_ in columns})
    if len(names) > 1 and len(set(map(charset_of, columns))) == 1 and not any(type_.binary for type_ in columns):
        if all(type_.collation for type_ in columns):
            raise Fault.MIXED_COLLATIONS(*names)
        if not context.saw_guessed_types:
            raise UnsupportedError(f"mixing the collations {names[0]} and {names[1]}, one of them only by default")


def _is_short_year(term: Term) -> bool:
    return term.constant and len(str(term.value)) <= 2


def _is_digits(term: Term) -> bool:
    return isinstance(term.value, str) and term.value.isascii() and term.value.isdecimal()


def _mysql_moment(term: Term, target: SqlType, context: StatementContext) -> Term:
    if term.kind == "text" and not term.constant:
        return context.call(_moment_or_zero, [term], target, target)
    if not term.constant:
        return cast(term, target, context)
    try:
        return constant(convert.store(MYSQL, term.type, target, term.value), target)
    except (UnsupportedError, StrictModeError):
        raise UnsupportedError(f"comparing a date with {term.value!r}") from None
    except SqlError:
        if term.kind != "text" or target.kind == "time" or term.value.startswith("0000"):
            raise UnsupportedError(f"comparing a date or a time with {term.value!r}") from None
        raise Fault.BAD_DATE_OPERAND("DATETIME", term.value) from None


def _moment_or_zero(target: SqlType, text: str) -> Any:
    """Text that is no date compares as the zero date, and not as null."""
    try:
        return convert.cast(MYSQL, t.TEXT, target, text)
    except StrictModeError as error:
        raise StrictModeError(error, error.fallback or (0 if target.kind == "time" else datetime.min)) from None


def _json_operands(terms: Sequence[Term], operator: str, context: StatementContext) -> list[Term]:
    """MySQL compares a JSON value with text as with a JSON string, and with a number as with a JSON number."""
    others = _kinds(terms) - {"json"}
    if context.mysql and others and others <= {*NUMBERS}:
        return [_json_number(term, context) for term in terms]
    if context.mysql and others <= {"text", "bool"} and operator in _EQUALITIES:
        return [context.call(_comparable_json, [term], t.JSON, term.kind) for term in terms]
    if context.flavour is not POSTGRES or operator not in _EQUALITIES or any(term.type == t.JSON for term in terms):
        raise UnsupportedError(f"comparing JSON values with {operator}; extract text or a number first")
    return [context.call(_comparable_json, [term], t.JSONB, "json") for term in unify(terms, operator, context)]


def _comparable_json(kind: str, value: Any) -> str:
    """Trailing zeros are kept in a document, and ignored in a comparison."""
    return show_json(json.loads(value, parse_float=lambda text: Decimal(text).normalize()) if kind == "json" else value)


def _json_number(term: Term, context: StatementContext) -> Term:
    return context.call(_as_number, [term], t.DOUBLE) if term.kind == "json" else cast(term, t.DOUBLE, context)


def _as_number(document: str) -> float:
    """JSON's null sorts below all numbers, and every other kind of value above them."""
    value = read_json(document)
    if value is None:
        return -math.inf
    return float(value) if type(value) in (int, Decimal) else math.inf


def equality_key(term: Term, context: StatementContext) -> Term:
    """DuckDB 1 does not apply its default collation inside an aggregate, nor to IN with a subquery."""
    if context.flavour is REDSHIFT and term.kind == "text":
        return native(f"rtrim({term.sql}, ' ')", term.type)
    is_collated = context.mysql and term.kind == "text"
    return context.call(comparison_key, [term], t.BINARY_TEXT, term.type) if is_collated else term


def sortable(term: Term, context: StatementContext) -> Term:
    """Postgres sorts text as the en_US locale does, which is the default of its hosted and packaged servers."""
    if term.kind == "json":
        raise UnsupportedError("sorting JSON values")
    if term.type.labels and context.flavour is POSTGRES:
        return position_in_enum(term)
    if term.kind == "text" and context.flavour is POSTGRES and not term.type.binary:
        return Term(f"({term.sql} COLLATE en_us)", term.type)
    return term


def position_in_enum(term: Term) -> Term:
    labels = constant(list(term.type.labels), t.array(t.TEXT))
    return native(f"list_position({labels.sql}, {term.sql})", t.BIGINT)
