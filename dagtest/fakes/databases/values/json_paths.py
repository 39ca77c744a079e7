"""MySQL's paths into a JSON value."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.values.documents import sorted_keys

Step = str | int | slice | None
"""A key; a position, negative from the end; a slice for every item; or None for every member."""

_STEP = re.compile(r"""\.(?P<key>[^\W\d]\w*)|\."(?P<quoted>[^"\\]*)"|\[(?P<at>\d+)\]|(?P<mark>\[last\]|\[\*\]|\.\*)""")
_MARKS: dict[str, Step] = {"[last]": -1, "[*]": slice(None), ".*": None}


def steps_of(path: str) -> list[Step]:
    if not path.lstrip().startswith("$"):
        raise Fault.BAD_JSON_PATH(path)
    if _STEP.sub("", path) != "$":
        raise UnsupportedError(f"the JSON path {path!r}")
    return [_step(match) for match in _STEP.finditer(path)]


def _step(match: re.Match[str]) -> Step:
    if match["mark"]:
        return _MARKS[match["mark"]]
    return int(match["at"]) if match["at"] else match["key"] or match["quoted"]


def has_wildcard(steps: list[Step]) -> bool:
    return not all(isinstance(step, str | int) for step in steps)


def exact_steps(path: str) -> list[str | int]:
    if has_wildcard(steps := steps_of(path)):
        raise Fault.BAD_JSON_PATH(path)
    return [step for step in steps if isinstance(step, str | int)]


def found_at(value: Any, steps: Sequence[Step]) -> list[Any]:
    values = [value]
    for step in steps:
        values = [child for parent in values for child in _children(parent, step)]
    return values


def _children(value: Any, step: Step) -> Iterator[Any]:
    if isinstance(step, int):
        # MySQL takes any value for an array that holds only it.
        items = value if isinstance(value, list) else [value]
        yield from items[step:][:1]
    elif isinstance(step, slice):
        yield from value if isinstance(value, list) else ()
    elif isinstance(value, dict):
        yield from (value[key] for key in sorted_keys(value) if step in (None, key))
