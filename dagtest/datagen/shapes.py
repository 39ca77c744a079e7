"""The shape of a value that nobody supplied, as the code that makes or uses it shows.

A shape is an example: "" for text, 1, 1.0, True, a list of one shape, or a dict of shapes. None is unknown.
"""

import ast
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

Shape = Any

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_TYPES: dict[str, Shape] = {
    "str": "", "Path": "", "int": 1, "float": 1.0, "bool": True, "dict": {}, "mapping": {},
    **{name: [None] for name in ("list", "tuple", "set", "sequence", "iterable", "sorted")},
}  # fmt: skip
_TEXT_METHODS = {"endswith", "format", "lower", "replace", "rstrip", "split", "startswith", "strip", "upper"}
_MAX_DEPTH = 12


def merge(shapes: Iterable[Shape]) -> Shape:
    """The first known shape wins, with the keys and items that the others add."""
    return reduce(_merge, shapes, None)


def annotated(node: ast.AST | None) -> Shape:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return _TYPES.get(name, _TYPES.get(name.lower()))
        case ast.BinOp(left=left, right=right):
            return merge(map(annotated, (left, right)))
        case ast.Subscript(value=outer, slice=inner):
            first = inner.elts[0] if isinstance(inner, ast.Tuple) and inner.elts else inner
            shape = annotated(outer)
            return annotated(first) if shape is None else [annotated(first)] if isinstance(shape, list) else shape
    return None


def written(node: ast.AST | None, function: ast.AST, depth: int = 0) -> Shape:
    """The shape of an expression of a function."""
    match node:
        case ast.Constant(value=value) if isinstance(value, str | int | float):
            return _TYPES[type(value).__name__]
        case ast.JoinedStr():
            return ""
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {key.value: written(item, function, depth) for key, item in pairs if _is_key(key)}  # type: ignore[union-attr]
        case ast.List(elts=items):
            return [merge(written(item, function, depth) for item in items)]
        case ast.ListComp(elt=item):
            return [written(item, function, depth)]
        case ast.DictComp():
            return {}
        case ast.Call(func=ast.Name(id=name)):
            return 1 if name == "len" else _TYPES.get(name)
        case ast.Name(id=name) if depth < 2:
            assigned = [each for each in ast.walk(function) if isinstance(each, ast.Assign | ast.AnnAssign)]
            values = [written(each.value, function, depth + 1) for each in assigned if name in _targets(each)]
            return merge([*values, *([written(item, function, depth + 1)] for item in _appended(name, function))])
    return None


