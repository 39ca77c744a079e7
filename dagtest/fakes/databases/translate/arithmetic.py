"""Arithmetic on numbers, with each server's result types and rounding."""

import math
import operator
from dataclasses import replace
from decimal import ROUND_DOWN, Decimal
from typing import Any

from sqlglot import exp

from dagtest.fakes.databases.errors import Fault, SqlError, StrictModeError, UnsupportedError, only_in_postgres
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour
from dagtest.fakes.databases.translate.calendar import date_arithmetic, mysql_shift
from dagtest.fakes.databases.translate.coercion import as_number, cast
from dagtest.fakes.databases.translate.scope import Scope, translate, translate_all, translates
from dagtest.fakes.databases.translate.terms import Context, Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.convert import fit
from dagtest.fakes.databases.values.show import EXACT, rounded
from dagtest.fakes.databases.values.types import NUMBERS, UNTYPED, SqlType

_SYMBOLS = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "DIV"}
_BITWISE = {exp.BitwiseAnd: operator.and_, exp.BitwiseOr: operator.or_, exp.BitwiseXor: operator.xor}
_EXACT = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply, "/": EXACT.divide, "%": EXACT.remainder}
_FLOATING = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod}
_MYSQL_DIVISION_DIGITS = 4
_MYSQL_WORD_DIGITS = 9


@translates(*_SYMBOLS)
def binary_operator(node: exp.Binary, scope: Scope) -> Term:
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
def minus(node: exp.Neg, scope: Scope) -> Term:
    term = translate(node.this, scope)
    if term.constant and term.kind in NUMBERS and term.value is not None and not term.type.unsigned:
        return constant(EXACT.minus(term.value) if term.kind == "decimal" else -term.value, term.type)
    return arithmetic(term, "*", constant(-1, t.SMALLINT), scope.context)


@translates(*_BITWISE)
def bitwise(node: exp.Binary, scope: Scope) -> Term:
    terms = translate_all([node.this, node.expression], scope)
    if any(term.kind != "int" for term in terms):
        raise UnsupportedError("bit operations on anything but integers")
    mask, returns = (2**64 - 1, t.UNSIGNED) if scope.context.mysql else (-1, t.BIGINT)
    return scope.context.call(_masked, terms, returns, _BITWISE[type(node)], mask)


def _masked(apply: Any, mask: int, left: int, right: int) -> int:
    return apply(left, right) & mask


def arithmetic(left: Term, symbol: str, right: Term, context: Context) -> Term:
    if context.mysql:
        left, right = as_number(left, context), as_number(right, context)
    elif left.kind in UNTYPED and right.kind in NUMBERS:
        left = cast(left, t.NUMERIC if right.kind == "decimal" else right.type, context)
    elif right.kind in UNTYPED and left.kind in NUMBERS:
        right = cast(right, t.NUMERIC if left.kind == "decimal" else left.type, context)
    if left.kind not in NUMBERS or right.kind not in NUMBERS:
        return date_arithmetic(left, symbol, right, context)
    result = _result_type(left.type, symbol, right.type, context.flavour)
    if result.kind != "float":
        return _applied(left, symbol, right, result, context)
    term = _applied(cast(left, t.DOUBLE, context), symbol, cast(right, t.DOUBLE, context), result, context)
    scales = [0 if operand.kind == "int" else operand.type.scale for operand in (left, right)]
    if not context.mysql or None in scales:
        return term
    # What is computed from a DOUBLE(M,D) is shown with a fixed number of digits too.
    scale = max(filter(None, scales), default=0) + _MYSQL_DIVISION_DIGITS * (symbol == "/")
    return term.retyped(replace(result, scale=scale))


def _applied(left: Term, symbol: str, right: Term, result: SqlType, context: Context) -> Term:
    if _runs_natively(left, symbol, right, result):
        narrow = f"CAST({{}} AS INT{(result.size or 0) // 8})" if result.kind == "int" else "{}"
        return native(narrow.format(f"{left.sql} {symbol} {right.sql}"), result)
    return context.call(_compute, [left, right], result, context.flavour, symbol, result)


def _runs_natively(left: Term, symbol: str, right: Term, result: SqlType) -> bool:
    if symbol not in "+-*" or (left.constant and right.constant) or result.unsigned or result == t.REAL:
        return False
    return symbol != "*" or left.type.stored + right.type.stored <= 12


