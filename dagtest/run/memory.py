"""Airflow gives each task a process of its own. Ours share one, so what a task leaves in memory is taken back."""

import ast
import inspect
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from dagtest.airflow.mapping import given_arguments, python_callable
from dagtest.datagen.placeholders import uses_in
from dagtest.load.modules import UserModules
from dagtest.run.isolation import library_settings

_ABSENT = object()
_CONTAINERS: tuple[Any, ...] = (dict, list, set, deque, bytearray)
_PLAIN = {str, int, float, bool, bytes, type(None)}
# Records of no class of their own. SQLAlchemy's refuses a table that a module defines anew.
_RECORDS = (SimpleNamespace, Namespace)
_RECORD_NAMES = ("MetaData", "ConfigParser")


class Memory:
    """The repository's objects as they are once its files are parsed, with any patches that a test has made."""

    def __init__(self, modules: UserModules) -> None:
        self._modules = modules
        self._snapshots: dict[int, MemorySnapshot] = {}

    @contextmanager
    def restored(self, module: ModuleType | None, task: Any) -> Iterator[None]:
        names = self._modules.names()
        own = [*filter(None, [module]), *(sys.modules[name] for name in names)]
        if id(module) not in self._snapshots:
            self._snapshots[id(module)] = MemorySnapshot(own, own)
        shared = self._snapshots[id(module)]
        of_task = MemorySnapshot([python_callable(task), *given_arguments(task).values()], own, shared.seen)
        try:
            with library_settings():
                yield
        finally:
            self._modules.remove(self._modules.names() - names)
            of_task.restore()
            shared.restore()


class MemorySnapshot:
    """Shallow copies of all that can be reached through containers and the repository's own classes and functions."""

    def __init__(self, roots: Iterable[Any], modules: list[ModuleType], known: Iterable[int] = ()) -> None:
        self._module_names = {module.__name__ for module in modules}
        self._globals = {id(vars(module)) for module in modules}
        self._known = known
        self.seen: dict[int, Any] = {}
        self._containers: list[tuple[Any, Any]] = []
        self._others: list[Callable[[], object]] = []
        waiting = list(roots)
        while waiting:
            value = waiting.pop()
            if type(value) not in _PLAIN and id(value) not in self.seen and id(value) not in self._known:
                self.seen[id(value)] = value
                waiting += self._keep(value)

    def restore(self) -> None:
        for container, saved in self._containers:
            if not _is_same(container, saved):
                _refill(container, saved)
        for undo in self._others:
            undo()

    def _keep(self, value: Any) -> Iterable[Any]:
        """Note how to put an object back, and return those that it holds. No code of the object's own is run."""
        kind = type(value)
        if base := next((base for base in _CONTAINERS if issubclass(kind, base)), None):
            saved = base(dict.items(value)) if base is dict else base(base.__iter__(value))
            self._containers.append((value, saved))
            return [*(saved.values() if base is dict else saved), *self._attributes(value)]
        if issubclass(kind, tuple | frozenset):
            return value
        if kind is ModuleType:
            return self._keep_module(value) if id(vars(value)) in self._globals else ()
        if issubclass(kind, type):
            return self._keep_class(value) if self._is_own(value) else ()
        if kind is FunctionType:
            # A decorator of a library may have wrapped it.
            is_own = id(value.__globals__) in self._globals
            held = [vars(value), value.__defaults__, value.__kwdefaults__, *(value.__closure__ or ())]
            return held if is_own else [vars(value).get("__wrapped__")]
        if kind is CellType:
            with suppress(ValueError):
                self._others.append(partial(setattr, value, "cell_contents", value.cell_contents))
                return [value.cell_contents]
        if kind in (MethodType, staticmethod, classmethod):
            return [value.__func__, getattr(value, "__self__", None)]
        if kind is partial:
            return [value.func, value.args, value.keywords]
        if hasattr(kind, "cache_clear") and kind.__module__ == "functools":
            # What parsing has put into a cache cannot be told from what a task adds.
            self._others += [] if value.cache_info().currsize else [value.cache_clear]
            return [value.__wrapped__]
        return self._attributes(value)

    def _attributes(self, value: Any) -> list[Any]:
        kind = type(value)
        is_of_airflow = any(base.__module__.startswith("airflow.") for base in kind.__mro__)
        is_record = issubclass(kind, _RECORDS) or kind.__name__ in _RECORD_NAMES
        if is_record or (self._is_own(kind) and not is_of_airflow):
            with suppress(AttributeError):
                return [kind, object.__getattribute__(value, "__dict__")]
        return []

    def _keep_module(self, module: ModuleType) -> list[Any]:
        names = vars(module)
        self._containers.append((names, dict(names)))
        self.seen[id(names)] = names
        for owner, name in _assigned_in_libraries(module):
            self._others.append(partial(_put_back, owner, name, vars(owner).get(name, _ABSENT)))
        return [value for name, value in names.items() if not name.startswith("__")]

    def _keep_class(self, kind: type) -> list[Any]:
        saved = dict(vars(kind))

        def restore() -> None:
            for name in vars(kind).keys() | saved.keys():
                if not name.startswith("_abc_") and not name.endswith("__"):
                    _put_back(kind, name, saved.get(name, _ABSENT))

        self._others.append(restore)
        return [*(value for name, value in saved.items() if not name.endswith("__")), *kind.__bases__]

    def _is_own(self, kind: type) -> bool:
        return vars(kind).get("__module__") in self._module_names


def _is_same(container: Any, saved: Any) -> bool:
    try:
        return saved.__eq__(container) is True
    except Exception:
        return False  # An item was replaced, by one such as an array that cannot be compared.


def _refill(container: Any, saved: Any) -> None:
    # An OrderedDict keeps its order apart from the dict that it is.
    kind = type(container) if type(container).__module__ == "collections" else type(saved)
    kind.clear(container)
    if isinstance(saved, dict):
        for key, item in saved.items():
            kind.__setitem__(container, key, item)
    else:
        (kind.update if isinstance(saved, set) else kind.extend)(container, saved)


def _put_back(owner: Any, name: str, value: object) -> None:
    if vars(owner).get(name, _ABSENT) is not value:
        # An enum, for one, refuses changes, and so has had none by a task.
        with suppress(AttributeError, TypeError):
            delattr(owner, name) if value is _ABSENT else setattr(owner, name, value)


def _assigned_in_libraries(module: ModuleType) -> Iterator[tuple[Any, str]]:
    """The attributes of imported modules and classes that a file's code assigns to, as `requests.get = ...` does."""
    uses = uses_in(Path(vars(module).get("__file__") or ""))
    for owner, name in _assigned_attributes(uses.tree) if uses else ():
        if isinstance(found := _resolve(owner, module), ModuleType | type):
            yield found, name


@lru_cache(64)
def _assigned_attributes(tree: ast.AST) -> list[tuple[ast.AST, str]]:
    found: list[tuple[ast.AST, str]] = []
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=owner, attr=name, ctx=ast.Store()):
                found.append((owner, name))
            case ast.Call(func=ast.Name(id="setattr"), args=[owner, ast.Constant(value=str(name)), _]):
                found.append((owner, name))
    return found


def _resolve(node: ast.AST, module: ModuleType) -> object:
    match node:
        case ast.Name(id=name):
            return vars(module).get(name) or sys.modules.get(name)
        case ast.Attribute(value=owner, attr=name):
            return inspect.getattr_static(_resolve(owner, module), name, None)
    return None
