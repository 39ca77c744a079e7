"""The tables of functions, and how a call finds its entry."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from sqlglot import exp

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import ALL, Flavour
from dagtest.fakes.databases.translate.coercion import as_number, cast, converts_implicitly, typed
from dagtest.fakes.databases.translate.scope import Scope, translate_all
from dagtest.fakes.databases.translate.terms import Context, Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.types import SqlType

Body = TypeVar("Body", bound=Callable[..., Any])

_PARAMETERS = {
    "text": t.TEXT, "int": t.BIGINT, "float": t.DOUBLE, "bytes": t.BYTES, "date": t.DATE, "moment": t.TIMESTAMPTZ,
    "time": t.TIME, "interval": t.INTERVAL, "json": t.JSONB, "texts": t.array(t.TEXT), "bool": t.BOOL,
}  # fmt: skip


@dataclass
class Call:
    name: str
    nodes: list[exp.Expr]
    scope: Scope
    window: exp.Expr | None = None
    filter: exp.Expr | None = None
    within_group: exp.Expr | None = None
    ignore_nulls: bool = False

    @property
    def context(self) -> Context:
        return self.scope.context

    @cached_property
    def terms(self) -> list[Term]:
        return translate_all(self.nodes, self.scope)

    def arguments(self, least: int, most: int | None = None) -> list[Term]:
        if not least <= len(self.nodes) <= (most or least):
            raise self.unsupported()
        return self.terms

    def unsupported(self) -> UnsupportedError:
        types = ", ".join(term.type.name for term in self.terms) if "terms" in vars(self) else "..."
        return UnsupportedError(f"the function {self.name}({types})")


@dataclass(frozen=True)
class _Signature:
    parameters: list[str]
    returns: SqlType
    body: Callable[..., Any]
    takes_nulls: bool
    volatile: bool

    def bind(self, terms: Sequence[Term], context: Context) -> list[Term] | None:
        kinds = [kind.rstrip("?*") for kind in self.parameters]
        if self.parameters and self.parameters[-1].endswith("*"):
            kinds += kinds[-1:] * len(terms)
        if not sum(kind.isalpha() for kind in self.parameters) <= len(terms) <= len(kinds):
            return None
        bound = [argument(term, kind, context) for term, kind in zip(terms, kinds, strict=False)]
        return None if None in bound else [term for term in bound if term]


_RULES: dict[tuple[str, Flavour], Callable[[Call], Term]] = {}
_SIGNATURES: dict[tuple[str, Flavour], list[_Signature]] = defaultdict(list)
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
    volatile: bool = False,
) -> Callable[[Body], Body]:
    """Register a Python function on values. In `parameters`, `?` marks an optional one and `*` any number."""

    def register(body: Body) -> Body:
        for name in names.split():
            for flavour in flavours:
                _SIGNATURES[name, flavour].append(_Signature(parameters.split(), returns, body, takes_nulls, volatile))
        return body

    return register


def argument(term: Term, kind: str, context: Context) -> Term | None:
    """The term as a parameter of this kind, if the server would convert it."""
    if kind == "any":
        return typed(term, context)
    if kind == "array":
        return term if term.kind == "array" else None
    if kind == "number":
        if context.mysql or term.kind in t.NUMBERS:
            return as_number(term, context)
        return cast(term, t.DOUBLE, context) if term.kind in t.UNTYPED else None
    target = t.TIMESTAMP if kind == "moment" and context.mysql else _PARAMETERS[kind]
    if term.kind == target.kind == "text":
        return term
    if context.mysql and kind == "int" and term.type.unsigned:
        return term
    return cast(term, target, context) if converts_implicitly(term.type, target, context) else None


def resolve(call: Call) -> Term:
    key = call.name, call.context.flavour
    if call.name not in WINDOWED and (call.window or call.filter or call.within_group or call.ignore_nulls):
        raise UnsupportedError(f"{call.name} as an aggregate or window function")
    if key in _RULES:
        return _RULES[key](call)
    for signature in _SIGNATURES.get(key, ()):
        if (terms := signature.bind(call.terms, call.context)) is not None:
            return call.context.call(
                signature.body, terms, signature.returns, takes_nulls=signature.takes_nulls, volatile=signature.volatile
            )
    raise call.unsupported()


def bound(call: Call, parameters: str) -> list[Term]:
    """The arguments of a rule, converted as a scalar function's would be."""
    terms = _Signature(parameters.split(), t.NULL, str, False, False).bind(call.terms, call.context)
    if terms is None:
        raise call.unsupported()
    return terms
