"""The fields of a request, read as Google's APIs read them."""

import re
from collections.abc import Mapping
from typing import Any

from dagtest.fakes.bigquery.errors import BigQueryError

_USERS_OWN_KEYS = ("labels", "structValues", "tableDefinitions", "resourceTags")
_LABEL = re.compile(r"[\w-]{0,63}")


def flag(config: Mapping[str, Any], key: str) -> bool:
    return str(config.get(key)).lower() == "true"


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))


def camel_cased(value: Any) -> Any:
    """The API also takes its fields by their names in snake case."""
    if isinstance(value, list):
        return list(map(camel_cased, value))
    if not isinstance(value, dict):
        return value
    fields = {camel_case(key): inner for key, inner in value.items()}
    return {key: inner if key in _USERS_OWN_KEYS else camel_cased(inner) for key, inner in fields.items()}


def check_labels(labels: Mapping[str, Any] | None) -> None:
    for key, value in (labels or {}).items():
        for part, text in ("key", key), ("value", "" if value is None else str(value)):
            if not _LABEL.fullmatch(text) or text != text.lower() or (part == "key" and not text[:1].isalpha()):
                raise BigQueryError(f'Label {part} "{text}" has invalid characters.')
