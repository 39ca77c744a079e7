"""The nodes of one function, by how sure a call is to reach them."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Scope = Function | ast.Module

_VERSION_OR_TYPE_TEST = re.compile(r"version|platform|airflow|isinstance|type\(", re.IGNORECASE)


@lru_cache(maxsize=256)
def own_nodes(function: Scope) -> tuple[ast.AST, ...]:
    """The nodes of a function's body in the order of its text, less those of the functions inside it."""
    nodes = []
    pending: list[ast.AST] = list(reversed(_statements(function)))
    while pending:
        nodes.append(node := pending.pop())
        if not isinstance(node, Function | ast.ClassDef):
            pending += reversed(list(ast.iter_child_nodes(node)))
    return tuple(nodes)


@lru_cache(maxsize=256)
def unconditional_nodes(function: Function) -> tuple[ast.AST, ...]:
    """The nodes that every call reaches, outside any `try` that catches errors."""
    return tuple(_until_return(_statements(function)))


def _until_return(statements: Sequence[ast.AST]) -> Iterator[ast.AST]:
    for statement in statements:
        yield from _always_reached(statement)
        if not isinstance(statement, Function) and any(map(_leaves_without_error, ast.walk(statement))):
            return


def _leaves_without_error(node: ast.AST) -> bool:
    return isinstance(node, ast.Return) or (isinstance(node, ast.Raise) and "Skip" in ast.unparse(node))


def _statements(function: Scope) -> list[ast.AST]:
    return [function.body] if isinstance(function, ast.Lambda) else [*function.body]


def _always_reached(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    match node:
        case ast.If(test=first) | ast.IfExp(test=first) | ast.While(test=first) | ast.Match(subject=first):
            yield from _always_reached(first)
        case ast.For(iter=first) | ast.BoolOp(values=[first, *_]):
            yield from _always_reached(first)
        case ast.Try(body=statements) if not _catches(node):
            yield from _until_return(statements)
        case _ if not isinstance(node, ast.Try | Function | ast.ClassDef):
            for child in ast.iter_child_nodes(node):
                yield from _always_reached(child)


@lru_cache(maxsize=256)
def unguarded_nodes(function: Function) -> tuple[ast.AST, ...]:
    """The nodes whose errors nothing catches, and that no test of a version or a type protects."""
    guarded = {inner for node in own_nodes(function) for part in _guarded_parts(node) for inner in ast.walk(part)}
    return tuple(node for node in own_nodes(function) if node not in guarded)


def _catches(node: ast.Try) -> bool:
    """A handler that only logs and raises the same error again does not count."""
    return not all(_raises_again(handler) for handler in node.handlers)


def _raises_again(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    return isinstance(last, ast.Raise) and (last.exc is None or getattr(last.exc, "id", "") == handler.name)


def _guarded_parts(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.Try() if _catches(node):
            return [node]
        case ast.With(items=items) if any("suppress" in ast.unparse(item) for item in items):
            return [node]
        case ast.If(test=test) | ast.IfExp(test=test) if _VERSION_OR_TYPE_TEST.search(ast.unparse(test)):
            return [node]
        case ast.AnnAssign(annotation=never_evaluated):
            return [never_evaluated]
    return []


@lru_cache(maxsize=256)
def bindings(function: Scope) -> Counter[str]:
    """How often its body binds each name."""
    names: Counter[str] = Counter()
    for node in own_nodes(function):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names[name] += 1
            case ast.alias(name=module, asname=alias):
                names[alias or module.partition(".")[0]] += 1
    return names


def parameter_names(scope: Scope) -> set[str]:
    if isinstance(scope, ast.Module):
        return set()
    return {node.arg for node in ast.walk(scope.args) if isinstance(node, ast.arg)}
