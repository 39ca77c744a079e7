"""Arithmetic on numbers."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_DOWN, Decimal
from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, RefusedError, StrictModeError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour
from dagtest.fakes.databases.translate.calendar import date_arithmetic
from dagtest.fakes.databases.translate.coercion import as_number, cast, finest
from dagtest.fakes.databases.translate.mysql_intervals import mysql_shift
from dagtest.fakes.databases.translate.number_types import MYSQL_DIVISION_DIGITS, postgres_quotient_digits, result_type
from dagtest.fakes.databases.translate.scope import QueryScope, translate, translate_all, translates, unsupported
from dagtest.fakes.databases.translate.terms import StatementContext, Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.fitting import fit
from dagtest.fakes.databases.values.show import EXACT, rounded
from dagtest.fakes.databases.values.types import NUMBERS, UNTYPED, SqlType

_SYMBOLS = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "DIV"}
_BITWISE: dict[type[exp.Expr], Callable[..., int]] = {
    exp.BitwiseAnd: operator.and_,
    exp.BitwiseOr: operator.or_,
    exp.BitwiseXor: operator.xor,
    exp.BitwiseNot: operator.invert,
    exp.BitwiseRightShift: operator.rshift,
    exp.BitwiseLeftShift: lambda value, count: value << min(count, 64),
}
_EXACT = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply, "/": EXACT.divide, "%": EXACT.remainder}
_FLOATING = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod}
_WORD = 2**64
_NATIVE_PRODUCT_SCALE = 12
"""With more digits after the point, a product could overflow DuckDB's decimals."""


@translates(*_SYMBOLS, parts="this expression typed safe")
def binary_operator(node: exp.Binary, scope: QueryScope) -> Term:
    symbol = _SYMBOLS[type(node)]
    if scope.context.mysql and symbol in "+-" and isinstance(node.expression, exp.Interval):
        return mysql_shift(translate(node.this, scope), node.expression, -1 if symbol == "-" else 1, scope)
    if scope.context.mysql and symbol == "+" and isinstance(node.this, exp.Interval):
        return mysql_shift(translate(node.expression, scope), node.this, 1, scope)
    left, right = translate(node.this, scope), translate(node.expression, scope)
    texts = scope.context.flavour is REDSHIFT and {left.kind, right.kind} <= {"text", "unknown"}
    if (left.type, symbol) == (t.JSONB, "-") or (texts and symbol == "+"):
        operands = [node.this.copy(), node.expression.copy()]
        return translate(exp.Anonymous(this="||" if texts else "jsonb_delete", expressions=operands), scope)
    return arithmetic(left, symbol, right, scope.context)


@translates(exp.Neg)
def minus(node: exp.Neg, scope: QueryScope) -> Term:
    term = translate(node.this, scope)
    if scope.context.mysql and (term := as_number(term, scope.context)).kind == "int" and term.type.unsigned:
        term = cast(term, t.decimal(0) if term.constant else t.BIGINT, scope.context)
    if term.constant and term.kind in NUMBERS and term.value is not None:
        return constant(EXACT.minus(term.value) if term.kind == "decimal" else -term.value, term.type)
    return arithmetic(term, "*", constant(-1, t.SMALLINT), scope.context)


@translates(*_BITWISE)
def bitwise(node: exp.Expr, scope: QueryScope) -> Term:
    context, terms = scope.context, translate_all(list(node.iter_expressions()), scope)
    shifts = isinstance(node, exp.BitwiseLeftShift | exp.BitwiseRightShift)
    if any(term.kind != "int" for term in terms) or (shifts and not context.mysql):
        raise unsupported(node, scope)
    if context.mysql:
        return context.call(_on_unsigned, terms, t.UNSIGNED, _BITWISE[type(node)])
    widest = max((term.type for term in terms), key=lambda type_: type_.size or 0)
    return context.call(_BITWISE[type(node)], terms, widest)


def _on_unsigned(apply: Callable[..., int], *values: int) -> int:
    return apply(*(value % _WORD for value in values)) % _WORD


def arithmetic(left: Term, symbol: str, right: Term, context: StatementContext) -> Term:
    if context.mysql:
        left, right = as_number(left, context), as_number(right, context)
    elif left.kind in UNTYPED and right.kind in NUMBERS:
        left = cast(left, t.NUMERIC if right.kind == "decimal" else right.type, context)
    elif right.kind in UNTYPED and left.kind in NUMBERS:
        right = cast(right, t.NUMERIC if left.kind == "decimal" else left.type, context)
    if left.kind not in NUMBERS or right.kind not in NUMBERS:
        return date_arithmetic(left, symbol, right, context)
    result = result_type(left.type, symbol, right.type, context.flavour)
    if result.kind != "float":
        return _applied(left, symbol, right, result, context)
    term = _applied(cast(left, t.DOUBLE, context), symbol, cast(right, t.DOUBLE, context), result, context)
    scale = finest(*(0 if operand.kind == "int" else operand.type.scale for operand in (left, right)))
    if not context.mysql or scale is None:
        return term
    # What is computed from a DOUBLE(M,D) is shown with a fixed number of digits too.
    return term.retyped(replace(result, scale=scale + MYSQL_DIVISION_DIGITS if symbol == "/" else scale))


def _applied(left: Term, symbol: str, right: Term, result: SqlType, context: StatementContext) -> Term:
    if _runs_natively(left, symbol, right, result):
        sql = f"{left.sql} {symbol} {right.sql}"
        # Narrowing the result makes DuckDB report an overflow where the server would.
        return native(f"CAST({sql} AS INT{(result.size or 0) // 8})" if result.kind == "int" else sql, result)
    return context.call(_compute, [left, right], result, context.flavour, symbol, result)


def _runs_natively(left: Term, symbol: str, right: Term, result: SqlType) -> bool:
    if symbol not in "+-*" or (left.constant and right.constant) or result.unsigned or result == t.REAL:
        return False
    return symbol != "*" or left.type.stored + right.type.stored <= _NATIVE_PRODUCT_SCALE


def _compute(flavour: Flavour, symbol: str, result: SqlType, left: Any, right: Any) -> Any:
    if symbol in ("/", "%", "DIV") and not right:
        raise StrictModeError(Fault.DIVISION_BY_ZERO()) if flavour is MYSQL else Fault.DIVISION_BY_ZERO()
    if result.kind == "float":
        return fit(_FLOATING[symbol](left, right), result, flavour)
    exact = _EXACT.get(symbol, EXACT.divide)(Decimal(left), Decimal(right))
    if symbol == "/" and flavour is POSTGRES and result.kind == "decimal":
        exact = rounded(exact, postgres_quotient_digits(Decimal(left), Decimal(right)))
    elif symbol in ("/", "DIV"):
        exact = rounded(exact, result.stored, ROUND_DOWN)
    try:
        return fit(exact, result, flavour)
    except RefusedError:
        raise Fault.OVERFLOW(str(result).upper() if flavour is MYSQL else result) from None
