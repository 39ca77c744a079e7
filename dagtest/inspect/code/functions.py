"""The repository's own functions that a task would call."""

import dis
import functools
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from dagtest.inspect.flow import Function
from dagtest.inspect.sources import Sources
from dagtest.inspect.syntax import Module
from dagtest.inspect.values import as_list
from dagtest.verdict.frames import UserCode

_METHODS = ("execute", "poke", "choose_branch", "pre_execute", "post_execute", "execute_complete")
CALLBACKS = ("on_failure_callback", "on_success_callback", "on_retry_callback", "on_execute_callback")


@dataclass(frozen=True)
class OwnFunction:
    function: FunctionType
    module: Module

    @property
    def code(self) -> CodeType:
        return self.function.__code__

    @property
    def node(self) -> Function | None:
        return self.module.function_at(self.code.co_firstlineno, self.code.co_name)

    @functools.cached_property
    def names(self) -> set[str]:
        """The outer names and attributes that it, or a function inside it, mentions."""
        return {name for code in code_objects(self.code) for name in code.co_names}

    @functools.cached_property
    def closure(self) -> dict[str, Any]:
        values = {}
        for name, cell in zip(self.code.co_freevars, self.function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The cell is still empty.
                values[name] = cell.cell_contents
        return values

    @functools.cached_property
    def outer_values(self) -> dict[str, Any]:
        """What its closure and its module give the names that it uses."""
        variables = self.function.__globals__
        return {use.name: variables[use.name] for use in uses(self.code) if use.name in variables} | self.closure


class Functions:
    def __init__(self, code: UserCode, sources: Sources) -> None:
        self._code, self._sources = code, sources
        self._known: dict[FunctionType, OwnFunction | None] = {}
        self._called: dict[OwnFunction, list[OwnFunction]] = {}

    def own(self, value: object) -> OwnFunction | None:
        """Look through partials, methods and decorators for a function that the repository defines."""
        while isinstance(value, functools.partial):
            value = value.func
        value = value.__func__ if inspect.ismethod(value) else value
        if not isinstance(value, FunctionType):
            return None
        if value not in self._known:
            self._known[value] = self._unwrap(value)
        return self._known[value]

    def _unwrap(self, wrapper: FunctionType) -> OwnFunction | None:
        function = inspect.unwrap(wrapper)
        path = self._code.relative(function.__code__.co_filename) if isinstance(function, FunctionType) else None
        return OwnFunction(function, self._sources.module(path)) if path and path.endswith(".py") else None

    def of_task(self, task: Any) -> list[OwnFunction]:
        """Its callable, and the methods that its class overrides."""
        values = [getattr(task, "python_callable", None), *(getattr(type(task), name, None) for name in _METHODS)]
        return list(filter(None, map(self.own, values)))

    def callbacks(self, *owners: Any) -> list[OwnFunction]:
        """Those of tasks and DAGs."""
        values = (value for owner in owners for _, value in callbacks_of(owner))
        return list(filter(None, map(self.own, values)))

    def called_by(self, own: OwnFunction) -> list[OwnFunction]:
        """The functions that it names, directly or as `module.function`."""
        if own not in self._called:
            values = list(own.outer_values.values())
            modules = [vars(value) for value in values if isinstance(value, ModuleType)]
            values += [module.get(name) for module in modules for name in sorted(own.names)]
            self._called[own] = list(filter(None, map(self.own, values)))
        return self._called[own]

    def reached_from(self, roots: list[OwnFunction]) -> list[OwnFunction]:
        """Some functions, and all that they call in turn."""
        reached = dict.fromkeys(roots)
        pending = list(roots)
        while pending:
            fresh = [own for own in self.called_by(pending.pop()) if own not in reached]
            reached |= dict.fromkeys(fresh)
            pending += fresh
        return list(reached)


def callbacks_of(owner: Any) -> list[tuple[str, Any]]:
    """Each with its argument's name."""
    return [(name, value) for name in CALLBACKS for value in as_list(getattr(owner, name, None))]


class Use(NamedTuple):
    name: str
    line: int


def code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def uses(code: CodeType, instruction_name: str = "LOAD_GLOBAL") -> tuple[Use, ...]:
    """The first line on which a function, or one inside it, applies an instruction to each name."""
    # Before Python 3.11, code objects that differ only in their lines are equal.
    return _uses(code, instruction_name, tuple(code.co_lines()))


@functools.lru_cache(maxsize=512)
def _uses(code: CodeType, instruction_name: str, _lines: object) -> tuple[Use, ...]:
    lines: dict[str, int] = {}
    for inner in code_objects(code):
        starts, line = dict(dis.findlinestarts(inner)), inner.co_firstlineno
        for instruction in dis.get_instructions(inner):
            line = starts.get(instruction.offset) or line
            if instruction.opname == instruction_name:
                lines.setdefault(instruction.argval, line)
    return tuple(map(Use._make, lines.items()))
