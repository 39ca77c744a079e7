"""COALESCE and its kin."""

from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import ANY_NUMBER, Call, in_duckdb, rule
from dagtest.fakes.databases.translate.atoms import choice
from dagtest.fakes.databases.translate.coercion import cast, finest, unify
from dagtest.fakes.databases.translate.comparing import comparable
from dagtest.fakes.databases.translate.mysql_intervals import fraction_digits
from dagtest.fakes.databases.translate.terms import Term, column, constant, truth
from dagtest.fakes.databases.values import types as t

in_duckdb("isnull", "any", t.BOOL, "{} IS NULL", [MYSQL])


@rule("coalesce")
@rule("ifnull", [MYSQL])
@rule("nvl isnull", [REDSHIFT])
def coalesce(call: Call) -> Term:
    if call.name == "ifnull" and len(call.nodes) != 2:
        raise Fault.ARGUMENT_COUNT(call.name)
    terms = unify(call.arguments(1, ANY_NUMBER), "COALESCE", call.context)
    return column(f"coalesce({', '.join(term.sql for term in terms)})", terms[0].type)


@rule("nullif")
def nullif(call: Call) -> Term:
    left, right = comparable(call.arguments(2), "=", call.context)
    first = call.terms[0]
    value = cast(first, left.type, call.context) if first.kind in t.UNTYPED else first
    return column(f"(CASE WHEN {left.sql} = {right.sql} THEN NULL ELSE {value.sql} END)", value.type)


@rule("nvl2", [REDSHIFT])
def nvl2(call: Call) -> Term:
    subject, *results = call.arguments(3)
    return choice([truth(f"{subject.sql} IS NOT NULL")], results, call.context)


@rule("decode", [REDSHIFT])
def decode(call: Call) -> Term:
    subject, *rest = call.arguments(3, ANY_NUMBER)
    default = rest.pop() if len(rest) % 2 else constant(None, t.NULL)
    pairs = (comparable([subject, search], "=", call.context) for search in rest[::2])
    tests = [truth(f"{left.sql} IS NOT DISTINCT FROM {right.sql}") for left, right in pairs]
    return choice(tests, [*rest[1::2], default], call.context)


@rule("greatest least", POSTGRES_FAMILY)
def extreme_ignoring_nulls(call: Call) -> Term:
    return _extreme(call, call.arguments(1, ANY_NUMBER))


@rule("greatest least", [MYSQL])
def extreme_or_null(call: Call) -> Term:
    terms = call.arguments(2, ANY_NUMBER)
    kinds = {term.kind for term in terms} - {"null"}
    if kinds > {"text"} and kinds <= {"text", *t.MOMENTS}:
        return _extreme_as_dates(call, terms)
    if "json" in kinds or (len(kinds) > 1 and not (kinds <= {*t.NUMBERS, "bool"} or kinds <= {*t.MOMENTS})):
        raise UnsupportedError(f"{call.name.upper()} over {' and '.join(sorted(kinds))}")
    return _extreme_of_all(call, terms)


def _extreme_as_dates(call: Call, terms: list[Term]) -> Term:
    """Text is compared as the dates beside it are. The result computes as a date, but a client gets it as text."""
    context, moment = call.context, t.DATE
    if any(term.kind == "timestamp" for term in terms):
        moment = replace(t.DATETIME, scale=finest(*map(fraction_digits, terms)))
    best, node = _extreme_of_all(call, [cast(term, moment, context) for term in terms]), call.nodes[0].parent
    return cast(best, t.TEXT, context) if node and isinstance(node.parent, exp.Select | exp.Alias) else best


def _extreme_of_all(call: Call, terms: list[Term]) -> Term:
    best, known = _extreme(call, terms), " AND ".join(f"{term.sql} IS NOT NULL" for term in terms)
    return column(f"(CASE WHEN {known} THEN {best.sql} END)", best.type)


def _extreme(call: Call, terms: list[Term]) -> Term:
    best, *others = unify(terms, call.name.upper(), call.context)
    if best.kind != "text":
        return column(f"{call.name}({', '.join(term.sql for term in (best, *others))})", best.type)
    # DuckDB's own functions do not apply a collation.
    for other in others:
        left, right = comparable([best, other], "<", call.context)
        wins = f"{best.sql} IS NULL OR {left.sql} {'<' if call.name == 'greatest' else '>'} {right.sql}"
        best = column(f"(CASE WHEN {wins} THEN {other.sql} ELSE {best.sql} END)", best.type)
    return best
