"""Finds Jinja that reaches a task as text."""

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from dagtest.airflow.private import GIVEN_ARGUMENTS
from dagtest.inspect.rendering.renderer import Rendering
from dagtest.inspect.site import Site
from dagtest.inspect.syntax import holds_text
from dagtest.inspect.values import as_list, is_stock, own_classes, strings
from dagtest.model.code import StrayJinja
from dagtest.model.findings import Location
from dagtest.model.settings import Environment

# Braces around any other name may be meant for dbt, Go, Argo or a mail merge.
_AIRFLOW_NAME = (
    r"(?:(?:ds|ts|(?:prev|next|yesterday|tomorrow)_ds)(?:_nodash)?|logical_date|execution_date|run_id"
    r"|data_interval_(?:start|end)|(?:dag_run|dag|task|ti|task_instance|params|macros|conn)(?=[.\[])|var(?=\.))\b"
)
TEMPLATE = re.compile(rf"\{{\{{-?\s*\(?{_AIRFLOW_NAME}.*?\}}\}}")
# A whole expression that is one string is the way to write braces on purpose.
_NESTING = re.compile(r"\{\{\s*[A-Za-z_][^{}]*\{\{.*?\}\}")
_HALVED = re.compile(rf"(?<![{{$])\{{\s*{_AIRFLOW_NAME}[^{{}}\n]*\}}")
_RENDERING = {"render_template", "render_template_fields", "get_template_env", "from_string", "Template"}
_NOT_OPERATOR_INPUT = re.compile(r"doc(_\w+)?|params|default_args|map_index_template|\w*_callback|dag|task_group")


def stray_jinja(task: Any, rendering: Rendering, site: Site, env: Environment) -> list[StrayJinja]:
    found = list(_halved_braces(rendering, site))
    unrendered = [*_in_plain_arguments(task, rendering, site), *_in_values(task, rendering, site, env)]
    return found + (unrendered if unrendered and not renders_again(task.__class__) else [])


def given_arguments(task: Any) -> dict[str, Any]:
    return GIVEN_ARGUMENTS.of(task)


def _in_plain_arguments(task: Any, rendering: Rendering, site: Site) -> Iterator[StrayJinja]:
    fields = as_list(task.template_fields)
    if isinstance(function := getattr(task, "python_callable", None), partial):
        for text in strings([function.args, function.keywords]):
            if found := TEMPLATE.search(text):
                yield StrayJinja("plain", site.place(text, found[0], "python_callable"), "python_callable", found[0])
    for name, value in given_arguments(task).items():
        if name in fields or not isinstance(value, str | dict | list | tuple) or _NOT_OPERATOR_INPUT.fullmatch(name):
            continue
        for text in strings(value, keys=True):
            if (found := TEMPLATE.search(text)) and not _was_templated(text, task, name, rendering):
                yield StrayJinja("plain", site.place(text, found[0], name), name, found[0])
                break


def _was_templated(text: str, task: Any, name: str, rendering: Rendering) -> bool:
    """A constructor may have stored the argument under another name, or built a templated field from it."""
    if text not in strings(getattr(task, name, None), keys=True):
        return True
    if is_stock(task) and TEMPLATE.fullmatch(text):
        return False
    return any(text in string.template for string in rendering.strings)


def _in_values(task: Any, rendering: Rendering, site: Site, env: Environment) -> Iterator[StrayJinja]:
    for string in rendering.strings:
        if not isinstance(string.output, str) or not (found := TEMPLATE.search(string.output)):
            continue
        holders = {
            "params": task.params.dump(),
            "user_defined_macros": task.dag.user_defined_macros,
            "a Variable": env.variables,
        }
        if any(found[0] in expression for expression in _NESTING.findall(string.template)):
            yield StrayJinja("nested", site.place(string.template, found[0], string.field), "a quoted string", found[0])
        for holder, values in holders.items():
            if text := next((text for text in strings(values) if found[0] in text and text in string.output), None):
                yield StrayJinja("nested", site.place(text, found[0], holder), holder, found[0])
                break


def _halved_braces(rendering: Rendering, site: Site) -> Iterator[StrayJinja]:
    for string in rendering.strings:
        for found in _HALVED.finditer(string.template):
            location = site.place(string.template, found[0], string.field)
            is_doubled = location.path.endswith(".py") and f"{{{found[0]}}}" in site.sources.line(location)
            if place := location if is_doubled else _in_f_string(found[0], site):
                yield StrayJinja("eaten", place, string.field, found[0])


def _in_f_string(text: str, site: Site) -> Location | None:
    for path in site.sources.python_files():
        for node in site.sources.module(path).strings:
            if isinstance(node, ast.JoinedStr) and holds_text(node, text):
                return Location(path, node.lineno)
    return None


@cache
def renders_again(operator: type) -> bool:
    """Whether the operator's own code uses Jinja, and so may render what Airflow does not."""
    members = (member for kind in own_classes(operator) for member in vars(kind).values())
    methods = (inspect.unwrap(member) for member in members if inspect.isfunction(member))
    return any(_RENDERING.intersection(method.__code__.co_names) for method in methods if inspect.isfunction(method))
