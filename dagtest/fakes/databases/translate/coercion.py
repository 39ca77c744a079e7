"""Which types meet, and how one becomes another."""

from collections.abc import Sequence
from dataclasses import replace

from dagtest.fakes.databases.errors import Fault, only_in_postgres
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.storage.physical import physical
from dagtest.fakes.databases.translate.terms import StatementContext, Term, column, constant, native, truth
from dagtest.fakes.databases.values import convert
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.collation import inheriting
from dagtest.fakes.databases.values.fitting import integer_range
from dagtest.fakes.databases.values.read import leading_number, read
from dagtest.fakes.databases.values.types import MOMENTS, NUMBERS, UNTYPED, SqlType
from dagtest.fakes.databases.values.zones import convert_zone


def cast(term: Term, target: SqlType, context: StatementContext) -> Term:
    source = term.type
    if source == target:
        return term
    if term.kind == "null" or (term.constant and term.value is None):
        return constant(None, target)
    if term.constant and (term.kind in ("unknown", "text") or target.kind == "decimal"):
        return _cast_constant(term, target, context)
    if target == t.NUMERIC and source.kind in ("int", "decimal"):
        return cast(term, t.decimal(0), context) if source.kind == "int" else term
    if not term.constant and _is_lossless(source, target):
        return column(term.sql, target) if physical(source) == physical(target) else native(term.sql, target)
    if not term.constant and source.kind in ("int", "decimal") and target == t.DOUBLE:
        # DuckDB's direct cast of a wide decimal is off in the last digit.
        return native(f"CAST({term.sql} AS VARCHAR)", target)
    return context.call(convert.cast, [term], target, context.flavour, source, target)


def _cast_constant(term: Term, target: SqlType, context: StatementContext) -> Term:
    if target == t.NUMERIC and term.kind != "float":
        digits = -read(str(term.value), target, context.flavour).as_tuple().exponent
        target = t.decimal(min(max(digits, 0), t.MAX_SCALE))
    if term.kind == "unknown":
        # Postgres reads a literal while it parses, so a bad one fails even if no row needs it.
        return constant(convert.cast(context.flavour, term.type, target, term.value), target)
    return context.call(convert.cast, [term], target, context.flavour, term.type, target)


def _is_lossless(source: SqlType, target: SqlType) -> bool:
    match source.kind, target.kind:
        case "text", "text":
            return not (target.size or target.labels or target.padded)
        case "int", "int":
            inner, outer = integer_range(source), integer_range(target)
            return outer.start <= inner.start and inner.stop <= outer.stop and target.name != "year"
        case "int" | "decimal", "decimal":
            return target.size is None and source.stored <= target.stored
        case "float", "float":
            return target == t.DOUBLE
        case ("bool", "int") | ("date" | "timestamp" | "timestamptz", "date"):
            return True
    return source.kind in MOMENTS and target.kind in MOMENTS and target.scale in (None, t.MAX_FRACTION)


def typed(term: Term, context: StatementContext) -> Term:
    """A literal that nothing gave a type is text."""
    return cast(term, t.TEXT, context) if term.kind in UNTYPED else term


def in_zone(term: Term, context: StatementContext, *, from_utc: bool) -> Term:
    """MySQL keeps a TIMESTAMP in UTC, and shows it in the session's zone."""
    if (zone := context.session.zone) is None:
        return term
    zones = [constant(name, t.TEXT) for name in (("UTC", zone) if from_utc else (zone, "UTC"))]
    return context.call(
        convert_zone, [term, *zones, constant(True, t.BOOL)], replace(t.DATETIME, scale=term.type.scale)
    )


def with_padding(term: Term, context: StatementContext) -> Term:
    """Postgres's patterns, and a few functions, see the spaces that fill a CHAR(n)."""
    if context.flavour is POSTGRES and term.type.padded and term.type.size:
        return native(f"rpad({term.sql}, {term.type.size}, ' ')", t.TEXT)
    return term


def as_shown(term: Term, context: StatementContext) -> Term:
    """Drop the extra digits that MySQL carries through a computation."""
    scale = term.type.scale
    if term.kind == "decimal" and scale is not None and scale < term.type.stored:
        return cast(term, t.decimal(scale), context)
    return term


def as_number(term: Term, context: StatementContext) -> Term:
    """MySQL computes with anything."""
    if term.kind in (*MOMENTS, "time"):
        return cast(term, t.decimal(term.type.scale) if term.type.scale else t.BIGINT, context)
    if term.kind in ("bool", "null") or term.type.labels or term.type.name == "year":
        return cast(term, t.BIGINT, context)
    if term.type.name == "bit":
        return cast(term, t.UNSIGNED, context)
    if term.origin and term.origin.field and term.type.name.endswith("text"):
        return context.call(_number_without_warning, [term], t.DOUBLE)
    return term if term.kind in NUMBERS else cast(term, t.DOUBLE, context)


def _number_without_warning(text: str) -> float:
    """MySQL warns of a VARCHAR column that holds no number, but not of a TEXT column."""
    return float(leading_number(text, t.DOUBLE, warns=False))


