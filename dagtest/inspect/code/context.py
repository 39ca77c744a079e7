"""What a task's code takes from Airflow's context."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from types import FunctionType
from typing import Any

from msgspec.structs import replace

from dagtest.airflow.private import PRE_EXECUTE_HOOK
from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.code.calls import calls_as_usual
from dagtest.inspect.flow import unconditional_nodes
from dagtest.inspect.rendering.context import LazyContext
from dagtest.inspect.syntax import literal_text
from dagtest.inspect.values import is_isolated, own_classes
from dagtest.model.code import UnboundName
from dagtest.model.suggest import did_you_mean

_CONTEXT_METHODS = ("execute", "poke", "choose_branch")
_MAY_ADD_KEYS = {"pre_execute", "render_template_fields"}
_RUN_TIME_KEYS = ("templates_dict", "exception", "reason", "map_index_template")
_CHANGES_DICT = {"update", "setdefault", "context_merge"}


class ContextUse:
    """How one function reaches the context."""

    def __init__(self, body: FunctionBody, context: LazyContext) -> None:
        self._body, self._context = body, context
        self._is_python = body.is_callable and calls_as_usual(body.task.__class__) and not is_isolated(body.task)

    def key_of(self, node: ast.expr) -> str | None:
        """The key whose value an expression is: a parameter, an item of the context, or a variable that holds one."""
        body = self._body
        if not isinstance(node, ast.Name):
            return self._item(node)
        if value := body.only_value(node.id):
            return self._item(value)
        is_filled = self._is_python and node.id in body.parameters and node.id not in body.arguments
        return node.id if is_filled and not body.bindings[node.id] else None

    def value(self, key: str) -> Any:
        return self._context.get(key) if self._has_stock_keys else None

    def missing_keys(self) -> Iterator[UnboundName]:
        """The context keys that the function reads on every call, and that the context lacks."""
        body = self._body
        for node, owner, key in self._required_keys():
            if key not in self._stored and (keys := self._keys_of(owner)) is not None and key not in keys:
                name = f"{ast.unparse(owner)}[{key!r}]"
                unbound = UnboundName(name, body.own.code.co_name, body.at(node), did_you_mean(key, keys))
                yield replace(unbound, context_name=key) if self._is_context(owner) else unbound

    def passed_to_helpers(self) -> Iterator[tuple[FunctionType, int]]:
        """The functions that it passes the context to on every call, each with the argument's position."""
        for node in self._certain_nodes() if not self._stored else ():
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                function = self._body.own.outer_values.get(node.func.id)
                for index, value in enumerate(node.args):
                    if isinstance(function, FunctionType) and self._is_context(value):
                        yield function, index

    def _certain_nodes(self) -> Sequence[ast.AST]:
        return unconditional_nodes(self._body.node) if self._has_stock_keys else ()

    def _required_keys(self) -> Iterator[tuple[ast.AST, ast.expr, str]]:
        """`owner[key]`, and `owner.get(key).attribute`, which fails on None."""
        for node in self._certain_nodes():
            match node:
                case ast.Subscript(value=owner, slice=ast.Constant(value=str(key))):
                    yield node, owner, key
                case ast.Attribute(value=ast.Call(ast.Attribute(value=owner, attr="get"), [ast.Constant(str(key))])):
                    yield node, owner, key

    def _keys_of(self, node: ast.expr) -> set[str] | None:
        task = self._body.task
        if self._is_context(node):
            return {*self._context.names, *_RUN_TIME_KEYS, *(getattr(task, "op_kwargs", None) or ())}
        key = self.key_of(node)
        if key == "templates_dict" and isinstance(getattr(task, key, None), dict):
            return set(task.templates_dict)
        # The conf of a run that someone starts adds to the params.
        if key == "params" and "scheduled" in str(self.value("dag_run").run_type).lower():
            return set(self.value(key))
        return None

    def _item(self, node: ast.expr) -> str | None:
        match node:
            case ast.Subscript(value=owner, slice=item) | ast.Call(ast.Attribute(value=owner, attr="get"), [item]):
                key = literal_text(item) if self._is_context(owner) else None
                return None if key in self._stored or key in self._body.arguments else key
        return None

    def _is_context(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Name):
            return is_context_getter(node)
        is_parameter = node.id == self._parameter and not self._body.bindings[node.id]
        return is_parameter or is_context_getter(self._body.only_value(node.id))

    @cached_property
    def _parameter(self) -> str | None:
        body = self._body
        if body.is_helper:
            return body.context_parameter
        if self._is_python:
            return body.node.args.kwarg.arg if body.node.args.kwarg else None
        if body.is_method and body.own.code.co_name in _CONTEXT_METHODS:
            return next(iter(body.parameters[1:]), None)
        return next(iter(body.parameters), None) if body.is_callback else None

    @cached_property
    def _stored(self) -> set[str | None]:
        items = (node for node in self._body.nodes if isinstance(node, ast.Subscript))
        return {literal_text(node.slice) for node in items if isinstance(node.ctx, ast.Store)}

    @cached_property
    def _has_stock_keys(self) -> bool:
        """Whether no other code can have added to the context."""
        body, task = self._body, self._body.task
        lacks_context = body.is_helper and not body.context_parameter
        if lacks_context or body.own.names & _CHANGES_DICT or isinstance(getattr(task, "op_kwargs", None), str):
            return False
        if body.is_callable and not self._is_python:
            return False
        has_hook = PRE_EXECUTE_HOOK.of(task) or task.on_execute_callback
        return not has_hook and not any(_MAY_ADD_KEYS & vars(kind).keys() for kind in _user_classes(task))


def _user_classes(task: Any) -> list[type]:
    return [kind for kind in own_classes(type(task)) if not kind.__module__.startswith("airflow.")]


def is_context_getter(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "get_current_context"
