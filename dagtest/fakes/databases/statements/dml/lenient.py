"""What MySQL stores under IGNORE, and in LOAD DATA LOCAL, when a value does not fit."""

from contextlib import suppress
from typing import Any

from dagtest.fakes.databases.errors import SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.values.fitting import fit
from dagtest.fakes.databases.values.read import leading_number
from dagtest.fakes.databases.values.types import NUMBERS, NUMERIC, SqlType


def lenient_value(value: Any, target: SqlType) -> Any:
    if target.kind == "text" and not target.labels and not target.name.endswith("text"):
        return ("" if value is None else str(value))[: target.size]
    if target.kind in NUMBERS:
        with suppress(SqlError):
            return fit(leading_number(str(value or 0), NUMERIC, warns=False), target, MYSQL)
    raise UnsupportedError(f"the value that MySQL would store for {value!r} in a column of type {target}")
