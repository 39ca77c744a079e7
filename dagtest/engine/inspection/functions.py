"""The repository's own functions that a task would call."""

import ast
import dis
import functools
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

from dagtest.engine.frames import UserCode
from dagtest.engine.inspection.sources import Function, Module, Sources
from dagtest.engine.inspection.values import as_list

_METHODS = ("execute", "poke", "choose_branch", "pre_execute", "post_execute", "execute_complete")
_CALLBACKS = ("on_failure_callback", "on_success_callback", "on_retry_callback", "on_execute_callback")


@dataclass(frozen=True)
class OwnFunction:
    function: FunctionType
    module: Module

    @property
    def node(self) -> Function | None:
        return self.module.function_at(self.function.__code__.co_firstlineno, self.function.__code__.co_name)

    def outer_names(self) -> dict[str, Any]:
        """Its closure, over its module's variables."""
        return self.function.__globals__ | closure_of(self.function)


class Functions:
    def __init__(self, code: UserCode, sources: Sources) -> None:
        self._code, self._sources = code, sources

    def own(self, value: Any) -> OwnFunction | None:
        """Look through partials, methods and decorators for a function that the repository defines."""
        while isinstance(value, functools.partial):
            value = value.func
        value = value.__func__ if inspect.ismethod(value) else value
        if isinstance(value, FunctionType) and isinstance(function := inspect.unwrap(value), FunctionType):
            path = self._code.relative(function.__code__.co_filename)
            return OwnFunction(function, self._sources.module(path)) if path and path.endswith(".py") else None
        return None

    def of_task(self, task: Any) -> list[OwnFunction]:
        """Its callable, and the methods that its class overrides."""
        values = [getattr(task, "python_callable", None), *(getattr(type(task), name, None) for name in _METHODS)]
        return list(filter(None, map(self.own, values)))

    def callbacks(self, task: Any) -> list[OwnFunction]:
        values = (value for name in _CALLBACKS for value in as_list(getattr(task, name, None)))
        return list(filter(None, map(self.own, values)))

    def called_by(self, own: OwnFunction) -> Iterator[OwnFunction]:
        """The functions that it names, directly or as `module.function`."""
        code, variables = own.function.__code__, own.function.__globals__
        named = [variables.get(name) for name, _, _ in global_loads(code)]
        attributes = {name for inner in code_objects(code) for name in inner.co_names}
        for value in (*named, *closure_of(own.function).values()):
            members = (
                [vars(value).get(name) for name in sorted(attributes)] if isinstance(value, ModuleType) else [value]
            )
            yield from filter(None, map(self.own, members))


def closure_of(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is still empty.
            values[name] = cell.cell_contents
    return values


def code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def global_loads(code: CodeType, opnames: tuple[str, ...] = ("LOAD_GLOBAL",)) -> list[tuple[str, int, str]]:
    """Each load of an outer name, with its line and the function that it stands in."""
    return _loads(code, opnames, code.co_filename)


@functools.lru_cache(maxsize=512)
def _loads(code: CodeType, opnames: tuple[str, ...], _file: str) -> list[tuple[str, int, str]]:
    loads = []
    for inner in code_objects(code):
        starts, line = dict(dis.findlinestarts(inner)), inner.co_firstlineno
        for instruction in dis.get_instructions(inner):
            line = starts.get(instruction.offset) or line
            if instruction.opname in opnames:
                loads.append((instruction.argval, line, code.co_name))
    return loads


def own_nodes(function: Function) -> Iterator[ast.AST]:
    """The nodes of a function's body, less those of the functions inside it."""
    pending: list[ast.AST] = list(as_list(function.body))[::-1]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Function | ast.ClassDef):
            pending += reversed(list(ast.iter_child_nodes(node)))
