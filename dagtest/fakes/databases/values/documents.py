"""JSON values, which are held as text."""

import json
import re
from decimal import Decimal
from typing import Any, NoReturn

from dagtest.fakes.databases.errors import Fault

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")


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


def members(text: str) -> dict[str, str] | list[str] | None:
    """The parts of a valid object or array, each as it is written there. None for a scalar."""
    text = text.strip()
    if text[0] not in "[{":
        return None
    parts, position = [], 1
    while (start := _BETWEEN.match(text, position).end()) < len(text) - 1:  # type: ignore[union-attr]
        position = _DECODER.raw_decode(text, start)[1]
        parts.append(text[start:position])
    return parts if text[0] == "[" else dict(zip(map(json.loads, parts[::2]), parts[1::2], strict=True))


def json_text(text: str) -> str | None:
    """What Postgres's `->>` gives: a string without its quotes, and null for JSON's null."""
    return json.loads(text) if text.startswith(('"', "null")) else text
