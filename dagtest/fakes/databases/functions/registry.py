"""The tables of functions, and how a call finds its entry."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, TypeVar

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import ALL, Flavour
from dagtest.fakes.databases.translate.coercion import as_number, cast, converts_implicitly, typed, with_padding
from dagtest.fakes.databases.translate.scope import QueryScope, translate_all
from dagtest.fakes.databases.translate.strictness import check_json_kind, is_too_wide
from dagtest.fakes.databases.translate.terms import StatementContext, Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import inheriting
from dagtest.fakes.databases.values.types import SqlType

Body = TypeVar("Body", bound=Callable[..., Any])

_PARAMETERS = {
    "text": t.TEXT, "int": t.BIGINT, "bigint": t.BIGINT,
    "float": t.DOUBLE, "bytes": t.BYTES, "date": t.DATE, "moment": t.TIMESTAMPTZ,
    "time": t.TIME, "interval": t.INTERVAL, "json": t.JSONB, "texts": t.array(t.TEXT), "bool": t.BOOL,
}  # fmt: skip


ANY_NUMBER = 1000
"""As the most arguments that a call may have."""


@dataclass
class Call:
    name: str
    nodes: list[exp.Expr]
    scope: QueryScope
    window: exp.Expr | None = None
    filter: exp.Expr | None = None
    within_group: exp.Expr | None = None
    ignore_nulls: bool = False

    @property
    def context(self) -> StatementContext:
        return self.scope.context

    @cached_property
    def terms(self) -> list[Term]:
        terms = translate_all(self.nodes, self.scope)
        if self.context.mysql and any(term.kind == "text" and not term.constant for term in terms):
            # A column's character set wins over that of CHAR(10).
            return [
                cast(term, t.TEXT, self.context) if isinstance(node, exp.Chr) else term
                for node, term in zip(self.nodes, terms, strict=True)
            ]
        return terms

    def arguments(self, least: int, most: int | None = None) -> list[Term]:
        if not least <= len(self.nodes) <= (most or least):
            raise self.unsupported()
        return self.terms

    def unsupported(self) -> UnsupportedError:
        types = ", ".join(term.type.name for term in self.terms) if "terms" in vars(self) else "..."
        return UnsupportedError(f"the function {self.name}({types})")


_Apply = Callable[[list[Term], StatementContext], Term]
_RULES: dict[tuple[str, Flavour], Callable[[Call], Term]] = {}
_SCALARS: dict[tuple[str, Flavour], list[tuple[str, _Apply]]] = defaultdict(list)
WINDOWED: set[str] = set()
"""The functions that may carry OVER, FILTER or WITHIN GROUP."""


def rule(names: str, flavours: Sequence[Flavour] = ALL, *, windowed: bool = False) -> Callable[[Body], Body]:
    """Register a function that translates the call itself."""

    def register(body: Body) -> Body:
        _RULES.update({(name, flavour): body for name in names.split() for flavour in flavours})
        WINDOWED.update(names.split() if windowed else ())
        return body

    return register


def scalar(
    names: str,
    parameters: str,
    returns: SqlType,
    flavours: Sequence[Flavour] = ALL,
    *,
    takes_nulls: bool = False,
    takes_collation: bool = False,
    volatile: bool = False,
) -> Callable[[Body], Body]:
    """Register a Python function on values. In `parameters`, `?` marks an optional one and `*` any number.

    The first registered that fits a call is taken, and stacked decorators register from the bottom up.
    For MySQL, cover every number of arguments that it takes: any other number is the user's error. Those
    that the function lacks are of the kind `other`. With `takes_collation`, the type of the texts comes before them.
    """

    def register(body: Body) -> Body:
        def apply(terms: list[Term], context: StatementContext) -> Term:
            first = [inheriting(t.TEXT, (term.type for term in terms))] if takes_collation else []
            return context.call(body, terms, returns, *first, takes_nulls=takes_nulls, volatile=volatile)

        _add(names, flavours, parameters, apply)
        return body

    return register


def in_duckdb(names: str, parameters: str, returns: SqlType, sql: str, flavours: Sequence[Flavour] = ALL) -> None:
    """Register a function that DuckDB computes as the servers do. In `sql`, `{}` is an argument, and `{all}` all."""

    def apply(terms: list[Term], context: StatementContext) -> Term:
        parts, types = [term.sql for term in terms], [term.type for term in terms]
        result = native(sql.format(*parts, all=", ".join(parts)), inheriting(returns, types))
        # Some rules go by a constant's value, as the servers do.
        is_known = all(term.constant for term in terms) and not context.describing
        return constant(context.value(result), result.type) if is_known else result

    _add(names, flavours, parameters, apply)


def _add(names: str, flavours: Sequence[Flavour], parameters: str, apply: _Apply) -> None:
    for key in product(names.split(), flavours):
        _SCALARS[key].append((parameters, apply))


def argument(term: Term, kind: str, context: StatementContext) -> Term | None:
    """The term as a parameter of this kind, if the server would convert it."""
    if kind == "any":
        return typed(term, context)
    if kind == "padded":
        return argument(with_padding(term, context), "text", context)
    if kind == "other" or (kind == "int" and is_too_wide(term, context)):
        return None
    if kind == "array":
        return term if term.kind == "array" else None
    if kind == "number":
        if context.mysql or term.kind in t.NUMBERS:
            return as_number(term, context)
        return cast(term, t.DOUBLE, context) if term.kind in t.UNTYPED else None
    target = t.TIMESTAMP if kind == "moment" and context.mysql else _PARAMETERS[kind]
    if term.kind == target.kind == "text":
        return term
    if kind == "text" and context.mysql and (term.kind == "bytes" or term.type.name == "bit"):
        # The function would count bytes, tell letter cases apart, and give bytes back.
        return None
    if context.mysql and kind == "int" and term.type.unsigned:
        return term
    return cast(term, target, context) if converts_implicitly(term.type, target, context) else None


def resolve(call: Call) -> Term:
    key = call.name, call.context.flavour
    if call.name not in WINDOWED and (call.window or call.filter or call.within_group or call.ignore_nulls):
        raise UnsupportedError(f"{call.name} as an aggregate or window function")
    if key in _RULES:
        return _RULES[key](call)
    scalars = _SCALARS.get(key, [])
    if call.context.mysql and scalars and all(_kinds(parameters, len(call.nodes)) is None for parameters, _ in scalars):
        raise Fault.ARGUMENT_COUNT(call.name)
    for parameters, apply in scalars:
        if (terms := _bind(call, parameters)) is not None:
            return apply(terms, call.context)
    raise call.unsupported()


def bound(call: Call, parameters: str) -> list[Term]:
    """The arguments of a rule, converted as a scalar function's would be."""
    terms = _bind(call, parameters)
    if terms is None:
        raise call.unsupported()
    return terms


def _kinds(parameters: str, count: int) -> list[str] | None:
    """The kind of each of so many arguments; None if they are too few or too many."""
    kinds = [kind.rstrip("?*") for kind in parameters.split()]
    if parameters.endswith("*"):
        kinds += kinds[-1:] * count
    required = sum(kind.isalpha() for kind in parameters.split())
    return kinds[:count] if required <= count <= len(kinds) else None


def _bind(call: Call, parameters: str) -> list[Term] | None:
    kinds = _kinds(parameters, len(call.terms))
    if kinds is None:
        return None
    for term in (term for term, kind in zip(call.terms, kinds, strict=True) if kind == "json"):
        check_json_kind(call.name, term, call.context)
    terms = [argument(term, kind, call.context) for term, kind in zip(call.terms, kinds, strict=True)]
    return None if None in terms else [term for term in terms if term]
