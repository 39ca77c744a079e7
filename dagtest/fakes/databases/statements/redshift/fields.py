"""How Redshift's COPY turns the text of a field into a column's value."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_DOWN, Decimal
from typing import Any

from dagtest.fakes.databases.errors import Fault, RefusedError, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.functions.formats import parsed_moment
from dagtest.fakes.databases.statements.redshift.options import Options
from dagtest.fakes.databases.storage.tables import Field
from dagtest.fakes.databases.values.documents import read_json
from dagtest.fakes.databases.values.fitting import fit
from dagtest.fakes.databases.values.intervals import EPOCH
from dagtest.fakes.databases.values.read import read
from dagtest.fakes.databases.values.show import rounded
from dagtest.fakes.databases.values.types import DOUBLE, MOMENTS, SqlType

_DEFAULT_MOMENT = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?([+-]\d\d(:\d\d)?)?)?")
_MICROSECONDS = {"epochsecs": 1_000_000, "epochmillisecs": 1000}


def loaded_value(text: str | None, field: Field, options: Options) -> Any:
    value = None if text is None else _read(text, field.type, options)
    if value is None and field.required:
        raise Fault.BAD_COPY("Missing data for not-null field")
    return value if value is None else fit(value, field.type, REDSHIFT)


def _read(text: str, type_: SqlType, options: Options) -> Any:
    if type_.kind == "text":
        return _text(text, type_, options)
    if not text.strip():
        return None
    if type_.kind == "json":
        read_json(text)
        return text
    if type_.kind in MOMENTS:
        return _moment(text.strip(), type_, options)
    value = read(text, type_, REDSHIFT)
    truncates = type_.kind == "decimal" and "ROUNDEC" not in options
    return rounded(value, type_.stored, ROUND_DOWN) if truncates else value


def _text(text: str, type_: SqlType, options: Options) -> str | None:
    if (not text and "EMPTYASNULL" in options) or (text.isspace() and "BLANKSASNULL" in options):
        return None
    if "TRIMBLANKS" in options:
        text = text.rstrip()
    return text.encode()[: type_.size].decode(errors="ignore") if "TRUNCATECOLUMNS" in options else text


def _moment(text: str, type_: SqlType, options: Options) -> datetime | None:
    layout = "auto" if "PARQUET" in options else options.get("DATEFORMAT" if type_.kind == "date" else "TIMEFORMAT", "")
    try:
        moment = _in_layout(text, type_, layout)
    except RefusedError:
        if "ACCEPTANYDATE" in options:
            return None
        raise
    if not (layout or _DEFAULT_MOMENT.fullmatch(text)):
        raise UnsupportedError(f"loading {text!r} without DATEFORMAT or TIMEFORMAT; Redshift may refuse it")
    return moment


def _in_layout(text: str, type_: SqlType, layout: str) -> datetime:
    if unit := _MICROSECONDS.get(layout.lower()):
        return EPOCH + timedelta(microseconds=int(Decimal(read(text, DOUBLE, REDSHIFT)) * unit))
    if layout.lower() in ("", "auto"):
        return read(text, type_, REDSHIFT)
    # Here HH counts to 24 unless the layout has AM or PM.
    return parsed_moment(text, layout if re.search("(?i)[AP]M", layout) else re.sub(r"(?i)HH(?!\d)", "HH24", layout))
