"""Finds Jinja in a task's own code, where nothing renders it."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from dagtest.airflow.mapping import is_mapped
from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.rendering.stray import TEMPLATE, given_arguments, renders_again
from dagtest.inspect.syntax import literal_text
from dagtest.inspect.values import as_list, is_a
from dagtest.model.code import StrayJinja
from dagtest.model.findings import Location

_HANDLES_TEMPLATES = re.compile(r"render|[Tt]emplate|\b(replace|sub|write|write_text)\b")


def jinja_in_function(body: FunctionBody) -> Iterator[StrayJinja]:
    own = body.own
    if not _never_renders(body):
        return
    documentation = {node.value for node in body.nodes if isinstance(node, ast.Expr)}
    for node in (*_used_defaults(body), *body.nodes):
        if node in documentation or not (found := TEMPLATE.search(text := _text_of(node, body))):
            continue
        if body.returned and _result_may_be_rendered(body.task):
            return
        line = body.at(node).line or 0
        if isinstance(node, ast.Constant):
            line = min(line + text.count("\n", 0, found.start()), node.end_lineno or line)
        yield StrayJinja("code", Location(own.path, line), own.code.co_name, found[0])


def _never_renders(body: FunctionBody) -> bool:
    """What `@task.bash` and its kin return is rendered, and a function may render, replace or write out a template."""
    own = body.own
    is_python = body.is_callable and is_a(body.task, "PythonOperator", "PythonSensor")
    is_entry = body.is_method and own.code.co_name in ("execute", "poke")
    may_render = any(map(_HANDLES_TEMPLATES.search, own.names)) or "jinja2" in own.module.text
    return (is_python or is_entry) and not may_render and not renders_again(body.task.__class__)


def _result_may_be_rendered(task: Any) -> bool:
    """What `expand_kwargs` is given is rendered, and so is a command that a task builds from it."""
    later = task.get_flat_relatives(upstream=False)
    return any(is_mapped(other) or other.get_closest_mapped_task_group() or _renders_input(other) for other in later)


def _renders_input(task: Any) -> bool:
    return not is_a(task, "PythonOperator", "PythonSensor") and is_a(task, "DecoratedOperator")


def _used_defaults(body: FunctionBody) -> list[ast.expr]:
    """TaskFlow passes a function's defaults as arguments, which are rendered."""
    if is_a(body.task, "DecoratedOperator"):
        return []
    signature = body.node.args
    defaults = zip(reversed(signature.args), reversed(signature.defaults), strict=False)
    return [default for parameter, default in defaults if parameter.arg not in body.arguments]


def _text_of(node: ast.AST, body: FunctionBody) -> str:
    """A literal's text, a constant of the module, or an attribute that the operator's constructor computed."""
    if body.is_method and isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == body.parameters[0]:
        is_argument = node.attr in as_list(body.task.template_fields) or node.attr in given_arguments(body.task)
        value = None if is_argument else vars(body.task).get(node.attr)
        return value if type(value) is str else ""
    if isinstance(node, ast.Name) and node.id not in body.locals:
        value = body.own.outer_values.get(node.id)
        return value if type(value) is str else ""
    return literal_text(node) or ""
