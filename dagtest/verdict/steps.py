"""A Python file as a list of statements, each with the names that it reads and writes."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

Name = tuple[str, str]
"""A scope and a name. Globals, attributes and functions' results share the scope "", whatever their file."""

_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)
_CONDITIONAL = (ast.If, ast.While, ast.For, ast.AsyncFor, ast.Match)
_EXITS = (ast.Return, ast.Continue, ast.Break)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LOGGERS = {"log", "logger", "logging", "LOG", "LOGGER", "_log", "_logger"}


@dataclass(eq=False)
class FunctionScope:
    function: str = ""
    key: str = ""
    parent: "FunctionScope | None" = None
    parameters: list[str] = field(default_factory=list)
    own: set[str] = field(default_factory=set)
    is_method: bool = False
    kwargs: str | None = None

    def name(self, name: str) -> Name:
        return (self.key, name) if name in self.own or self.parent is None else self.parent.name(name)

    def reads(self, nodes: Iterable[ast.AST]) -> set[Name]:
        parts = [part for node in nodes for part in ast.walk(node)]
        loads = [part for part in parts if isinstance(getattr(part, "ctx", None), ast.Load)]
        return set(filter(None, map(self.last_name, loads)))

    def last_name(self, node: ast.AST) -> Name | None:
        """The last name of a reference, such as `rows` for `self.rows[0]`."""
        match node:
            case ast.Name(id=name):
                return self.name(name)
            case ast.Attribute(attr=name):
                return "", name
            case ast.Subscript(value=container):
                return self.last_name(container)
        return None


@dataclass(eq=False)
class Step:
    """A simple statement, or the head of a compound one."""

    path: str
    lines: range
    node: ast.AST
    scope: FunctionScope
    parts: list[ast.AST]
    """Its expressions, and all of theirs."""
    reads: set[Name]
    writes: set[Name]
    conditions: frozenset["Step"]
    """The tests around it, and the early exits before it, which decide whether it runs."""

    @cached_property
    def first_arguments(self) -> list[tuple[Name, object]]:
        """Each function that it calls, with its first argument if that is a constant, and otherwise None."""
        calls = (part for part in self.parts if isinstance(part, ast.Call))
        firsts = ((self.scope.last_name(call.func), next(iter(call.args), None)) for call in calls)
        return [(name, first.value if isinstance(first, ast.Constant) else None) for name, first in firsts if name]

    @property
    def catches(self) -> bool:
        """Whether an error inside it only cuts its body short."""
        is_suppressing = isinstance(self.node, ast.With) and ("", "suppress") in self.reads
        return bool(getattr(self.node, "handlers", None)) or is_suppressing


@dataclass
class SourceSteps:
    steps: list[Step] = field(default_factory=list)
    functions: list[FunctionScope] = field(default_factory=list)


@lru_cache(256)
def read_source(path: str, text: bytes) -> SourceSteps:
    source = SourceSteps()
    source.steps += _steps(source, path, ast.parse(text), FunctionScope(), frozenset(), [])
    return source


def _steps(
    source: SourceSteps, path: str, block: ast.AST, scope: FunctionScope, tests: frozenset[Step], exits: list[Step]
) -> Iterator[Step]:
    for node in filter(_is_block, ast.iter_child_nodes(block)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            # An import's line is on the stack of all that its module does, so it has no lines to be found by.
            for alias in (alias for alias in node.names if alias.asname):
                yield Step(path, range(0), node, scope, [], {("", alias.name)}, {("", alias.asname or "")}, tests)
            continue
        yield (step := _step(path, node, scope, tests.union(exits)))
        if isinstance(node, _EXITS):
            exits.append(step)
        elif isinstance(node, _FUNCTIONS):
            source.functions.append(inner := _scope(path, node, scope, block))
            defaults = len(node.args.defaults)
            defaulted = (*node.args.args[len(node.args.args) - defaults :], *node.args.kwonlyargs)
            step.writes |= {inner.name(argument.arg) for argument in defaulted}
            yield from _steps(source, path, node, inner, frozenset(), [])
        else:
            inside = tests | {step} if isinstance(node, _CONDITIONAL) or step.catches else tests
            yield from _steps(source, path, node, scope, inside, exits)


def _scope(
    path: str, node: ast.FunctionDef | ast.AsyncFunctionDef, parent: FunctionScope, block: ast.AST
) -> FunctionScope:
    parts = list(ast.walk(node))
    given = node.args
    parameters = [each.arg for each in (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs) if each]
    parameters += [given.kwarg.arg] if given.kwarg else []
    own = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    shared = {name for part in parts if isinstance(part, ast.Global | ast.Nonlocal) for name in part.names}
    is_method = isinstance(block, ast.ClassDef)
    # A class is called by its own name.
    called = block.name if isinstance(block, ast.ClassDef) and node.name == "__init__" else node.name
    names, kwargs = {*parameters, *own} - shared, given.kwarg.arg if given.kwarg else None
    return FunctionScope(called, f"{path}:{node.lineno}", parent, parameters, names, is_method, kwargs)


def _step(path: str, node: ast.AST, scope: FunctionScope, conditions: frozenset[Step]) -> Step:
    heads = [child for child in ast.iter_child_nodes(node) if not _is_block(child)]
    parts = [part for head in heads for part in ast.walk(head)]
    written = [part for part in parts if isinstance(getattr(part, "ctx", None), ast.Store)]
    writes = set(filter(None, map(scope.last_name, written)))
    if not isinstance(node, _FUNCTIONS):
        writes |= {scope.name(part.arg) for part in parts if isinstance(part, ast.arg)}
    if isinstance(node, ast.Return) or any(isinstance(part, ast.Yield | ast.YieldFrom) for part in parts):
        writes.add(("", scope.function))
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=receiver))):
            if (name := scope.last_name(receiver)) and name[1] not in _LOGGERS:
                writes.add(name)
        case ast.ExceptHandler(name=str(caught)):
            writes.add(scope.name(caught))
    lines = [line for part in parts if isinstance(part, ast.expr) for line in (part.lineno, part.end_lineno) if line]
    lines += filter(None, [getattr(node, "lineno", None)])
    span = range(min(lines, default=0), max(lines, default=-1) + 1)
    return Step(path, span, node, scope, parts, scope.reads(heads), writes, conditions)


def _is_block(node: ast.AST) -> bool:
    return isinstance(node, _BLOCKS)
