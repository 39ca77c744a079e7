"""Holds a file of cases to the JSON Schema that editors use, so that the two cannot disagree."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from dagtest.model.errors import InputError
from dagtest.model.suggest import did_you_mean
from dagtest.repo.yamlfile import Node
from dagtest.services import all_services

SCHEMA_PATH = Path(__file__).with_name("schema.json")

_KINDS = {
    "array": "a list",
    "object": "a mapping",
    "string": "text",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
}
_SOURCES = ("rows", "file", "contains", "json")
_CHECKS = (*_SOURCES, "count", "exists")


class CaseFileError(InputError):
    """A mistake in a file of cases."""

    case: int | None = None
    """The index of the one case that it spoils."""
    is_blank = False
    """It is only an expectation that is not filled in yet."""


def faults(root: Node, source: str) -> list[CaseFileError]:
    """In the order of the file, except that blanks come last."""
    found = []
    for error in _validator().iter_errors(root.data()):
        steps = list(error.absolute_path)
        node, line = _locate(root, steps)
        is_blank = _is_blank(error, steps)
        line, cause = (line, _blank_cause(steps)) if is_blank else _explain(error, node, line, _name(steps))
        fault = CaseFileError(source, line, cause)
        fault.case = steps[1] if len(steps) > 1 else None
        fault.is_blank = is_blank
        found.append(fault)
    return sorted(found, key=lambda fault: (fault.is_blank, "unknown key" not in fault.cause, fault.line))


def conflicts(entry: Node, source: str, is_expected: bool) -> Iterator[InputError]:
    """What the schema cannot say briefly of a table's or an object's mapping."""
    keys = entry.key_lines
    if len(given := [key for key in keys if key in _SOURCES]) > 1:
        yield InputError(source, keys[given[1]], f"{given[0]!r} and {given[1]!r} exclude each other; keep one")
    if is_expected and keys and keys.keys().isdisjoint(_CHECKS):
        yield InputError(source, entry.line, "this expects nothing; add rows, file, contains or count")


@cache
def _validator() -> Any:
    """The file names dagtest's own services, for editors. Those of other packages are added here."""
    schema = json.loads(SCHEMA_PATH.read_bytes())
    for service in all_services():
        for part, prefix in (("given", "given"), ("expect", "expected")) if service.kind != "replies" else ():
            form = {"$ref": f"#/definitions/{prefix}{service.kind.title()}"}
            schema["definitions"][part]["properties"].setdefault(service.name, form)
    return Draft7Validator(schema)


def _locate(node: Node, steps: list[Any]) -> tuple[Node, int]:
    line = node.line
    for step in steps:
        children: Any = node.value
        line, node = node.key_lines.get(step, children[step].line), children[step]
    return node, line


def _name(steps: list[Any]) -> str:
    match steps:
        case []:
            return "the file"
        case ["tests", _]:
            return "a case"
        case [*_, key, int()]:
            return f"an item of {key!r}"
    return repr(steps[-1])


def _is_blank(error: ValidationError, steps: list[Any]) -> bool:
    match steps:
        case ["tests", _]:
            return error.validator == "required" and error.message.startswith("'expect'")
        case ["tests", _, "expect", "failure", *_]:
            return False
        case ["tests", _, "expect"] | ["tests", _, "expect", _] | ["tests", _, "expect", _, _]:
            return error.instance in (None, {})
    return False


def _blank_cause(steps: list[Any]) -> str:
    fault = f"{steps[-1]!r} is empty" if "expect" in steps else "the case has no 'expect'"
    return f"{fault}; write what you expect, or run pytest --dagtest-update to fill it in"


def _explain(error: Any, node: Node, line: int, name: str) -> tuple[int, str]:
    wanted = error.validator_value
    match error.validator:
        case "additionalProperties":
            known = list(error.schema["properties"])
            is_free = "patternProperties" in error.schema
            key = next(key for key in node.key_lines if key not in known and not (is_free and key.startswith("x-")))
            advice = did_you_mean(key, known) or f"it takes {', '.join(known)}"
            return node.key_lines[key], f"unknown key {key!r} in {name}; {advice}"
        case "required":
            return line, f"{name} has no {error.message.partition(' ')[0]}"
        case "type":
            kinds = [wanted] if isinstance(wanted, str) else wanted
            if "string" in kinds:
                kinds = [kind for kind in kinds if kind not in ("number", "boolean")]
            hint = "; put it in quotes" if "string" in kinds and isinstance(node.value, str) else ""
            return line, f"{name} must be {' or '.join(_KINDS[kind] for kind in kinds)}{hint}"
        case "enum":
            advice = did_you_mean(str(error.instance), wanted) or f"use one of {', '.join(wanted)}"
            return line, f"{error.instance!r} is no state; {advice}"
        case "minItems" | "minProperties" | "minLength":
            return line, f"{name} is empty"
    return line, f"{name} is wrong: {error.message}"
