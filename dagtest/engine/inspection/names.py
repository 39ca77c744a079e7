"""Finds the names that a task's code would not find when it runs."""

import builtins
import re
from collections.abc import Iterator
from typing import Any

from dagtest.engine.inspection.functions import Functions, OwnFunction, code_objects, global_loads
from dagtest.engine.inspection.values import is_a
from dagtest.model.code import UnboundName
from dagtest.model.findings import Location
from dagtest.model.suggest import did_you_mean

# These send the function's source alone to another interpreter.
_ISOLATING = ("_BasePythonVirtualenvOperator", "_DockerDecoratedOperator", "_KubernetesDecoratedOperator")
# The script that Airflow writes around that source has these.
_IN_SCRIPT = {"sys", "os", "types", "pickle", "dill", "cloudpickle", "virtualenv_string_args", "__name__", "__file__"}


class NameFinder:
    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        self._seen: set[object] = set()

    def unbound(self, task: Any) -> list[UnboundName]:
        """Each function is looked at once, for the first task that reaches it."""
        pending = self._functions.of_task(task) + self._functions.callbacks(task)
        found: list[UnboundName] = []
        if is_a(task, *_ISOLATING) and (own := self._functions.own(task.python_callable)):
            pending.remove(own)
            found += _left_behind(own)
        while pending:
            own = pending.pop()
            if (key := (own.module.path, own.function.__code__)) not in self._seen:
                self._seen.add(key)
                found += _undefined(own)
                pending += self._functions.called_by(own)
        return found


def _undefined(own: OwnFunction) -> Iterator[UnboundName]:
    code, variables = own.function.__code__, own.function.__globals__
    missing = [load for load in global_loads(code) if load[0] not in variables and not hasattr(builtins, load[0])]
    expects_it = any("NameError" in inner.co_names for inner in code_objects(code))
    if not missing or expects_it or re.search(r"\bglobals\(\)|\bexec\(", own.module.text):
        return
    local = [name for inner in code_objects(code) for name in inner.co_varnames]
    for name, (line, function) in {name: (line, function) for name, line, function in reversed(missing)}.items():
        if not re.search(
            rf"^\s*global\s.*\b{name}\b(?s:.*)\b{name}\s*(=|,.*=)|^\s*global\s.*\b{name}\b(?s:.*)import.*\b{name}\b",
            own.module.text,
            re.M,
        ):
            suggestion = did_you_mean(name, [*local, *variables])
            yield UnboundName(name, function, Location(own.module.path, line), suggestion)


def _left_behind(own: OwnFunction) -> Iterator[UnboundName]:
    code = own.function.__code__
    loads = global_loads(code) + [load for load in global_loads(code, ("LOAD_DEREF",)) if load[0] in code.co_freevars]
    assigned = {name for name, _, _ in global_loads(code, ("STORE_GLOBAL",))}
    for name, line in {name: line for name, line, _ in reversed(loads)}.items():
        if name not in _IN_SCRIPT | assigned and name != code.co_name and not hasattr(builtins, name):
            yield UnboundName(name, code.co_name, Location(own.module.path, line), isolated=name in own.outer_names())
