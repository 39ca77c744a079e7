"""Which types meet, and how one becomes another."""

from collections.abc import Sequence
from dataclasses import replace

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError, only_in_postgres
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.storage.physical import physical
from dagtest.fakes.databases.translate.terms import Context, Term, column, constant, native
from dagtest.fakes.databases.values import convert
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.read import read
from dagtest.fakes.databases.values.types import MOMENTS, NUMBERS, UNTYPED, SqlType


def cast(term: Term, target: SqlType, context: Context) -> Term:
    source = term.type
    if source == target:
        return term
    if term.kind == "null" or (term.constant and term.value is None):
        return constant(None, target)
    if term.constant and (term.kind in ("unknown", "text") or target.kind == "decimal"):
        return _cast_constant(term, target, context)
    if target.kind == "decimal" and target.scale is None and source.kind in ("int", "decimal") and target == t.NUMERIC:
        return cast(term, t.decimal(0), context) if source.kind == "int" else term
    if not term.constant and _is_lossless(source, target):
        return column(term.sql, target) if physical(source) == physical(target) else native(term.sql, target)
    if not term.constant and source.kind in ("int", "decimal") and target == t.DOUBLE:
        # DuckDB's direct cast of a wide decimal is off in the last digit.
        return native(f"CAST({term.sql} AS VARCHAR)", target)
    return context.call(convert.cast, [term], target, context.flavour, source, target)


def _cast_constant(term: Term, target: SqlType, context: Context) -> Term:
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
            return (source.size or 0) <= (target.size or 0) and source.unsigned == target.unsigned
        case "int" | "decimal", "decimal":
            return target.size is None and source.stored <= target.stored
        case "float", "float":
            return target == t.DOUBLE
        case ("bool", "int") | ("date" | "timestamp" | "timestamptz", "date"):
            return True
    return source.kind in MOMENTS and target.kind in MOMENTS and target.scale in (None, 6)


def typed(term: Term, context: Context) -> Term:
    """A literal that nothing gave a type is text."""
    return cast(term, t.TEXT, context) if term.kind in UNTYPED else term


def as_shown(term: Term, context: Context) -> Term:
    """Drop the extra digits that MySQL carries through a computation."""
    scale = term.type.scale
    if term.kind == "decimal" and scale is not None and scale < term.type.stored:
        return cast(term, t.decimal(scale), context)
    return term


def as_number(term: Term, context: Context) -> Term:
    """MySQL computes with anything."""
    if term.kind in ("bool", "null") or term.type.labels or (term.kind in MOMENTS and not term.type.scale):
        return cast(term, t.BIGINT, context)
    return term if term.kind in NUMBERS else cast(term, t.DOUBLE, context)


def as_condition(term: Term, context: Context) -> Term:
    if term.kind in ("bool", *UNTYPED):
        return cast(term, t.BOOL, context)
    if context.mysql or (context.flavour is REDSHIFT and term.kind == "int"):
        return Term(f"({as_number(term, context).sql} <> 0)", t.BOOL)
    raise only_in_postgres(context.flavour, Fault.MISMATCH(f"a condition must be type boolean, not {term.type.name}"))


def converts_implicitly(source: SqlType, target: SqlType, context: Context) -> bool:
    if context.mysql or source.kind in UNTYPED:
        return True
    for ladder in (NUMBERS, MOMENTS):
        if source.kind in ladder and target.kind in ladder:
            return ladder.index(source.kind) <= ladder.index(target.kind)
    if source.kind == target.kind:
        return source.element is None or converts_implicitly(source.item, target.item, context)
    return context.flavour is REDSHIFT and target.kind == "text" and source.kind in (*NUMBERS, *MOMENTS)


def check_assignable(source: SqlType, target: SqlType, name: str, context: Context) -> None:
    kinds = {source.kind, target.kind}
    if target.labels and context.flavour is POSTGRES:
        allowed = source.kind in UNTYPED or source.labels == target.labels
    elif context.flavour is REDSHIFT:
        allowed = True
    else:
        allowed = (
            target.kind == "text" or kinds <= {*NUMBERS} or kinds <= {*MOMENTS, "time"} or kinds == {"time", "interval"}
        )
    if not (allowed or (converts_implicitly(source, target, context) and not target.labels) or context.mysql):
        raise Fault.MISMATCH(f'column "{name}" is of type {target.name} but expression is of type {source.name}')


