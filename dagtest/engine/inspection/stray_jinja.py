"""Finds Jinja that reaches a task as text."""

import ast
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from dagtest.engine.inspection.functions import OwnFunction, code_objects, own_nodes
from dagtest.engine.inspection.site import Site
from dagtest.engine.inspection.templates import Rendering
from dagtest.engine.inspection.values import as_list, is_a, strings
from dagtest.model.code import StrayJinja
from dagtest.model.findings import Location
from dagtest.model.settings import Environment

# Braces around any other name may be meant for dbt, Go, Argo or a mail merge.
_AIRFLOW_NAME = (
    r"(?:(?:ds|ts|(?:prev|next|yesterday|tomorrow)_ds)(?:_nodash)?|logical_date|execution_date|run_id"
    r"|data_interval_(?:start|end)|(?:dag_run|dag|task|ti|task_instance|params|macros|conn)(?=[.\[])|var(?=\.))\b"
)
_TEMPLATE = re.compile(rf"\{{\{{-?\s*\(?{_AIRFLOW_NAME}.*?\}}\}}")
_HALVED = re.compile(rf"(?<![{{$])\{{\s*{_AIRFLOW_NAME}[^{{}}\n]*\}}")
_HANDLES_TEMPLATES = re.compile(r"render|[Tt]emplate|\b(replace|sub|write|write_text)\b")
_NOT_FOR_THE_TASK = re.compile(r"doc(_\w+)?|params|default_args|map_index_template|\w*_callback|dag|task_group")


def stray_jinja(task: Any, rendering: Rendering, site: Site, env: Environment) -> list[StrayJinja]:
    found = list(_halved(rendering, site))
    unrendered = [*_in_plain_arguments(task, rendering, site), *_in_values(task, rendering, site, env)]
    return found + (unrendered if unrendered and not _renders_again(task.__class__) else [])


def jinja_in_function(task: Any, own: OwnFunction) -> Iterator[StrayJinja]:
    """What `@task.bash` and its kin return is rendered, and a function may render, replace or write out a template."""
    node, code = own.node, own.function.__code__
    names = " ".join(name for inner in code_objects(code) for name in inner.co_names)
    is_python = is_a(task, "PythonOperator", "PythonSensor") and own.function is getattr(task, "python_callable", None)
    if not node or not is_python or _HANDLES_TEMPLATES.search(names) or "jinja2" in own.module.text:
        return
    nodes = list(own_nodes(node))
    documentation = {part.value for part in nodes if isinstance(part, ast.Expr)}
    for part in nodes:
        if not isinstance(part, ast.Constant) or part in documentation:
            continue
        if isinstance(text := part.value, str) and (found := _TEMPLATE.search(text)):
            line = min(part.lineno + text.count("\n", 0, found.start()), part.end_lineno or part.lineno)
            yield StrayJinja("code", Location(own.module.path, line), code.co_name, found[0])


def _in_plain_arguments(task: Any, rendering: Rendering, site: Site) -> Iterator[StrayJinja]:
    fields = as_list(task.template_fields)
    for name, value in getattr(task, "_BaseOperator__init_kwargs", {}).items():
        if name in fields or not isinstance(value, str | dict | list | tuple) or _NOT_FOR_THE_TASK.fullmatch(name):
            continue
        for text in strings(value, keys=True):
            if (found := _TEMPLATE.search(text)) and not _was_templated(text, task, name, rendering):
                yield StrayJinja("plain", site.place(text, found[0], name), name, found[0])
                break


def _was_templated(text: str, task: Any, name: str, rendering: Rendering) -> bool:
    """A constructor may have stored the argument under another name, or built a templated field from it."""
    if text not in strings(getattr(task, name, None), keys=True):
        return True
    is_stock = type(task).__module__.startswith("airflow.") and _TEMPLATE.fullmatch(text)
    return not is_stock and any(text in string.template for string in rendering.strings)


def _in_values(task: Any, rendering: Rendering, site: Site, env: Environment) -> Iterator[StrayJinja]:
    for string in rendering.strings:
        if not isinstance(string.output, str) or not (found := _TEMPLATE.search(string.output)):
            continue
        holders = {
            "params": task.params.dump(),
            "user_defined_macros": task.dag.user_defined_macros,
            "a Variable": env.variables,
        }
        for holder, values in holders.items():
            if text := next((text for text in strings(values) if found[0] in text and text in string.output), None):
                yield StrayJinja("nested", site.place(text, found[0], holder), holder, found[0])
                break


def _halved(rendering: Rendering, site: Site) -> Iterator[StrayJinja]:
    for string in rendering.strings:
        for found in _HALVED.finditer(string.template):
            location = site.place(string.template, found[0], string.field)
            is_doubled = location.path.endswith(".py") and f"{{{found[0]}}}" in site.sources.line(location)
            if place := location if is_doubled else _in_f_string(found[0], site):
                yield StrayJinja("eaten", place, string.field, found[0])


def _in_f_string(text: str, site: Site) -> Location | None:
    for path in site.sources.python_files():
        for node in site.sources.module(path).strings:
            if any(text in str(getattr(part, "value", "")) for part in getattr(node, "values", ())):
                return Location(path, node.lineno)
    return None


@cache
def _renders_again(operator: type) -> bool:
    """Whether the operator's own code uses Jinja, and so may render what Airflow does not."""
    for kind in operator.__mro__:
        if kind.__name__ == "BaseOperator":
            break
        with suppress(OSError, TypeError):
            methods = (inspect.unwrap(method) for method in vars(kind).values() if inspect.isfunction(method))
            names = {name for method in methods for name in method.__code__.co_names}
            if names & {"render_template", "render_template_fields", "get_template_env", "from_string", "Template"}:
                return True
    return False