class Uses:
    """What the code of one file does with its values."""

    def __init__(self, tree: ast.AST) -> None:
        self.tree = tree
        self._parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}

    def of_lookup(self, line: int, key: str) -> Shape:
        """The shape of what is looked up by this key, in the statement at a line."""
        lookups = [node for node in self._parents if isinstance(node, ast.Call | ast.Subscript)]
        here = [node for node in lookups if node.lineno <= line <= (node.end_lineno or 0)]
        named = [node for node in here if key in _literals(node)]
        # With a key that is computed, take the call that has no other inside it.
        inner = [node for node in here if node.lineno == line and not set(here).intersection([*ast.walk(node)][1:])]
        return merge(map(self.of, named or inner))

    def of_key(self, key: str, function: ast.AST) -> Shape:
        """The shape of what a function takes from its `**kwargs`."""
        lookups = (node for node in ast.walk(function) if isinstance(node, ast.Call | ast.Subscript))
        return merge(self.of(node) for node in lookups if key in _literals(node))

    def is_tried(self, line: int) -> bool:
        """Whether a line is all that a `try` holds, so that the code is ready to do without its result."""
        tries = (node for node in self._parents if isinstance(node, ast.Try) and node.handlers and len(node.body) == 1)
        only = [node.body[0] for node in tries if not isinstance(node.handlers[0].body[-1], ast.Raise)]
        return any(
            isinstance(node, ast.Assign | ast.Return) and node.lineno <= line <= (node.end_lineno or 0) for node in only
        )

    def of_name(self, name: str, scope: ast.AST, depth: int = 0) -> Shape:
        reads = (node for node in ast.walk(scope) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
        return merge(self.of(node, depth + 1) for node in reads if node.id == name)

    def of(self, node: ast.AST, depth: int = 0) -> Shape:
        parent = self._parents.get(node)
        if depth > _MAX_DEPTH:
            return None
        match parent:
            case ast.Subscript(value=value, slice=ast.Constant(value=key)) if value is node:
                return {key: self.of(parent, depth)} if isinstance(key, str) else [self.of(parent, depth)]
            case ast.Attribute(attr=method) if isinstance(call := self._parents[parent], ast.Call):
                return self._of_method(method, call, depth)
            case ast.Attribute(attr="extra" | "extra_dejson"):
                # Only a connection has these.
                extra = self.of(parent, depth)
                return {"extra": getattr(extra, "content", extra)}
            case ast.Call(func=ast.Name(id="int" | "float" | "range" as name)):
                return 1.0 if name == "float" else 1
            case ast.Call(func=ast.Attribute(attr="loads" | "literal_eval" | "safe_load")):
                return JsonText(self.of(parent, depth))
            case ast.Call(func=ast.Attribute(attr="join", value=ast.Constant())):
                return [""]
            case ast.Call(func=ast.Name(id="Path" | "open")) | ast.FormattedValue():
                return _WeakText()
            case ast.For(iter=source, target=target) | ast.comprehension(iter=source, target=target) if source is node:
                scope = parent if isinstance(parent, ast.For) else self._parents[parent]
                return [self.of_name(target.id, scope, depth) if isinstance(target, ast.Name) else None]
            case ast.Assign() | ast.AnnAssign() if parent.value is node:
                uses = [self.of_name(name, self._scope(parent), depth) for name in _targets(parent)]
                return merge([annotated(getattr(parent, "annotation", None)), *uses])
            case ast.Call(func=ast.Name(id="enumerate" | "sorted" | "list" | "set")):
                return [None]
            case ast.BoolOp():
                return self.of(parent, depth)
            case ast.BinOp(op=ast.Sub() | ast.Mult()) | ast.Compare(ops=[ast.Gt() | ast.Lt() | ast.GtE() | ast.LtE()]):
                return 1
        return None

    def _of_method(self, method: str, call: ast.Call, depth: int) -> Shape:
        if method in ("get", "pop") and call.args and _is_key(key := call.args[0]):
            return {key.value: self.of(call, depth)}  # type: ignore[attr-defined]
        if method in ("get", "items", "keys", "values", "update"):
            return {}
        return [None] if method in ("append", "extend") else "" if method in _TEXT_METHODS else None

    def _scope(self, node: ast.AST) -> ast.AST:
        while not isinstance(node, _FUNCTIONS) and node in self._parents:
            node = self._parents[node]
        return node


class JsonText:
    """The shape of text that is parsed."""

    def __init__(self, content: Shape) -> None:
        self.content = content


class _WeakText(str):
    """Anything can be printed, so any other use tells more."""


def _merge(first: Shape, second: Shape) -> Shape:
    if first is None or (isinstance(first, _WeakText) and second is not None):
        return second
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: _merge(first.get(key), second.get(key)) for key in first | second}
    if isinstance(first, list) and isinstance(second, list):
        return [_merge(first[0], second[0])]
    return first


def _appended(name: str, function: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(function):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr="append"), args=[item]) if owner == name:
                yield item


def _is_key(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _targets(node: ast.Assign | ast.AnnAssign) -> list[str]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return [target.id for target in targets if isinstance(target, ast.Name)]


def _literals(node: ast.Call | ast.Subscript) -> list[object]:
    given = [*node.args, *(each.value for each in node.keywords)] if isinstance(node, ast.Call) else [node.slice]
    return [each.value for each in given if isinstance(each, ast.Constant)]
