"""Values that stand in for a Variable, a connection or an XCom, shaped by their names and their use."""

import ast
import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from dagtest.datagen.shapes import JsonText, Shape, Uses
from dagtest.model.sql import MADE_UP

HOST = "dagtest-unknown.invalid"
"""No resolver answers for this top-level domain."""

_BY_LAST_WORD = {
    "url uri endpoint webhook": f"https://{HOST}/{{dashed}}",
    "host hostname server domain": HOST,
    "port": "8080",
    "dsn": "",
    "path dir directory folder home root file filename filepath": "/tmp/{plain}",
    "email mail emails recipient recipients": f"{{plain}}@{HOST}",
    "date day ds": "2024-01-01",
    "time timestamp at": "2024-01-01T00:00:00+00:00",
    "count days hours limit max min minutes number retries seconds size timeout workers": "1",
}
_TEMPLATES = {word: template for words, template in _BY_LAST_WORD.items() for word in words.split()}
_DATABASE_WORDS = {"database", "db", "pg", "postgres", "postgresql", "mysql", "sqlalchemy"}
# Google's projects and all buckets allow no underscore, and 30 characters at most.
_DASHED_WORDS = {"bucket", "project", "namespace", "cluster"}
_MAX_DASHED = 30
_SAYS_NOTHING = {"secret", "str", "string", "value", "prod", "dev", "staging"}


def placeholder(name: str, shape: Shape = None) -> Any:
    """Each name gets a value of its own, so that an error which shows it is traced to that name."""
    if isinstance(shape, JsonText):
        return json.dumps(placeholder(name, {} if shape.content is None else shape.content))
    if isinstance(shape, dict):
        return {key: placeholder(key, item) for key, item in shape.items()}
    if isinstance(shape, list):
        return [placeholder(name.removesuffix("s"), shape[0])]
    text = _text(name)
    return text if shape is None or isinstance(shape, str) else type(shape)(text) if text.isdigit() else shape


def names_text(name: str) -> bool:
    """Whether a name alone says that its value is one piece of text."""
    return _words(name)[-1] in {*_TEMPLATES, "id", "name", "uuid", "msg", "message"}


def is_traceable(value: object) -> bool:
    """Whether a placeholder is text that no real value resembles."""
    return isinstance(value, str) and "dagtest" in value


def uses_in(file: Path) -> Uses | None:
    try:
        return _uses(file.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None  # A template, or a member of a zip file.


@lru_cache(64)
def _uses(source: bytes) -> Uses:
    return Uses(ast.parse(source))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)] or ["value"]


def _text(name: str) -> str:
    words = _words(name)
    plain = "_".join([MADE_UP, *words])
    dashed = plain.replace("_", "-")
    kind = next((word for word in words[::-1] if word not in _SAYS_NOTHING), "")
    if kind in ("url", "uri", "dsn", "conn", "connection") and _DATABASE_WORDS.intersection(words):
        return f"{'mysql' if 'mysql' in words else 'postgresql'}://dagtest:dagtest@{HOST}/dagtest"
    if kind in _TEMPLATES:
        return _TEMPLATES[kind].format(plain=plain, dashed=dashed)
    return dashed[:_MAX_DASHED].rstrip("-") if _DASHED_WORDS.intersection(words) else plain
