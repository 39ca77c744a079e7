"""The repository's own functions that a task would call."""

import dis
import functools
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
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
    path: str
    sources: Sources = field(compare=False)

    @property
    def module(self) -> Module:
        """Parsed only now, as the bytecode answers most questions about a helper."""
        return self.sources.module(self.path)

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

    @functools.cached_property
    def named_values(self) -> list[Any]:
        """Its outer values, and what it may take from those of them that are modules."""
        values = list(self.outer_values.values())
        modules = [vars(value) for value in values if isinstance(value, ModuleType)]
        return values + [module.get(name) for module in modules for name in sorted(self.names)]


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
        return OwnFunction(function, path, self._sources) if path and path.endswith(".py") else None

    def of_task(self, task: Any) -> list[OwnFunction]:
        """Its callable, and the methods that its class overrides."""
        values = [getattr(task, "python_callable", None), *(getattr(type(task), name, None) for name in _METHODS)]
        return list(filter(None, map(self.own, values)))

    def callbacks(self, *owners: Any) -> list[OwnFunction]:
        """The callbacks of some tasks and DAGs that the repository defines."""
        values = (value for owner in owners for _, value in callbacks_of(owner))
        return list(filter(None, map(self.own, values)))

    def called_by(self, own: OwnFunction) -> list[OwnFunction]:
        """The functions that it names, directly or as `module.function`."""
        if own not in self._called:
            self._called[own] = list(filter(None, map(self.own, own.named_values)))
        return self._called[own]

    def possibly_called_by(self, own: OwnFunction) -> list[OwnFunction]:
        """Like `called_by`, with every method of the repository's classes and objects that it names."""
        return self.held_by(own.named_values)

    def held_by(self, values: Iterable[object]) -> list[OwnFunction]:
        """The repository's functions among some values, and the methods of its classes and objects among them."""
        return list(filter(None, (self.own(each) for value in values for each in (value, *self._methods(value)))))

    def _methods(self, value: object) -> list[object]:
        kind = value if isinstance(value, type) else type(value)
        files = {base: getattr(sys.modules.get(base.__module__), "__file__", None) for base in kind.__mro__[:-1]}
        # A DAG file's module is not always in sys.modules.
        bases = [base for base, file in files.items() if not file or self._code.relative(file)]
        members = (member for base in bases if base.__module__ != "builtins" for member in vars(base).values())
        return [
            member.fget if isinstance(member, property) else getattr(member, "__func__", member)
            for member in members
            if isinstance(member, FunctionType | classmethod | staticmethod | property)
        ]

    def imports_own_module(self, own: OwnFunction) -> bool:
        """Whether it imports one of the repository's modules when it runs, whose code is then not seen."""
        tops = {use.name.partition(".")[0] for use in uses(own.code, "IMPORT_NAME")} - sys.stdlib_module_names
        specs = [PathFinder.find_spec(top) for top in tops if top]
        places = (place for spec in specs if spec for place in (spec.origin, *(spec.submodule_search_locations or ())))
        return "" in tops or any(place and self._code.relative(f"{place}/") for place in places)

    def reached_from(self, roots: list[OwnFunction], possibly: bool = False) -> list[OwnFunction]:
        """Some functions, and all that they call, or `possibly` call, in turn."""
        called_by = self.possibly_called_by if possibly else self.called_by
        reached = dict.fromkeys(roots)
        pending = list(roots)
        while pending:
            fresh = [own for own in called_by(pending.pop()) if own not in reached]
            reached |= dict.fromkeys(fresh)
            pending += fresh
        return list(reached)


def callbacks_of(owner: Any) -> list[tuple[str, Any]]:
    """The callbacks of a task or DAG, each with its argument's name."""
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
        if dis.opmap[instruction_name] not in inner.co_code[::2]:
            continue
        starts, line = dict(dis.findlinestarts(inner)), inner.co_firstlineno
        for instruction in dis.get_instructions(inner):
            line = starts.get(instruction.offset) or line
            if instruction.opname == instruction_name:
                lines.setdefault(instruction.argval, line)
    return tuple(map(Use._make, lines.items()))
