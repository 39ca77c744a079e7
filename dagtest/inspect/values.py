"""Looking into operators and their arguments."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from dagtest.airflow.private import DOCKER_TASK, KUBERNETES_TASK, VIRTUALENV_OPERATOR
from dagtest.model.sql import MADE_UP

_MAX_DEPTH = 32
_SQL = re.compile(
    r"(?:\s|--.*\n)*(?:SELECT\s[\s\S]*\bFROM\s|WITH\s+\w+\s+AS\s*\(|INSERT\s+(?:INTO|OVERWRITE)\s|DELETE\s+FROM\s"
    r"|MERGE\s+INTO\s|UPDATE\s+\S+\s+SET\s|COPY\s+\S+\s+(?:FROM|TO)\s|CALL\s+[\w.`-]+\("
    r"|(?:CREATE(?:\s+OR\s+REPLACE)?|DROP|ALTER|TRUNCATE)\s+(?:\w+\s+)?(?:TABLE|VIEW)\s)",
    re.IGNORECASE,
)


def is_a(value: object, *names: str) -> bool:
    """Test by class name, which spares importing providers and holds across their moves."""
    return is_subclass(type(value), *names)


def is_subclass(value: object, *names: str) -> bool:
    return isinstance(value, type) and any(kind.__name__ in names for kind in value.__mro__)


def own_classes(operator: type) -> list[type]:
    """An operator's class and its bases, short of BaseOperator."""
    classes = list(operator.__mro__)
    return classes[: next(index for index, kind in enumerate(classes) if kind.__name__ in ("BaseOperator", "object"))]


def is_stock(task: object) -> bool:
    """Whether its class is Airflow's or a provider's."""
    return type(task).__module__.startswith("airflow.")


def is_isolated(task: object) -> bool:
    """Whether the task runs its function in another interpreter, apart from its module."""
    return any(kind.base_of(type(task)) for kind in (VIRTUALENV_OPERATOR, DOCKER_TASK, KUBERNETES_TASK))


def asset_name(asset: object) -> str | None:
    name = getattr(asset, "uri", None) or getattr(asset, "name", None)
    return name if isinstance(name, str) else None


def strings(value: object, *, keys: bool = False, depth: int = 0) -> Iterator[str]:
    """The strings in nested containers."""
    if isinstance(value, dict):
        value = [*value.values(), *value] if keys else list(value.values())
    if isinstance(value, str):
        yield value
    elif depth < _MAX_DEPTH and isinstance(value, list | tuple | set):
        for item in value:
            yield from strings(item, keys=keys, depth=depth + 1)


def has_made_up(value: object) -> bool:
    return any(MADE_UP in text for text in strings(value))


def known(value: object) -> bool:
    """Whether a value is text that does not wait for a real run."""
    return isinstance(value, str) and bool(value) and MADE_UP not in value and "{{" not in value and "{%" not in value


def looks_like_sql(value: object) -> bool:
    return isinstance(value, str) and bool(_SQL.match(value))


def dig(value: Any, *path: str) -> Any:
    """Follow keys through dicts, in camelCase or snake_case as Google's APIs do, or attributes through objects."""
    for name in path:
        if isinstance(value, Mapping):
            value = value[name] if name in value else _under_other_spelling(value, name)
        else:
            value = None if isinstance(value, str) else getattr(value, name, None)
    return value


def _under_other_spelling(values: Mapping[Any, Any], name: str) -> Any:
    folded = name.replace("_", "").lower()
    return next((value for key, value in values.items() if str(key).replace("_", "").lower() == folded), None)


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | set):
        return list(value)
    return [] if value is None else [value]


def as_text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    try:
        return json.dumps(value, indent=2, ensure_ascii=False, default=_describe)
    except (TypeError, ValueError, RecursionError):
        return _describe(value)


def _describe(value: object) -> str:
    """Show a value without its memory address, which would differ between checks."""
    text = repr(sorted(value, key=repr)) if isinstance(value, set) else str(value)
    return f"<{type(value).__name__}>" if " at 0x" in text else text


def error_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
