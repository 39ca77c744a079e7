"""Tests a task's functions against the arguments that Airflow will pass them."""

import inspect
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache, partial
from typing import Any

from dagtest.inspect.code.functions import Functions, OwnFunction, callbacks_of
from dagtest.inspect.rendering.context import LazyContext
from dagtest.inspect.site import Site
from dagtest.inspect.values import is_a, is_isolated, is_subclass, known
from dagtest.model.code import CallMismatch
from dagtest.model.findings import Location

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_STOCK_MODULE = re.compile(r"airflow\..*\.(python|base|sensor|branch|decorator|decorators\.\w+)")


@cache
def calls_as_usual(operator: type) -> bool:
    """Whether a class is Airflow's Python operator or sensor, as another `execute` may pass anything."""
    methods = (getattr(operator, name, None) for name in ("execute", "poke", "determine_kwargs", "execute_callable"))
    is_python = is_subclass(operator, "PythonOperator", "PythonSensor")
    return is_python and all(_STOCK_MODULE.fullmatch(method.__module__) for method in methods if method)


def call_mismatch(task: Any, site: Site, context: LazyContext) -> CallMismatch | None:
    if not calls_as_usual(task.__class__):
        return None
    # Airflow unpacks a string into its letters.
    args, kwargs = list(task.op_args) if known(task.op_args) else task.op_args, task.op_kwargs
    if not isinstance(args, list | tuple) or not isinstance(kwargs, dict):
        return None
    if not (signature := _signature(task.python_callable)):
        return None
    parameters = [name for name, parameter in signature.parameters.items() if parameter.kind in _BY_NAME]
    mismatch = CallMismatch(
        site.argument("op_kwargs", "op_args", "python_callable"),
        getattr(task.python_callable, "__name__", "the callable"),
    )
    try:
        bound = signature.bind_partial(*args, **dict.fromkeys(kwargs.keys() & parameters)).arguments
    except TypeError as error:
        mismatch.refusal = str(error)
        return mismatch
    by_position = [name for name in parameters if name in bound and name not in kwargs]
    if not is_isolated(task) and (reserved := [name for name in by_position if name in context.names]):
        mismatch.refusal = f"{reserved[0]!r} is a name in Airflow's context, so it cannot be passed by position"
        return mismatch
    # TaskFlow has bound its arguments already.
    if not is_a(task, "DecoratedOperator"):
        required = [name for name in parameters if signature.parameters[name].default is signature.empty]
        unbound = [name for name in required if name not in bound and name != "templates_dict"]
        mismatch.missing = [name for name in unbound if name not in context.names]
        mismatch.unused = [name for name in kwargs if name not in parameters]
        if not mismatch.missing and not _takes_any_keyword(signature):
            mismatch.refusal = _misspelling(mismatch.unused, [name for name in parameters if name not in bound])
    return mismatch if mismatch.missing or mismatch.refusal else None


def _takes_any_keyword(signature: inspect.Signature) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())


def _misspelling(unused: list[str], unfilled: list[str]) -> str | None:
    """Airflow drops the keywords that a function does not take, which leaves the default in force."""
    for name in unused:
        if near := get_close_matches(name, unfilled, n=1, cutoff=0.85):
            return f"{name!r} is dropped, and {near[0]!r} keeps its default"
    return None


def context_refusals(task: Any, functions: Functions) -> Iterator[CallMismatch]:
    """The callbacks and methods that cannot be called as Airflow calls them."""
    # Airflow wraps `execute` in a function that takes anything.
    methods = [(own.code.co_name, partial(own.function, task)) for own in _entry_methods(task, functions)]
    for role, function in (*methods, *callbacks_of(task), *callbacks_of(task.dag)):
        if (own := functions.own(function)) and (signature := _signature(function)):
            try:
                signature.bind(context=None) if role == "execute" else signature.bind(None)
            except TypeError as error:
                location = Location(own.path, own.code.co_firstlineno)
                how = "by the keyword `context`" if role == "execute" else "alone"
                yield CallMismatch(location, own.code.co_name, refusal=f"{role} gets the context {how} ({error})")


def _entry_methods(task: Any, functions: Functions) -> list[OwnFunction]:
    """A sensor's own `execute` may call `poke` in any way."""
    is_poked = is_a(task, "BaseSensorOperator") and type(task).execute.__module__.startswith("airflow.")
    owns = [functions.own(getattr(type(task), "poke" if is_poked else "execute", None))]
    return [own for own in owns if own and own.node and not getattr(own.node, "decorator_list", None)]


def _signature(function: Callable[..., object]) -> inspect.Signature | None:
    try:
        return inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):
        return None
