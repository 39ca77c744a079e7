"""Writes values as the YAML that a person would: one row a line."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any

import yaml

from dagtest.repo.yamlfile import Node

_PLAIN = re.compile(r"[^\W\d](?:[\w./ @+-]*[\w./])?")
_PLAIN_KEY = re.compile(r"\w[\w./=@+-]*")
_RESERVED = {"null", "true", "false", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"}
_WIDTH = 100


def flow(value: Any) -> str:
    """On one line. Text is quoted wherever it could be taken for another type."""
    if isinstance(value, Node):
        is_bare = isinstance(value.value, str) and not value.quoted and set(value.value).isdisjoint(",[]{}\n")
        return str(value.value) if is_bare else flow(value.value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key_text(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, int | float | Decimal):
        return format(value, "f") if isinstance(value, Decimal) else repr(value)
    if isinstance(value, date | time):
        return value.isoformat()
    text = b64encode(value).decode() if isinstance(value, bytes) else str(value)
    if _PLAIN.fullmatch(text) and text.lower() not in _RESERVED:
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=float("inf")).rstrip("\n")


def key_text(key: Any) -> str:
    text = str(key)
    return text if _PLAIN_KEY.fullmatch(text) and text.lower() not in _RESERVED else flow(text)


def after_key(value: Any, indent: int) -> tuple[str, list[str]]:
    """What follows a key at this indentation: the rest of its line, and the lines below."""
    inner = " " * (indent + 2)
    if isinstance(value, Mapping) and value:
        return "", list(block(value, indent + 2))
    is_long = isinstance(value, list) and len(flow(value)) + indent > _WIDTH
    if isinstance(value, list) and (is_long or any(isinstance(item, Mapping | Node) for item in value)):
        return "", [f"{inner}- {flow(item)}" for item in value]
    if isinstance(value, str) and _fits_block(value):
        lines = [line and inner + line for line in value.removesuffix("\n").split("\n")]
        return " |" if value.endswith("\n") else " |-", lines
    return f" {flow(value)}", []


def block(mapping: Mapping[Any, Any], indent: int) -> Iterator[str]:
    for key, value in mapping.items():
        rest, lines = after_key(value, indent)
        yield f"{' ' * indent}{key_text(key)}:{rest}"
        yield from lines


def _fits_block(text: str) -> bool:
    lines = text.removesuffix("\n").split("\n")
    return "\n" in text and not text[0].isspace() and bool(lines[-1].strip()) and all(map(str.isprintable, lines))
