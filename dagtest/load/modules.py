"""Keeps the repository's imported modules apart for each environment, as they may read it when imported."""

import linecache
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import ExtensionFileLoader
from itertools import takewhile
from types import ModuleType

from dagtest.verdict.frames import UserCode

ModuleTest = Callable[[ModuleType], bool]


def is_compiled(module: ModuleType) -> bool:
    return isinstance(vars(module).get("__loader__"), ExtensionFileLoader)


def has_sleep(module: ModuleType) -> bool:
    return "sleep" in vars(module)


class UserModules:
    def __init__(self, code: UserCode) -> None:
        self._code = code
        self._foreign: set[str] = set()
        self._path = list(sys.path)
        self._before_mark: dict[ModuleTest, list[ModuleType]] = {}

    def mark_libraries(self) -> None:
        """Say that all modules so far are libraries'. A fork would copy thousands of pages by looking at each."""
        self._before_mark = {test: self.matching(test) for test in (is_compiled, has_sleep)}
        sys.modules[__name__] = sys.modules.pop(__name__)
        self._forget_files()

    def matching(self, test: ModuleTest) -> list[ModuleType]:
        """Return the imported modules, whoever's they are, that pass one of this file's tests."""
        modules = map(sys.modules.get, self._after_mark())
        return self._before_mark.get(test, []) + [each for each in modules if type(each) is ModuleType and test(each)]

    def _after_mark(self) -> list[str]:
        """`sys.modules` keeps the order of imports."""
        return list(takewhile(__name__.__ne__, reversed(sys.modules)) if self._before_mark else sys.modules)

    def names(self) -> set[str]:
        """Return the repository's modules that are imported now, tests aside."""
        unknown = set(self._after_mark()) - self._foreign
        owned = {name for name in unknown if self._is_owned(name)}
        self._foreign |= unknown - owned
        return owned

    def remove(self, names: Iterable[str]) -> dict[str, ModuleType]:
        removed = {name: sys.modules.pop(name) for name in names}
        for name, module in removed.items():
            parent, _, child = name.rpartition(".")
            if getattr(sys.modules.get(parent), "__dict__", {}).get(child) is module:
                delattr(sys.modules[parent], child)
        return removed

    def swap(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        """Put other modules in place of the repository's, and return those."""
        removed = self.remove(self.names())
        sys.modules.update(modules)
        return removed

    def forget(self) -> None:
        """Leave no trace of what the repository's code has imported, or added to `sys.path`."""
        self.swap({})
        sys.path[:] = self._path
        self._forget_files()

    def _forget_files(self) -> None:
        for entry in [entry for entry in sys.path_importer_cache if self._code.relative(f"{entry}/_")]:
            del sys.path_importer_cache[entry]
        linecache.clearcache()

    def _is_owned(self, name: str) -> bool:
        stem = name.rpartition(".")[2]
        if stem in {"conftest", "__main__"} or "@pytest_ar" in (names := getattr(sys.modules[name], "__dict__", {})):
            return False
        if isinstance(file := names.get("__file__"), str):
            return self._code.relative(file) is not None
        folders = getattr(names.get("__path__"), "_path", ())
        return bool(folders) and all(self._code.relative(f"{folder}/_") for folder in folders)
