"""Works out the values that an expression in a task's function can have, without running it."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from dagtest.inspect.code.functions import OwnFunction
from dagtest.inspect.flow import Function, own_nodes, parameter_names
from dagtest.inspect.values import is_a, known

_MAX_VALUES = 200
_MAX_STEPS = 8
_HARMLESS_ATTRIBUTES = {
    "get", "items", "keys", "values", "lower", "upper", "startswith", "endswith", "format", "split", "task_id",
}  # fmt: skip


class UnknownValueError(Exception):
    """Not every value that an expression can have is seen."""


class Constants:
    def __init__(self, own: OwnFunction, node: Function, arguments: dict[str, Any]) -> None:
        """`arguments` are the values that the task passes, by parameter."""
        self._outer, self._arguments = own.outer_values, arguments
        self._locals = {*own.code.co_varnames, *own.code.co_cellvars}
        self._parameters = parameter_names(node)
        self._assigned = _assignments(node)

    def values(self, node: ast.expr | None, depth: int = 0) -> list[Any]:
        if node is None or depth > _MAX_STEPS:
            raise UnknownValueError
        depth += 1
        match node:
            case ast.Constant(value=value):
                return [value]
            case ast.Name(id=name):
                return self._named(name, depth)
            case ast.IfExp(body=body, orelse=other):
                return self.values(body, depth) + self.values(other, depth)
            case ast.Compare():
                return [True, False]
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return self._combinations(items, depth)
            case ast.JoinedStr(values=parts):
                return [_formatted(chosen) for chosen in self._combinations(parts, depth)]
            case ast.FormattedValue(value=value, format_spec=None, conversion=-1):
                return self.values(value, depth)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return [_sum(*chosen) for chosen in self._combinations([left, right], depth)]
            case ast.Attribute(value=owner, attr="task_id"):
                return [_task_id(value) for value in self.values(owner, depth)]
            case ast.Call(func=ast.Attribute(attr="choice") | ast.Name(id="choice"), args=[options]):
                return self._looked_up(options, None, depth)
            case ast.Subscript(value=table, slice=key) if not isinstance(key, ast.Slice):
                return self._looked_up(table, key, depth)
            case ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, default]):
                return self._looked_up(table, key, depth) + self.values(default, depth)
        raise UnknownValueError

    def _named(self, name: str, depth: int) -> list[Any]:
        assigned = [value for node in self._assigned.get(name, ()) for value in self.values(node, depth)]
        if assigned and name in self._locals and name not in self._parameters:
            return assigned
        given = self._arguments if name in self._locals else self._outer
        if name not in given or (isinstance(given[name], str) and not known(given[name])):
            raise UnknownValueError
        return [given[name], *assigned]

    def _looked_up(self, table: ast.expr, key: ast.expr | None, depth: int) -> list[Any]:
        """A key that only a run knows may pick any member of a table that the code spells out."""
        if isinstance(table, ast.Dict):
            return [value for member in table.values for value in self.values(member, depth)]
        if isinstance(table, ast.Name) and table.id in self._parameters:
            raise UnknownValueError
        tables = self.values(table, depth)
        try:
            keys = self.values(key, depth)
        except UnknownValueError:
            return [member for each in tables for member in _members(each)]
        return [_member(each, one) for each in tables for one in keys]

    def _combinations(self, nodes: Sequence[ast.expr], depth: int) -> list[list[Any]]:
        choices = [self.values(node, depth) for node in nodes]
        if prod(map(len, choices)) > _MAX_VALUES:
            raise UnknownValueError
        return list(map(list, product(*choices)))


def _assignments(function: Function) -> dict[str, list[ast.expr | None]]:
    """What each variable is given. None stands for any change other than a plain assignment."""
    assigned: dict[str, list[ast.expr | None]] = defaultdict(list)
    plain: dict[ast.AST, ast.expr | None] = {}
    for node in own_nodes(function):
        match node:
            case ast.Assign(targets=[ast.Name() as target], value=value) | ast.AnnAssign(target=target, value=value):
                plain[target] = value
            case ast.Name(id=name, ctx=ast.Store()):
                assigned[name].append(plain.get(node))
            case ast.Attribute(value=ast.Name(id=name), attr=method) if method not in _HARMLESS_ATTRIBUTES:
                assigned[name].append(None)
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                assigned[name].append(None)
    return assigned


def _formatted(parts: list[object]) -> str:
    if not all(isinstance(part, str | int) for part in parts):
        raise UnknownValueError
    return "".join(map(str, parts))


def _sum(left: Any, right: Any) -> object:
    if type(left) is not type(right) or not isinstance(left, str | int | list):
        raise UnknownValueError
    return left + right


def _task_id(value: Any) -> str:
    if not is_a(value, "AbstractOperator"):
        raise UnknownValueError
    return value.task_id


def _members(table: object) -> list[object]:
    """An empty table is one that is filled later."""
    if not isinstance(table, dict | list | tuple) or not table:
        raise UnknownValueError
    return list(table.values() if isinstance(table, dict) else table)


def _member(table: Any, key: Any) -> object:
    if type(table) not in (dict, list, tuple):
        raise UnknownValueError
    try:
        return table[key]
    except (LookupError, TypeError):
        raise UnknownValueError from None
