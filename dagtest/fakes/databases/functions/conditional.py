"""COALESCE and its kin."""

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.functions.registry import Call, rule
from dagtest.fakes.databases.translate.atoms import choice
from dagtest.fakes.databases.translate.coercion import cast, comparable, typed, unify
from dagtest.fakes.databases.translate.terms import Term, column, constant
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import folded

_ANY_NUMBER = 1000


@rule("coalesce")
@rule("ifnull", [MYSQL])
@rule("nvl isnull", [REDSHIFT])
def coalesce(call: Call) -> Term:
    terms = unify(
        call.arguments(2) if call.name == "ifnull" else call.arguments(1, _ANY_NUMBER), "COALESCE", call.context
    )
    return column(f"coalesce({', '.join(term.sql for term in terms)})", terms[0].type)


@rule("nullif")
def nullif(call: Call) -> Term:
    left, right = comparable(call.arguments(2), "=", call.context)
    first = call.terms[0]
    value = cast(first, left.type, call.context) if first.kind in t.UNTYPED else first
    return column(f"(CASE WHEN {left.sql} = {right.sql} THEN NULL ELSE {value.sql} END)", value.type)


@rule("isnull", [MYSQL])
def isnull(call: Call) -> Term:
    return Term(f"({call.arguments(1)[0].sql} IS NULL)", t.BOOL)


@rule("nvl2", [REDSHIFT])
def nvl2(call: Call) -> Term:
    subject, *results = call.arguments(3)
    return choice([Term(f"({subject.sql} IS NOT NULL)", t.BOOL)], results, call.context)


@rule("decode", [REDSHIFT])
def decode(call: Call) -> Term:
    subject, *rest = call.arguments(3, _ANY_NUMBER)
    default = rest.pop() if len(rest) % 2 else constant(None, t.NULL)
    pairs = (comparable([subject, search], "=", call.context) for search in rest[::2])
    tests = [Term(f"({left.sql} IS NOT DISTINCT FROM {right.sql})", t.BOOL) for left, right in pairs]
    return choice(tests, [*rest[1::2], default], call.context)


@rule("greatest least", POSTGRES_FAMILY)
def extreme_ignoring_nulls(call: Call) -> Term:
    best, *others = unify(call.arguments(1, _ANY_NUMBER), call.name.upper(), call.context)
    if best.kind != "text":
        return column(f"{call.name}({', '.join(term.sql for term in (best, *others))})", best.type)
    for other in others:
        left, right = comparable([best, other], "<", call.context)
        wins = f"{best.sql} IS NULL OR {left.sql} {'<' if call.name == 'greatest' else '>'} {right.sql}"
        best = column(f"(CASE WHEN {wins} THEN {other.sql} ELSE {best.sql} END)", best.type)
    return best


@rule("greatest least", [MYSQL])
def extreme_or_null(call: Call) -> Term:
    terms, context = call.arguments(2, _ANY_NUMBER), call.context
    kinds = {term.kind for term in terms} - {"null"}
    if len(kinds) > 1 and not (kinds <= {*t.NUMBERS, "bool"} or kinds <= {*t.MOMENTS}):
        raise UnsupportedError(f"{call.name.upper()} over a mix of {' and '.join(sorted(kinds))}")
    terms = [typed(term, context) for term in unify(terms, call.name, context)]
    return context.call(_extreme, terms, terms[0].type, call.name == "greatest", terms[0].kind == "text")


def _extreme(greatest: bool, text: bool, *values: str) -> str:
    return sorted(values, key=folded if text else None, reverse=greatest)[0]
