"""Functions that are defined in a loop, and read its variable after the loop has ended."""

import ast
from collections.abc import Iterator
from types import FunctionType

from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.code.functions import uses
from dagtest.inspect.syntax import spans
from dagtest.inspect.values import is_isolated
from dagtest.model.code import Misuse
from dagtest.model.findings import Location


def late_bindings(body: FunctionBody, siblings: list[FunctionType]) -> Iterator[Misuse]:
    """Find reads of a loop's variable. `siblings` are the other tasks' functions from the same definition."""
    own = body.own
    other = next((function for function in siblings if function is not own.function), None)
    if not other or not body.is_callable or is_isolated(body.task):
        return
    loops = (node for node in own.module.loops if spans(node, body.node.lineno))
    changing = {name for loop in loops for name in _changing_names(loop)}
    shared_cells = _shared_cells(own.function, other)
    from_closure = (use for use in uses(own.code, "LOAD_DEREF") if use.name in shared_cells)
    for name, line in (*uses(own.code), *from_closure):
        if name in changing:
            yield Misuse("late-binding", Location(own.path, line), name, own.code.co_name)


def _shared_cells(one: FunctionType, other: FunctionType) -> set[str]:
    """A factory gives each function cells of its own."""
    cells = zip(one.__code__.co_freevars, one.__closure__ or (), other.__closure__ or (), strict=True)
    return {name for name, first, second in cells if first is second}


def _changing_names(loop: ast.stmt | ast.expr) -> set[str]:
    """A loop's variables, and those that its body computes from them."""
    if not isinstance(loop, ast.For):
        return {name for clause in getattr(loop, "generators", ()) for name in _names_in(clause.target)}
    names = _names_in(loop.target)
    for statement in loop.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if names & _names_in(value):
                names.add(name)
    return names


def _names_in(node: ast.expr) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