def _result_type(left: SqlType, symbol: str, right: SqlType, flavour: Flavour) -> SqlType:
    kinds = {left.kind, right.kind}
    if symbol == "DIV":
        return t.BIGINT
    if "float" in kinds:
        if symbol == "%" and flavour is not MYSQL:
            raise only_in_postgres(flavour, Fault.NO_OPERATOR(f"{left.name} % {right.name}"))
        return t.REAL if left == right == t.REAL and flavour is not MYSQL else t.DOUBLE
    if kinds == {"int"} and flavour is not MYSQL:
        return max(left, right, key=lambda type_: type_.size or 0)
    if kinds == {"int"} and symbol != "/":
        return t.UNSIGNED if left.unsigned or (right.unsigned and symbol != "%") else t.BIGINT
    first, second = (type_.scale if type_.kind == "decimal" else 0 for type_ in (left, right))
    stored = left.stored + right.stored if symbol == "*" else max(left.stored, right.stored)
    if first is None or second is None or (symbol == "/" and flavour is POSTGRES):
        return t.decimal(None, t.MAX_SCALE if symbol == "/" else stored)
    if flavour is REDSHIFT:
        return _redshift_decimal(_precision(left), first, symbol, _precision(right), second)
    if symbol == "/":
        return t.decimal(
            min(first + _MYSQL_DIVISION_DIGITS, t.MAX_SCALE), _mysql_quotient_digits(left.stored, right.stored)
        )
    return t.decimal(min(first + second, t.MAX_SCALE) if symbol == "*" else max(first, second), stored)


def _mysql_quotient_digits(left: int, right: int) -> int:
    """MySQL divides in words of nine digits, and keeps whole words."""
    words = [math.ceil(digits / _MYSQL_WORD_DIGITS) for digits in (left, right, left + right + _MYSQL_DIVISION_DIGITS)]
    return max(words[0] + words[1], words[2]) * _MYSQL_WORD_DIGITS


def _precision(type_: SqlType) -> int:
    return {16: 5, 32: 10, 64: 19}[type_.size or 64] if type_.kind == "int" else type_.size or t.MAX_DIGITS


def _redshift_decimal(p1: int, s1: int, symbol: str, p2: int, s2: int) -> SqlType:
    """The formulas of "Computations with numeric values" in Redshift's reference."""
    if symbol == "/":
        scale = max(4, s1 + p2 - s2 + 1)
        precision = p1 - s1 + s2 + scale
        if precision > t.MAX_DIGITS:
            scale = max(t.MAX_DIGITS + scale - precision, 4)
    elif symbol == "*":
        scale, precision = s1 + s2, p1 + p2 + 1
    else:
        scale = max(s1, s2)
        precision = max(p1 - s1, p2 - s2) + 1 + scale
    return replace(t.decimal(min(scale, t.MAX_SCALE)), size=min(precision, t.MAX_DIGITS))


def _compute(flavour: Flavour, symbol: str, result: SqlType, left: Any, right: Any) -> Any:
    if symbol in ("/", "%", "DIV") and not right:
        raise StrictModeError(Fault.DIVISION_BY_ZERO()) if flavour is MYSQL else Fault.DIVISION_BY_ZERO()
    if result.kind == "float":
        return fit(_FLOATING[symbol](left, right), result, flavour)
    exact = _EXACT.get(symbol, EXACT.divide)(Decimal(left), Decimal(right))
    if symbol == "/" and flavour is POSTGRES and result.kind == "decimal":
        exact = rounded(exact, _postgres_quotient_digits(Decimal(left), Decimal(right)))
    elif symbol in ("/", "DIV"):
        exact = rounded(exact, result.stored, ROUND_DOWN)
    try:
        return fit(exact, result, flavour)
    except UnsupportedError:
        raise
    except SqlError:
        raise Fault.OVERFLOW(str(result).upper() if flavour is MYSQL else result) from None


def _postgres_quotient_digits(left: Decimal, right: Decimal) -> int:
    """At least 16 significant digits, estimated from the leading digits in base 10,000."""
    weights = [number.adjusted() // 4 if number else 0 for number in (left, right)]
    leads = [int(abs(number).scaleb(-4 * weight)) for number, weight in zip((left, right), weights, strict=True)]
    own = (-int(number.normalize(EXACT).as_tuple().exponent) for number in (left, right))
    return max(16 - 4 * (weights[0] - weights[1] - (leads[0] <= leads[1])), *own, 0)
