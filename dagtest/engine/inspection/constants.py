"""Works out the values that an expression in a task's function can have, without running it."""

import ast
from collections import defaultdict
from itertools import product
from math import prod
from typing import Any

from dagtest.engine.inspection.functions import OwnFunction, own_nodes
from dagtest.engine.inspection.sources import Function
from dagtest.engine.inspection.values import is_a, known

_MOST_VALUES = 200
_LOOKS_ONLY = ("get", "items", "keys", "values", "lower", "upper", "startswith", "endswith", "format", "split")


class UnknownValueError(Exception):
    pass


class Constants:
    def __init__(self, own: OwnFunction, node: Function, arguments: dict[str, Any]) -> None:
        """`arguments` are the values that the task passes by keyword."""
        self._outer = own.outer_names()
        self._arguments = arguments
        self._locals = set(own.function.__code__.co_varnames + own.function.__code__.co_cellvars)
        self._parameters = {argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)}
        self._assigned: dict[str, list[ast.expr | None]] = defaultdict(list)
        plain: dict[ast.AST, ast.expr | None] = {}
        for part in own_nodes(node):
            match part:
                case (
                    ast.Assign(targets=[ast.Name() as target], value=value) | ast.AnnAssign(target=target, value=value)
                ):
                    plain[target] = value
                case ast.Name(id=name, ctx=ast.Store()):
                    self._assigned[name].append(plain.get(part))
                case ast.Attribute(value=ast.Name(id=name), attr=method) if method not in (*_LOOKS_ONLY, "task_id"):
                    self._assigned[name].append(None)
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                    self._assigned[name].append(None)

    def values(self, node: ast.expr | None, depth: int = 0) -> list[Any]:
        """Raises UnknownValueError unless every possibility is seen."""
        if node is None or depth > 8:
            raise UnknownValueError
        depth += 1
        match node:
            case ast.Constant(value=value):
                return [value]
            case ast.IfExp(body=body, orelse=other):
                return self.values(body, depth) + self.values(other, depth)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return self._combinations(items, depth)
            case ast.Dict(values=items):
                return [dict(enumerate(chosen)) for chosen in self._combinations(items, depth)]
            case ast.JoinedStr(values=parts):
                return [_joined(chosen) for chosen in self._combinations(parts, depth)]
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return [_joined(chosen) for chosen in self._combinations([left, right], depth)]
            case ast.FormattedValue(value=value, format_spec=None, conversion=-1):
                return self.values(value, depth)
            case ast.Attribute(value=owner, attr="task_id"):
                return [_task_id(value) for value in self.values(owner, depth)]
            case ast.Call(func=ast.Attribute(attr="choice") | ast.Name(id="choice"), args=[options]):
                return [item for value in self.values(options, depth) for item in _members(value)]
            case ast.Subscript(value=ast.Dict() as options):
                return [item for value in self.values(options, depth) for item in _members(value)]
            case ast.Name(id=name):
                return self._named(name, depth)
        raise UnknownValueError

    def _named(self, name: str, depth: int) -> list[Any]:
        values = [value for node in self._assigned.get(name, ()) for value in self.values(node, depth)]
        if name in self._locals and name not in self._parameters and values:
            return values
        source = self._arguments if name in self._locals else self._outer
        if name not in source or (isinstance(source[name], str) and not known(source[name])):
            raise UnknownValueError
        return [source[name], *values]

    def _combinations(self, nodes: list[ast.expr], depth: int) -> list[list[Any]]:
        choices = [self.values(node, depth) for node in nodes]
        if prod(map(len, choices)) > _MOST_VALUES:
            raise UnknownValueError
        return list(map(list, product(*choices)))


def _joined(parts: list[Any]) -> str:
    if not all(isinstance(part, str | int) for part in parts):
        raise UnknownValueError
    return "".join(map(str, parts))


def _task_id(value: Any) -> str:
    if not is_a(value, "AbstractOperator"):
        raise UnknownValueError
    return value.task_id


def _members(value: Any) -> list[Any]:
    if not isinstance(value, dict | list | tuple):
        raise UnknownValueError
    return list(value.values() if isinstance(value, dict) else value)