def as_condition(term: Term, context: StatementContext) -> Term:
    if term.kind in ("bool", *UNTYPED):
        return cast(term, t.BOOL, context)
    if context.mysql or (context.flavour is REDSHIFT and term.kind == "int"):
        return truth(f"{as_number(term, context).sql} <> 0")
    raise only_in_postgres(context.flavour, Fault.MISMATCH(f"a condition must be type boolean, not {term.type.name}"))


def converts_implicitly(source: SqlType, target: SqlType, context: StatementContext) -> bool:
    if context.mysql or source.kind in UNTYPED:
        return True
    for ladder in (NUMBERS, MOMENTS):
        if source.kind in ladder and target.kind in ladder:
            return ladder.index(source.kind) <= ladder.index(target.kind)
    if source.kind == target.kind:
        return source.element is None or converts_implicitly(source.item, target.item, context)
    return context.flavour is REDSHIFT and target.kind == "text" and source.kind in (*NUMBERS, *MOMENTS)


def check_assignable(source: SqlType, target: SqlType, name: str, context: StatementContext) -> None:
    if context.flavour is POSTGRES:
        fits = _postgres_assigns(source, target, context)
    else:
        needs_parsing = source.kind == "text" and target.kind in ("bool", *NUMBERS, *MOMENTS)
        fits = context.mysql or context.saw_guessed_types or not needs_parsing
    if not fits:
        message = f'column "{name}" is of type {target.name} but expression is of type {source.name}'
        raise only_in_postgres(context.flavour, Fault.MISMATCH(message))


def _postgres_assigns(source: SqlType, target: SqlType, context: StatementContext) -> bool:
    if target.labels:
        return source.kind in UNTYPED or source.labels == target.labels
    kinds = {source.kind, target.kind}
    related = any(kinds <= {*family} for family in (NUMBERS, (*MOMENTS, "time"), ("time", "interval")))
    return related or target.kind == "text" or converts_implicitly(source, target, context)


def common_type(types: Sequence[SqlType], context: StatementContext) -> SqlType | None:
    """The type of a CASE, COALESCE or UNION over these types; None if Postgres has none."""
    known = list(dict.fromkeys(type_ for type_ in types if type_.kind not in UNTYPED))
    kinds = {type_.kind for type_ in known}
    if not known:
        return t.NULL if context.mysql else t.TEXT
    if kinds <= {*NUMBERS, "bool"} and kinds != {"bool"} and (context.mysql or "bool" not in kinds):
        return _common_number(known, "unknown" in {type_.kind for type_ in types}, context)
    if kinds <= {*MOMENTS}:
        return _common_moment(known, context)
    if len(known) == 1:
        return replace(known[0].unbounded(), labels=()) if context.mysql else known[0].unbounded()
    if kinds == {"array"}:
        element = common_type([type_.item for type_ in known], context)
        return element and t.array(element)
    if context.mysql and any(type_.kind == "bytes" or type_.name == "bit" for type_ in known):
        return t.BYTES
    if kinds == {"text"} or (context.mysql and len(kinds) > 1):
        return inheriting(t.TEXT, known)
    return max(known, key=lambda type_: type_.scale or 0).unbounded() if len(kinds) == 1 else None


def _common_moment(types: list[SqlType], context: StatementContext) -> SqlType:
    widest = max(types, key=lambda type_: MOMENTS.index(type_.kind))
    if widest.kind == "date":
        return widest
    scale = finest(*(type_.scale for type_ in types if type_.kind != "date")) if context.mysql else None
    return replace(t.TIMESTAMP if widest.kind == "timestamp" else widest, scale=scale)


def finest(*scales: int | None) -> int | None:
    return None if None in scales else max(scale or 0 for scale in scales)


def _common_number(types: list[SqlType], with_literal: bool, context: StatementContext) -> SqlType:
    kinds = {type_.kind for type_ in types}
    if "float" in kinds:
        narrow = all(type_.size == 32 for type_ in types if type_.kind == "float" or context.mysql)
        return t.REAL if narrow else t.DOUBLE
    if "decimal" not in kinds:
        if any(type_.unsigned and type_.size == 64 for type_ in types):
            return t.UNSIGNED if all(type_.unsigned for type_ in types) else t.decimal(0)
        return t.BIGINT if context.mysql else max(types, key=lambda type_: type_.size or 0)
    scales = {type_.scale if type_.kind == "decimal" else 0 for type_ in types}
    stored = max(type_.stored for type_ in types)
    if context.flavour is POSTGRES and (len(scales) > 1 or with_literal):
        return replace(t.decimal(None, t.MAX_SCALE if with_literal else stored), name="decimal")
    return t.decimal(finest(*(type_.scale for type_ in types if type_.kind == "decimal")), stored)


def unify(terms: Sequence[Term], what: str, context: StatementContext) -> list[Term]:
    target = common_type([term.type for term in terms], context)
    if target is None:
        names = " and ".join(dict.fromkeys(term.type.name for term in terms if term.kind not in UNTYPED))
        raise only_in_postgres(context.flavour, Fault.MISMATCH(f"{what} types {names} cannot be matched"))
    if target == t.NUMERIC:
        target = replace(target, name="decimal")
    return [cast(term, target, context) for term in terms]
