"""Changing JSON in MySQL."""

from functools import reduce
from typing import Any

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL
from dagtest.fakes.databases.functions.documents import as_json
from dagtest.fakes.databases.functions.registry import Call, bound, rule, scalar
from dagtest.fakes.databases.translate.coercion import cast
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.documents import read_json, show_json
from dagtest.fakes.databases.values.json_paths import Step, exact_steps, found_at


@rule("json_set json_insert json_replace json_array_append", [MYSQL])
def json_set(call: Call) -> Term:
    if len(call.nodes) < 3 or len(call.nodes) % 2 == 0:
        raise Fault.ARGUMENT_COUNT(call.name)
    context, (document, *pairs) = call.context, bound(call, "text any*")
    for path, new in zip(pairs[::2], pairs[1::2], strict=True):
        document = context.call(
            _with_value, [document, cast(path, t.TEXT, context), as_json(new, context)], t.JSON, call.name
        )
    return document


def _with_value(function: str, document: str, path: str, new: str) -> str:
    # In a list, the whole value has a parent too.
    root = [_read(document)]
    steps: list[Step] = [0, *exact_steps(path)]
    *route, last = steps
    for parent in found_at(root, route):
        _put(function, parent, last, read_json(new))
    return show_json(root[0])


def _read(document: str) -> Any:
    """Fractions in a text are doubles."""
    return read_json(show_json(read_json(document), floats=True))


def _put(function: str, parent: Any, step: Step, new: Any) -> None:
    if isinstance(step, int) and not isinstance(parent, list):
        raise UnsupportedError(f"{function.upper()} at a position in what is not an array")
    exists = found_at(parent, [step])
    if function == "json_array_append":
        if exists:
            parent[step] = [*exists[0], new] if isinstance(exists[0], list) else [exists[0], new]
    elif exists:
        if function != "json_insert":
            parent[step] = new
    elif function != "json_replace" and isinstance(step, int):
        parent.append(new)
    elif function != "json_replace" and isinstance(parent, dict):
        parent[step] = new


@scalar("json_remove", "text text text*", t.JSON, [MYSQL])
def json_remove(document: str, *paths: str) -> str:
    value = _read(document)
    for path in paths:
        if not (steps := exact_steps(path)):
            raise Fault.BAD_JSON_PATH(path)
        *route, last = steps
        for parent in found_at(value, route):
            if isinstance(parent, dict):
                parent.pop(last, None)
            elif isinstance(parent, list) and isinstance(last, int) and found_at(parent, [last]):
                del parent[last]
    return show_json(value)


@scalar("json_merge_patch", "text text text*", t.JSON, [MYSQL], takes_nulls=True)
def json_merge_patch(*documents: str | None) -> str | None:
    known = [document for document in documents if document is not None]
    if len(known) < len(documents):
        if all(isinstance(read_json(document), dict) for document in known):
            return None
        raise UnsupportedError("JSON_MERGE_PATCH of null and of what is not an object")
    return show_json(reduce(_patched, map(_read, known)))


def _patched(value: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    members = dict(value) if isinstance(value, dict) else {}
    for key, new in patch.items():
        if new is None:
            members.pop(key, None)
        else:
            members[key] = _patched(members.get(key), new)
    return members
