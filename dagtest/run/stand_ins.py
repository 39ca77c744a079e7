"""A value in place of the XCom of a task that did not run, where its shape can be told."""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dagtest.airflow.mapping import base_named, expanded_arguments, given_arguments, operator_class, python_callable
from dagtest.airflow.state import RETURN_KEY
from dagtest.datagen.placeholders import names_text, placeholder, uses_in
from dagtest.datagen.shapes import Shape, Uses, annotated, merge, written
from dagtest.verdict.frames import UserCode

NOTHING = object()
"""The task returns nothing, so None is what production gets too."""

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_PART = r"""\[['"](\w+)['"]\]|\[(\d+)\]|\.(\w+)\b(?!\()"""
_BY_BASE: dict[str, Shape] = {
    "BashOperator": "",
    "BigQueryInsertJobOperator": "",
    "DockerOperator": "",
    "GCSListObjectsOperator": [""],
    "S3ListOperator": [""],
    "SSHOperator": "",
}


def stand_in(producer: Any, key: str, consumer: Any, code: UserCode) -> Any:
    """Return a made-up value, NOTHING, or None if no shape is known. The pull is under way, if code asks for it."""
    made = _made(producer, key)
    if made is NOTHING:
        return NOTHING
    shape = merge([made, *_used(producer, key, consumer, code)])
    if shape is None and (key == RETURN_KEY or not names_text(key)):
        return None
    return placeholder(producer.task_id if key == RETURN_KEY else key, shape)


def _made(producer: Any, key: str) -> Shape:
    if not python_callable(producer) and (base := base_named(producer, *_BY_BASE)) and key == RETURN_KEY:
        return _BY_BASE[base.__name__]
    found = _definition(python_callable(producer) or getattr(operator_class(producer), "execute", None))
    if found is None:
        return None
    function = found[1]
    nodes = list(_own_nodes(function))
    values = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    returned = merge([annotated(function.returns), *(written(value, function) for value in values)])
    if key == RETURN_KEY:
        return returned if values else NOTHING
    pushed = [written(value, function) for name, value in _pushes(nodes) if name == key]
    return merge([*pushed, returned.get(key) if isinstance(returned, dict) else None])


def _used(producer: Any, key: str, consumer: Any, code: UserCode) -> Iterator[Shape]:
    if stack := code.stack():
        if uses := uses_in(code.root / stack[0].path):
            yield uses.of_lookup(stack[0].line or 0, producer.task_id)
        return
    found = _definition(python_callable(consumer))
    for is_expanded, given in ((False, given_arguments(consumer)), (True, expanded_arguments(consumer))):
        for name, value in given.items():
            if getattr(value, "operator", None) is producer and getattr(value, "key", None) == key:
                shape = _parameter(*found, name) if found else None
                yield [shape] if is_expanded else shape
    fields = getattr(consumer, "partial_kwargs", None) or vars(consumer)
    for text in _texts([fields.get(name) for name in consumer.template_fields]):
        yield from _printed(text, producer.task_id)


def _parameter(uses: Uses, function: _Function, name: str | int) -> Shape:
    parameters = [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]
    for position, parameter in enumerate(parameters):
        if name in (position, parameter.arg):
            return merge([annotated(parameter.annotation), uses.of_name(parameter.arg, function)])
    return uses.of_key(str(name), function) if function.args.kwarg else None


def _printed(template: str, task_id: str) -> Iterator[Shape]:
    """The shape of what a template puts into its text. A number fits both inside and outside SQL's quotes."""
    pull = rf"xcom_pull\([^()]*{re.escape(task_id.rpartition('.')[2])}['\"][^()]*\)((?:{_PART})*)"
    for match in re.finditer(pull, template):
        parts = [int(index) if index else key or name for key, index, name in re.findall(_PART, match[1])]
        if not parts and not template[match.end() :].lstrip().startswith(("}}", ".")):
            continue
        shape: Shape = 1 if parts and not names_text(str(parts[-1])) else ""
        for part in reversed(parts):
            shape = [shape] if isinstance(part, int) else {part: shape}
        yield shape


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _pushes(nodes: list[ast.AST]) -> Iterator[tuple[object, ast.AST]]:
    for call in nodes:
        if isinstance(call, ast.Call) and getattr(call.func, "attr", None) == "xcom_push":
            given = dict(zip(("key", "value"), call.args, strict=False)) | {k.arg or "": k.value for k in call.keywords}
            if isinstance(key := given.get("key"), ast.Constant) and "value" in given:
                yield key.value, given["value"]


def _definition(function: Any) -> tuple[Uses, _Function] | None:
    code = getattr(inspect.unwrap(function), "__code__", None) if function else None
    if code is None or (uses := uses_in(Path(code.co_filename))) is None:
        return None
    named = (node for node in ast.walk(uses.tree) if isinstance(node, _Function) and node.name == code.co_name)
    return next(((uses, node) for node in named if (*node.decorator_list, node)[0].lineno == code.co_firstlineno), None)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _Function | ast.Lambda):
            yield child
            yield from _own_nodes(child)