def common_type(types: Sequence[SqlType], context: Context) -> SqlType | None:
    """The type of a CASE, COALESCE or UNION over these types; None if Postgres has none."""
    known = list(dict.fromkeys(type_ for type_ in types if type_.kind not in UNTYPED))
    kinds = {type_.kind for type_ in known}
    if not known:
        return t.NULL if context.mysql else t.TEXT
    if kinds <= {*NUMBERS, "bool"} and kinds != {"bool"} and (context.mysql or "bool" not in kinds):
        return _common_number(known, "unknown" in {type_.kind for type_ in types}, context)
    if kinds <= {*MOMENTS}:
        widest = max(known, key=lambda type_: MOMENTS.index(type_.kind))
        scales = [type_.scale for type_ in known if type_.kind != "date"]
        scale = max(filter(None, scales), default=0) if context.mysql and None not in scales else None
        return replace(widest if widest.kind != "timestamp" else t.TIMESTAMP, scale=scale if scales else None)
    if len(known) == 1:
        return replace(known[0].unbounded(), labels=()) if context.mysql else known[0].unbounded()
    if kinds == {"array"}:
        element = common_type([type_.item for type_ in known], context)
        return element and t.array(element)
    if context.mysql and "bytes" in kinds:
        return t.BYTES
    if kinds == {"text"} or (context.mysql and len(kinds) > 1):
        return replace(t.TEXT, binary=any(type_.binary for type_ in known))
    return known[0].unbounded() if len(kinds) == 1 else None


def _common_number(types: list[SqlType], with_literal: bool, context: Context) -> SqlType:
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
    return t.decimal(None if None in scales else max(filter(None, scales), default=0), stored)


def unify(terms: Sequence[Term], what: str, context: Context) -> list[Term]:
    target = common_type([term.type for term in terms], context)
    if target is None:
        names = " and ".join(dict.fromkeys(term.type.name for term in terms if term.kind not in UNTYPED))
        raise only_in_postgres(context.flavour, Fault.MISMATCH(f"{what} types {names} cannot be matched"))
    if target == t.NUMERIC:
        target = replace(target, name="decimal")
    return [cast(term, target, context) for term in terms]


def comparable(terms: Sequence[Term], operator: str, context: Context) -> list[Term]:
    """Convert the operands of a comparison to the type in which the server compares them."""
    kinds = {term.kind for term in terms} - {*UNTYPED}
    if "json" in kinds:
        return _comparable_json(terms, operator, context)
    if context.mysql and len(kinds) > 1:
        terms = _mysql_operands(terms, kinds, context)
    elif context.flavour is REDSHIFT and "text" in kinds and kinds & {*MOMENTS}:
        terms = [cast(term, t.TIMESTAMP, context) if term.kind == "text" else term for term in terms]
    elif context.flavour is REDSHIFT and "text" in kinds and kinds & {*NUMBERS}:
        # Text becomes a decimal, and any other number becomes text.
        terms = [cast(term, t.NUMERIC if "decimal" in kinds else t.TEXT, context) for term in terms]
        kinds = {term.kind for term in terms}
    elif context.flavour is REDSHIFT and kinds == {"bool", "int"}:
        terms = [cast(term, t.BIGINT, context) for term in terms]
    if common_type([term.type for term in terms], context) is None:
        raise only_in_postgres(
            context.flavour, Fault.NO_OPERATOR(f" {operator} ".join(term.type.name for term in terms[:2]))
        )
    if "float" in kinds and kinds <= {*NUMBERS} and len(kinds) > 1:
        return [cast(term, t.DOUBLE, context) for term in terms]
    terms = unify(terms, operator, context)
    if context.flavour is REDSHIFT and terms[0].kind == "text":
        return [native(f"rtrim({term.sql}, ' ')", term.type) for term in terms]
    return list(terms) if operator in ("=", "<>") else [sortable(term, context) for term in terms]


def _mysql_operands(terms: Sequence[Term], kinds: set[str], context: Context) -> Sequence[Term]:
    if kinds & {*MOMENTS, "time"}:
        if "time" in kinds and kinds & {*MOMENTS, *NUMBERS}:
            raise UnsupportedError("comparing a TIME with a date or a number")
        target = t.TIME if "time" in kinds else t.TIMESTAMP
        if any(term.kind in NUMBERS and not term.constant for term in terms):
            raise UnsupportedError("comparing a date with a numeric expression")
        return [_mysql_moment(term, target, context) for term in terms]
    if kinds & {*NUMBERS, "bool"} and kinds & {"text", "bytes"}:
        whole = [term for term in terms if term.kind == "text" and term.constant and str(term.value).isdecimal()]
        return [cast(term, t.decimal(0), context) if term in whole else as_number(term, context) for term in terms]
    return terms


def _mysql_moment(term: Term, target: SqlType, context: Context) -> Term:
    if not term.constant:
        return cast(term, target, context)
    try:
        return constant(convert.store(context.flavour, term.type, target, term.value), target)
    except UnsupportedError:
        raise
    except SqlError as error:
        if type(error) is not SqlError or term.kind != "text" or term.value.startswith("0000"):
            raise UnsupportedError(f"comparing a date with {term.value!r}") from None
        raise Fault.BAD_DATE_OPERAND("DATETIME", term.value) from None


def _comparable_json(terms: Sequence[Term], operator: str, context: Context) -> list[Term]:
    if context.flavour is not POSTGRES or operator not in ("=", "<>") or any(term.type == t.JSON for term in terms):
        raise UnsupportedError(f"comparing JSON values with {operator}; extract text or a number first")
    return unify(terms, operator, context)


def sortable(term: Term, context: Context) -> Term:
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
