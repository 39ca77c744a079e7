"""TO_CHAR, TO_DATE and TO_TIMESTAMP."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, POSTGRES_FAMILY
from dagtest.fakes.databases.functions.registry import Call, bound, rule
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.intervals import DAY, EPOCH, IntervalValue
from dagtest.fakes.databases.values.show import rounded

_STRFTIME = {
    "YYYY": "%Y", "IYYY": "%G", "YY": "%y", "MONTH": "%B", "MON": "%b", "MM": "%m", "DDD": "%j", "DD": "%d",
    "DAY": "%A", "DY": "%a", "HH24": "%H", "HH12": "%I", "HH": "%I", "MI": "%M", "SS": "%S", "US": "%f",
    "MS": "%f", "AM": "%p", "PM": "%p", "IW": "%V", "ID": "%u",
}  # fmt: skip
_PIECE = re.compile(rf'"([^"]*)"|(FM|TM)?({"|".join(_STRFTIME)}|WW|Q|D)(?!TH)|([^a-z])|(.)', re.IGNORECASE | re.DOTALL)
_NAME_WIDTH = 9


def _pieces(layout: str) -> Iterator[tuple[str, bool, str]]:
    """Literal text, or a field and whether it is unpadded."""
    for quoted, unpadded, field, mark, letter in _PIECE.findall(layout):
        if letter and (letter not in "TZ" or "TZ" in layout):
            raise UnsupportedError(f"the date format {layout!r}")
        yield quoted or mark or letter, bool(unpadded), field


@rule("to_char", POSTGRES_FAMILY)
def to_char(call: Call) -> Term:
    if call.arguments(2)[0].kind in t.NUMBERS:
        return call.context.call(_number_text, bound(call, "number text"), t.TEXT)
    if call.terms[0].kind in ("text", "unknown") and call.context.flavour is POSTGRES:
        raise Fault.NO_FUNCTION(f"to_char({call.terms[0].type.name}, unknown)")
    if call.terms[0].kind in ("interval", "time"):
        return call.context.call(
            _clock_text, [cast(call.terms[0], t.INTERVAL, call.context), bound(call, "any text")[1]], t.TEXT
        )
    return call.context.call(_moment_text, bound(call, "moment text"), t.TEXT)


def _moment_text(moment: datetime, layout: str) -> str:
    return "".join(_field_text(moment, field, unpadded) if field else text for text, unpadded, field in _pieces(layout))


def _clock_text(span: IntervalValue, layout: str) -> str:
    if not 0 <= span.micros < DAY or {field.upper() for _, _, field in _pieces(layout)} - {"", "HH24", "MI", "SS"}:
        raise UnsupportedError(f"the format {layout!r} for this interval")
    return _moment_text(EPOCH + timedelta(microseconds=span.micros), layout)


def _field_text(moment: datetime, field: str, unpadded: bool) -> str:
    key = field.upper()
    computed = {
        "Q": str((moment.month + 2) // 3),
        "D": str(moment.isoweekday() % 7 + 1),
        "WW": f"{(moment.timetuple().tm_yday + 6) // 7:02}",
        "MS": f"{moment.microsecond // 1000:03}",
    }
    text = computed.get(key) or moment.strftime(_STRFTIME[key])
    if text.isdigit():
        return str(int(text)) if unpadded else text
    text = text.upper() if field[:2].isupper() else text.lower() if field[0].islower() else text
    return text.ljust(_NAME_WIDTH) if key in ("MONTH", "DAY") and not unpadded else text


def _number_text(value: Any, layout: str) -> str:
    match = re.fullmatch(r"(FM)?([09][09,]*)(?:\.(0*)(9*))?", layout.upper().replace("G", ",").replace("D", "."))
    if match is None:
        raise UnsupportedError(f"the number format {layout!r}")
    unpadded, places, fixed, optional = (part or "" for part in match.groups())
    number = rounded(Decimal(str(value)), len(fixed + optional))
    whole, _, fraction = f"{abs(number):f}".partition(".")
    whole = whole.lstrip("0") if fraction else whole
    digits = list(whole.zfill(len(places.replace(",", "").lstrip("9"))))
    shown = ""
    for place in reversed(places):
        shown = ("," if place == "," else digits.pop()) + shown if digits else shown
    if digits:
        raise UnsupportedError(f"the number format {layout!r} for {value}, which is too wide for it")
    if fraction:
        shown += "." + (fraction[: len(fixed)] + fraction[len(fixed) :].rstrip("0") if unpadded else fraction)
    shown = "-" * (number < 0) + ("0." if shown == "." else shown)
    return shown if unpadded else shown.rjust(len(layout) + 1)


@rule("to_number", POSTGRES_FAMILY)
def to_number(call: Call) -> Term:
    text, layout = bound(call, "text text")
    shape = re.fullmatch(r"(?:FM)?([09,G]+)(?:[.D]([09]+))?", str(layout.value).upper())
    if shape is None:
        raise UnsupportedError(f"reading the number format {layout.value!r}")
    places = len(re.sub("[,G]", "", shape[1])), len(shape[2] or "")
    return call.context.call(_number_in, [text], t.decimal(None, places[1]), *places, shape[1].isdigit())


def _number_in(whole: int, fraction: int, plain: bool, text: str) -> Decimal:
    """Only text that fits the format is read; what the servers make of other text is surprising."""
    digits = text.strip() if plain else text.strip().replace(",", "")
    if not re.fullmatch(rf"-?\d{{1,{whole}}}(\.\d{{0,{fraction}}})?", digits):
        raise UnsupportedError(f"reading {text!r} with a number format that it does not fit")
    return Decimal(digits)


@rule("to_date to_timestamp", POSTGRES_FAMILY)
def from_text(call: Call) -> Term:
    context = call.context
    if call.name == "to_timestamp" and len(call.nodes) == 1 and context.flavour is POSTGRES:
        return context.call(moment_at, bound(call, "float"), t.TIMESTAMPTZ)
    if context.flavour is POSTGRES and call.arguments(2)[0].kind in (*t.MOMENTS, *t.NUMBERS):
        raise Fault.NO_FUNCTION(f"{call.name}({call.terms[0].type.name}, unknown)")
    if context.flavour is POSTGRES:
        moment = context.call(parsed_moment, bound(call, "text text"), t.TIMESTAMPTZ)
    else:
        moment = context.call(_parsed_in_redshift, bound(call, "text text bool?"), t.TIMESTAMPTZ)
    return cast(moment, t.DATE, context) if call.name == "to_date" else moment


def _parsed_in_redshift(text: str, layout: str, strict: bool = False) -> datetime:
    try:
        return parsed_moment(text, layout)
    except SqlError as error:
        if strict or error.fault is not Fault.DATE_RANGE or not any(map(str.isdigit, text)):
            raise
        raise UnsupportedError(f"carrying the date {text!r} over into the next month") from None


def moment_at(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


def parsed_moment(text: str, layout: str) -> datetime:
    """Any separator stands for any other, and text past the last field is ignored."""
    pieces = [(literal, field.upper()) for literal, _, field in _pieces(layout)]
    if "YYYY" not in layout.upper() or any(field not in ("", *_STRFTIME) for _, field in pieces):
        raise UnsupportedError(f"reading the date format {layout!r}")
    pattern = "".join(_STRFTIME[field] if field else literal for literal, field in pieces)
    pattern, spaced = re.sub(r"[^\w%]", " ", pattern), re.sub(r"\W", " ", text.strip())
    try:
        return datetime.strptime(spaced, pattern)
    except ValueError as error:
        rest = str(error).partition("unconverted data remains: ")[2]
        if rest and not rest[0].isdigit():
            return datetime.strptime(spaced.removesuffix(rest), pattern)
        if "out of range" in str(error) or (text.strip() and not any(map(str.isdigit, text))):
            raise Fault.DATE_RANGE("date", text) from None
        raise UnsupportedError(f"reading {text!r} as {layout!r}") from None
