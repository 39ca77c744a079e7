"""Functions on numbers."""

import math
import random
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, StrictModeError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, POSTGRES_FAMILY, REDSHIFT, Flavour
from dagtest.fakes.databases.functions.registry import Call, bound, in_duckdb, rule, scalar
from dagtest.fakes.databases.translate.arithmetic import arithmetic
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Term, constant, native
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.show import EXACT, rounded

_ROUNDINGS = {
    "round": ROUND_HALF_UP, "trunc": ROUND_DOWN, "truncate": ROUND_DOWN, "floor": ROUND_FLOOR, "ceil": ROUND_CEILING,
    "ceiling": ROUND_CEILING,
}  # fmt: skip
_BIGINT_DIGITS = 19
_MYSQL_MOST_DIGITS = 30

for _name in ("sin", "cos", "tan", "asin", "acos", "atan", "degrees", "radians"):
    scalar(_name, "float", t.DOUBLE)(getattr(math, _name))
scalar("atan2", "float float", t.DOUBLE)(math.atan2)
scalar("atan", "float float", t.DOUBLE, [MYSQL])(math.atan2)
scalar("atan2", "float", t.DOUBLE, [MYSQL])(math.atan)
scalar("random", "", t.DOUBLE, POSTGRES_FAMILY, volatile=True)(random.random)
scalar("rand", "other?", t.DOUBLE, [MYSQL], volatile=True)(random.random)
scalar("strtol", "text int", t.BIGINT, [REDSHIFT])(int)
in_duckdb("pi", "", t.DOUBLE, "pi()", POSTGRES_FAMILY)
in_duckdb("pi", "", replace(t.DOUBLE, scale=6), "pi()", [MYSQL])


@rule("round floor ceil ceiling")
@rule("trunc", POSTGRES_FAMILY)
@rule("truncate", [MYSQL])
def rounding(call: Call) -> Term:
    context, mode = call.context, _ROUNDINGS[call.name]
    if context.flavour is REDSHIFT and [term.kind for term in call.terms] in (["timestamp"], ["timestamptz"], ["date"]):
        return cast(call.terms[0], t.DATE, context)
    if call.name == "truncate" and len(call.nodes) == 1:
        raise Fault.SYNTAX("TRUNCATE takes a number and a count of digits")
    value, *given = bound(call, "number" if mode in (ROUND_FLOOR, ROUND_CEILING) else "number int?")
    digits = given[0] if given else constant(0, t.BIGINT)
    if context.flavour is POSTGRES and value.kind == "float" and given:
        raise Fault.NO_FUNCTION(f"{call.name}({value.type.name}, integer)")
    if context.flavour is POSTGRES and value.kind == "int":
        value = cast(value, t.decimal(0) if given else t.DOUBLE, context)
    if value.kind == "float":
        return context.call(_round_float, [value, digits], t.DOUBLE, mode, context.flavour is REDSHIFT)
    if not digits.constant or digits.value is None:
        raise call.unsupported()
    result = value.type if value.kind == "int" else t.decimal(min(max(digits.value, 0), t.MAX_SCALE))
    if context.mysql and value.kind == "decimal" and mode in (ROUND_FLOOR, ROUND_CEILING):
        result = result if _may_exceed_bigint(value, call) else t.BIGINT
    return context.call(_round_exact, [value, digits], result, mode, result.kind == "int")


def _may_exceed_bigint(value: Term, call: Call) -> bool:
    """MySQL goes by the precision that an expression could have, which counting or summing makes large."""
    widened = any(node.name.lower() in ("count", "sum") for node in call.nodes[0].find_all(exp.Anonymous))
    return widened or (value.type.size or 0) - value.type.stored >= _BIGINT_DIGITS


def _round_exact(mode: str, whole: bool, value: int | Decimal, digits: int) -> int | Decimal:
    result = rounded(Decimal(value), max(min(digits, t.MAX_SCALE), -t.MAX_DIGITS), mode)
    return int(result) if whole else result


def _round_float(mode: str, half_up: bool, value: float, digits: int) -> float:
    """MySQL and Postgres leave a tie to C's rint, which rounds to even."""
    scale = 10.0 ** abs(digits)
    scaled = value * scale if digits >= 0 else value / scale
    whole = round(scaled) if mode == ROUND_HALF_UP and not half_up else int(rounded(Decimal(scaled), 0, mode))
    return whole / scale if digits >= 0 else whole * scale


@rule("abs")
def absolute(call: Call) -> Term:
    (value,) = bound(call, "number")
    widened = call.context.mysql and value.kind == "float" and value.type.size == 32
    return native(f"abs({value.sql})", replace(t.DOUBLE, scale=value.type.scale) if widened else value.type)


@rule("sign")
def sign(call: Call) -> Term:
    (value,) = bound(call, "number")
    result = t.decimal(0) if value.kind == "decimal" else t.DOUBLE
    return native(f"sign({value.sql})", t.BIGINT if call.context.mysql else result)


@rule("mod")
def remainder(call: Call) -> Term:
    left, right = call.arguments(2)
    return arithmetic(left, "%", right, call.context)


@rule("sqrt exp ln log log10 power pow")
@rule("log2", [MYSQL])
def transcendental(call: Call) -> Term:
    context, name = call.context, call.name
    if name == "log" and context.mysql and len(call.nodes) == 2:
        base, value = (context.call(_in_floats, [term], t.DOUBLE, "ln", MYSQL) for term in bound(call, "float float"))
        return arithmetic(value, "/", base, context)
    terms = bound(call, "number number" if name.startswith("pow") else "number")
    if name == "log":
        name = "ln" if context.mysql else "log10"
    kinds = {term.kind for term in terms}
    if context.flavour is POSTGRES and "decimal" in kinds and "float" not in kinds:
        return context.call(_precisely, terms, t.NUMERIC, name)
    return context.call(_in_floats, [cast(term, t.DOUBLE, context) for term in terms], t.DOUBLE, name, context.flavour)


def _in_floats(name: str, flavour: Flavour, *values: float) -> float | None:
    if name not in ("exp", "power", "pow") and (values[0] < 0 or (values[0] == 0 and name != "sqrt")):
        error = Fault.BAD_ARGUMENT(f"cannot take {name} of {values[0]}")
        if flavour is MYSQL and name == "sqrt":
            return None
        raise StrictModeError(error) if flavour is MYSQL else error
    return getattr(math, {"ln": "log", "power": "pow"}.get(name, name))(*values)


def _precisely(name: str, *values: Any) -> Decimal:
    """Postgres gives at least 16 significant digits."""
    result = getattr(EXACT, "power" if name == "pow" else name)(*map(Decimal, values))
    return rounded(result, min(max(16 - max(result.adjusted(), 0) - (name == "sqrt"), 0), t.MAX_SCALE))


@scalar("format", "number int other?", t.TEXT, [MYSQL])
def with_thousands(value: Any, digits: int) -> str:
    return f"{rounded(Decimal(str(value)), min(max(digits, 0), _MYSQL_MOST_DIGITS)):,f}"


@scalar("width_bucket", "float float float int", t.INT, POSTGRES_FAMILY)
def width_bucket(value: float, first: float, last: float, count: int) -> int:
    return min(max(math.floor(count * (value - first) / (last - first)) + 1, 0), count + 1)
