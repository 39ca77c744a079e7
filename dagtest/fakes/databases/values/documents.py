"""JSON values, which are held as text."""

import json
from decimal import Decimal
from typing import Any, NoReturn

from dagtest.fakes.databases.errors import Fault


def read_json(text: str) -> Any:
    """Fractions become Decimals, so that their digits survive."""
    try:
        return json.loads(text, parse_float=Decimal, parse_constant=_refuse)
    except ValueError as error:
        raise Fault.BAD_JSON(error) from None


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def show_json(value: Any, *, floats: bool = False) -> str:
    """As jsonb and MySQL print it: shorter keys first. With `floats`, fractions are doubles, as in MySQL."""
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: (len(key.encode()), key.encode()))
        return "{" + ", ".join(f"{show_json(key)}: {show_json(value[key], floats=floats)}" for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(show_json(item, floats=floats) for item in value) + "]"
    if isinstance(value, Decimal):
        return repr(float(value)) if floats else f"{value:f}"
    return json.dumps(value, ensure_ascii=False)


def json_text(value: Any) -> str | None:
    """What Postgres's `->>` gives: a string without its quotes, and null for JSON's null."""
    return value if value is None or isinstance(value, str) else show_json(value)
