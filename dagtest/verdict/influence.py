"""Follows a value through the user's source, to tell whether it can have reached a failing line.

Values are followed by name alone, whatever the scope or the order, so the answer errs towards yes.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dagtest.model.findings import Location

_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)
_CONDITIONAL = (ast.If, ast.While, ast.For, ast.AsyncFor, ast.Match)
_EXITS = (ast.Return, ast.Continue, ast.Break)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(eq=False)
class _Step:
    """A simple statement, or the head of a compound one."""

    path: str
    lines: range
    reads: set[str]
    writes: set[str]

    def is_at(self, places: Iterable[Location]) -> bool:
        return any(place.path == self.path and place.line in self.lines for place in places)


def may_influence(root: Path, sources: Collection[Location], targets: Collection[Location]) -> bool:
    """Tell whether what one of the source lines obtains can change what one of the target lines does."""
    try:
        steps = [step for path in {place.path for place in (*sources, *targets)} for step in _read_steps(root, path)]
    except (OSError, SyntaxError, ValueError, RecursionError):
        # A template, or a member of a zip file.
        return True
    reached = {step for step in steps if step.is_at(sources)}
    names: set[str] = set()
    while new_names := set().union(*(step.writes for step in reached)) - names:
        names |= new_names
        reached.update(step for step in steps if not step.reads.isdisjoint(new_names))
    return any(step.is_at(targets) for step in reached)


def _read_steps(root: Path, path: str) -> Iterator[_Step]:
    return _steps(path, ast.parse((root / path).read_bytes()), "", set(), set())


def _steps(path: str, block: ast.AST, function: str, conditions: set[str], exits: set[str]) -> Iterator[_Step]:
    """Whether a statement runs depends on the conditions around it and the exits before it, so it reads those too."""
    for statement in filter(_is_block, ast.iter_child_nodes(block)):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            # An import's line is on the stack of all that its module does, so it is no source.
            renamed = (alias for alias in statement.names if alias.asname)
            yield from (_Step(path, range(0), {alias.name}, {alias.asname or ""}) for alias in renamed)
            continue
        step = _step(path, statement, function)
        step.reads |= conditions | exits
        label = f"{path}:{step.lines.start}"
        step.writes.add(label)
        yield step
        if isinstance(statement, _EXITS):
            exits.add(label)
        elif isinstance(statement, _FUNCTIONS):
            yield from _steps(path, statement, statement.name, set(), set())
        else:
            inner = conditions | {label} if isinstance(statement, _CONDITIONAL) else conditions
            yield from _steps(path, statement, function, inner, exits)


def _step(path: str, statement: ast.AST, function: str) -> _Step:
    parts = [node for child in ast.iter_child_nodes(statement) if not _is_block(child) for node in ast.walk(child)]
    named = [node for node in parts if isinstance(node, ast.Name | ast.Attribute | ast.Subscript)]
    reads = {_name(node) for node in named if isinstance(node.ctx, ast.Load)}
    writes = {_name(node) for node in named if isinstance(node.ctx, ast.Store)}
    if isinstance(statement, ast.Return) or any(isinstance(node, ast.Yield | ast.YieldFrom) for node in parts):
        writes.add(function)
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=receiver))):
            writes.add(_name(receiver))
        case ast.FunctionDef(name=name, args=arguments):
            defaulted = arguments.args[len(arguments.args) - len(arguments.defaults) :]
            writes |= {name, *(argument.arg for argument in (*defaulted, *arguments.kwonlyargs))}
    spans = [(node.lineno, node.end_lineno) for node in parts if isinstance(node, ast.expr)]
    lines = [line for span in spans for line in span if line] + [getattr(statement, "lineno", 0)]
    return _Step(path, range(min(filter(None, lines), default=0), max(lines) + 1), reads, writes - {""})


def _is_block(node: ast.AST) -> bool:
    return isinstance(node, _BLOCKS)


def _name(node: ast.AST) -> str:
    """The last name of a reference, such as `rows` for `self.rows[0]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(value=container):
            return _name(container)
    return ""
