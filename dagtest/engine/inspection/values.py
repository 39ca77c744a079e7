"""Looking into operators and their arguments."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from dagtest.model.sql import MADE_UP

_MAX_DEPTH = 32


def is_a(value: object, *names: str) -> bool:
    """Test by class name, which spares importing providers and holds across their moves."""
    return any(kind.__name__ in names for kind in type(value).__mro__)


def strings(value: Any, *, keys: bool = False, depth: int = 0) -> Iterator[str]:
    """The strings in nested containers."""
    if isinstance(value, str):
        yield value
    elif depth < _MAX_DEPTH and isinstance(value, dict | list | tuple | set):
        for item in [*value.values(), *(value if keys else ())] if isinstance(value, dict) else value:
            yield from strings(item, keys=keys, depth=depth + 1)


def known(value: object) -> bool:
    """Whether a value is text that does not wait for a real run."""
    return isinstance(value, str) and bool(value) and MADE_UP not in value and "{{" not in value and "{%" not in value


def dig(value: Any, *path: str) -> Any:
    """Follow keys through dicts, in camelCase or snake_case as Google's APIs do, or attributes through objects."""
    for name in path:
        if isinstance(value, Mapping):
            folded = name.replace("_", "").lower()
            value = next((item for key, item in value.items() if str(key).replace("_", "").lower() == folded), None)
        else:
            value = None if isinstance(value, str) else getattr(value, name, None)
    return value


def as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple | set) else [value]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    try:
        return json.dumps(value, indent=2, ensure_ascii=False, default=_describe)
    except (TypeError, ValueError, RecursionError):
        return _describe(value)


def _describe(value: object) -> str:
    """An address in a repr would make two checks differ."""
    text = repr(sorted(value, key=repr)) if isinstance(value, set) else str(value)
    return f"<{type(value).__name__}>" if " at 0x" in text else text
