"""Telling when a job may have gone otherwise had no library been imported for it. It is then done again, bare."""

import ast
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dagtest.inspect.syntax import Module
from dagtest.workers.parse_time import bound_names
from dagtest.workers.preloading import Preloaded
from dagtest.workers.tracking import Record


def preloading_may_matter(preloaded: Preloaded, record: Record, modules: Sequence[Module]) -> bool:
    return (
        not record.variables_set.isdisjoint(preloaded.record.variables_read)
        or _hides_own_module(preloaded)
        or any(_uses_unimported_module(preloaded, module, modules) for module in modules)
    )


def _hides_own_module(preloaded: Preloaded) -> bool:
    """A folder that the code has put first on `sys.path` may hold a module with the name of a library."""
    names: list[str] = []
    for folder in sys.path[: sys.path.index(preloaded.first_folder)] if preloaded.first_folder in sys.path else ():
        with suppress(OSError):
            names += os.listdir(folder)  # noqa: PTH208
    return any(name.removesuffix(".py") in preloaded.modules for name in names)


def _uses_unimported_module(preloaded: Preloaded, module: Module, modules: Sequence[Module]) -> bool:
    """`import xmlrpc` gives `xmlrpc.client` only once something has imported that."""
    for alias, target in {pair for node in module.imports for pair in bound_names(node)}:
        if "__path__" not in getattr(sys.modules.get(target), "__dict__", ()):
            continue
        for use in re.finditer(rf"{re.escape(alias)}((?:\.\w+)+)", module.text):
            for name in _packages(target + use[1]):
                if name.startswith(f"{target}.") and preloaded.is_extra(name):
                    line = module.text.count("\n", 0, use.start()) + 1
                    nodes = [node for each in modules for node in each.imports if not node.col_offset]
                    nodes += [node for node in module.imports if node.lineno <= line]
                    if not any(name in _imported(node) for node in nodes):
                        return True
    return False


def _imported(node: ast.Import | ast.ImportFrom) -> Iterator[str]:
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    for alias in node.names:
        yield from _packages(prefix + alias.name)


def _packages(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
