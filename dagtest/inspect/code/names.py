"""Finds the names that a task's code would not find when it runs."""

import builtins
from collections.abc import Iterator
from typing import Any

from dagtest.inspect.code.functions import Functions, OwnFunction, code_objects, uses
from dagtest.inspect.values import is_isolated
from dagtest.model.code import UnboundName
from dagtest.model.findings import Location
from dagtest.model.suggest import did_you_mean

# The script that Airflow writes around an isolated function's source has these.
_IN_SCRIPT = {"sys", "os", "types", "pickle", "dill", "cloudpickle", "virtualenv_string_args", "__name__", "__file__"}


class NameFinder:
    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        self._seen: set[OwnFunction] = set()

    def unbound(self, task: Any, functions: list[OwnFunction]) -> list[UnboundName]:
        """The undefined names in a task's code. A shared function is reported for the first task only."""
        isolated = self._functions.own(task.python_callable) if is_isolated(task) else None
        found = list(_missing_when_isolated(isolated)) if isolated else []
        roots = [own for own in functions + self._functions.callbacks(task, task.dag) if own != isolated]
        for own in self._functions.reached_from([own for own in roots if own not in self._seen]):
            if own not in self._seen:
                self._seen.add(own)
                found += _undefined(own)
        return found


def _undefined(own: OwnFunction) -> Iterator[UnboundName]:
    variables = own.function.__globals__
    missing = [use for use in uses(own.code) if use.name not in variables and not hasattr(builtins, use.name)]
    if not missing or "NameError" in own.names or own.module.mentions.keys() & {"globals", "exec"}:
        return
    local = [name for code in code_objects(own.code) for name in code.co_varnames]
    for name, line in missing:
        if not own.module.may_define(name):
            suggestion = did_you_mean(name, [*local, *variables])
            yield UnboundName(name, own.code.co_name, Location(own.path, line), suggestion)


def _missing_when_isolated(own: OwnFunction) -> Iterator[UnboundName]:
    code = own.code
    from_closure = [use for use in uses(code, "LOAD_DEREF") if use.name in code.co_freevars]
    available = {*_IN_SCRIPT, code.co_name, *(use.name for use in uses(code, "STORE_GLOBAL"))}
    for name, line in (*uses(code), *from_closure):
        if name not in available and not hasattr(builtins, name):
            yield UnboundName(name, code.co_name, Location(own.path, line), isolated=name in own.outer_values)
