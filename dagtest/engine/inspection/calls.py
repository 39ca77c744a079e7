"""Tests a Python task's arguments against its function, as the operator will pass them."""

import inspect
import re
from collections.abc import Callable, Collection
from typing import Any

from dagtest.engine.inspection.site import Site
from dagtest.engine.inspection.values import is_a
from dagtest.model.code import CallMismatch

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def call_mismatch(task: Any, site: Site, context_names: Callable[[], Collection[str]]) -> CallMismatch | None:
    # TaskFlow binds its arguments when the DAG is built, and another `execute` may pass anything.
    if not is_a(task, "PythonOperator", "PythonSensor") or is_a(task, "DecoratedOperator") or _has_own_methods(task):
        return None
    args, kwargs = task.op_args, task.op_kwargs
    if not isinstance(args, list | tuple) or not isinstance(kwargs, dict):
        return None
    try:
        signature = inspect.signature(task.python_callable, follow_wrapped=False)
    except (TypeError, ValueError):
        return None
    name = getattr(task.python_callable, "__name__", "the callable")
    location = site.argument("op_kwargs", "op_args", "python_callable")
    taken = {key: None for key, parameter in signature.parameters.items() if parameter.kind in _BY_NAME}
    try:
        bound = signature.bind_partial(*args, **{key: None for key in kwargs if key in taken})
    except TypeError as error:
        return CallMismatch(location, name, refusal=str(error))
    unbound = [
        key for key in taken if key not in bound.arguments and signature.parameters[key].default is signature.empty
    ]
    missing = [key for key in unbound if key != "templates_dict" and key not in context_names()]
    return CallMismatch(location, name, missing, [key for key in kwargs if key not in taken]) if missing else None


def _has_own_methods(task: Any) -> bool:
    methods = (getattr(type(task), name, None) for name in ("execute", "poke", "determine_kwargs", "execute_callable"))
    return any(not re.fullmatch(r"airflow\..*\.python", method.__module__) for method in methods if method)
