"""Tells which live object a name in a function stands for, where nothing can have changed it."""

import ast
from dataclasses import dataclass
from types import FunctionType, ModuleType

from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.code.context import ContextUse
from dagtest.inspect.values import is_subclass

# Their types are the same in a check as on a worker.
_TYPED_KEYS = {
    "ds", "ds_nodash", "ts", "ts_nodash", "run_id", "logical_date", "data_interval_start", "data_interval_end",
    "ti", "task_instance", "dag_run",
}  # fmt: skip


@dataclass
class KnownObject:
    """An object that the function builds when it runs."""

    kind: type


class Objects:
    def __init__(self, body: FunctionBody, context: ContextUse) -> None:
        self._body, self._context = body, context

    def of(self, node: ast.expr) -> object:
        """The object that an expression stands for, or None if that is unknown."""
        if (key := self._context.key_of(node)) and key in _TYPED_KEYS:
            return self._context.value(key)
        match node:
            case ast.Name(id=name) if name in self._body.locals:
                return self._local(name)
            case ast.Name(id=name) if name not in self._body.own.module.rebound_globals:
                return _if_definition(self._body.own.outer_values.get(name))
            case ast.Attribute(value=owner, attr=name) if isinstance(module := self.of(owner), ModuleType):
                return _if_definition(vars(module).get(name))
            case ast.Call(func=function) if isinstance(kind := self.of(function), type):
                return KnownObject(kind) if is_subclass(kind, "BaseHook") else None
        return None

    def _local(self, name: str) -> object:
        body = self._body
        if body.is_method and name == body.parameters[0] and not body.bindings[name]:
            return body.task
        value = body.only_value(name)
        if not isinstance(value, ast.Call):
            return None
        names = {part.id for part in ast.walk(value.func) if isinstance(part, ast.Name)}
        return None if names & body.locals else self.of(value)


def _if_definition(value: object) -> object:
    return value if isinstance(value, ModuleType | FunctionType | type) else None
