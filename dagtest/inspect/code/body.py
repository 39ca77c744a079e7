"""One of the repository's functions, as one task calls it."""

import ast
import inspect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dagtest.inspect.code.constants import Constants
from dagtest.inspect.code.functions import OwnFunction, callbacks_of
from dagtest.inspect.flow import Function, bindings, own_nodes, unconditional_nodes
from dagtest.inspect.syntax import literal_text
from dagtest.model.findings import Location

# A function that looks at these can tell which task it serves.
_TASK_IDENTITY = {"dag_id", "task_id", "params", "dag", "task"}


@dataclass
class FunctionBody:
    own: OwnFunction
    node: Function
    task: Any
    """The rendered operator."""
    is_shared: bool
    is_helper: bool = False
    """Another function calls it, with arguments that are not known."""
    context_parameter: str | None = None
    """Of a helper, the parameter in which it is handed the context."""

    @property
    def is_callable(self) -> bool:
        """Whether the operator calls it directly, with no decorator or partial between."""
        return self.own.function is getattr(self.task, "python_callable", None)

    @cached_property
    def is_method(self) -> bool:
        """Whether it is a method of the operator, with no decorator but the one that Airflow puts on `execute`."""
        method = getattr(type(self.task), self.own.code.co_name, None)
        is_bare = not getattr(self.node, "decorator_list", None) and bool(self.parameters)
        return is_bare and callable(method) and inspect.unwrap(method) is self.own.function

    @property
    def is_callback(self) -> bool:
        return any(self.own.function is callback for _, callback in callbacks_of(self.task))

    @property
    def parameters(self) -> tuple[str, ...]:
        code = self.own.code
        return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

    @cached_property
    def locals(self) -> set[str]:
        # A comprehension's variables are in a code object of its own.
        return {*self.own.code.co_varnames, *self.own.code.co_cellvars, *self.bindings}

    @property
    def bindings(self) -> Counter[str]:
        return bindings(self.node)

    def only_value(self, name: str) -> ast.expr | None:
        """What a variable is given, if that happens in one place."""
        if self.bindings[name] == 1 and name not in self.parameters:
            for node in self.nodes:
                match node:
                    case ast.Assign(targets=[ast.Name(id=target)], value=value) if target == name:
                        return value
        return None

    @property
    def nodes(self) -> Sequence[ast.AST]:
        return own_nodes(self.node)

    @cached_property
    def is_generic(self) -> bool:
        """Whether the function is shared and can tell its tasks apart, so that an `if` arm may be another task's."""
        if not self.is_shared:
            return self.is_helper
        code = self.own.code
        has_own_inputs = not self.is_callable or self.arguments or code.co_freevars
        return bool(has_own_inputs) or not _TASK_IDENTITY.isdisjoint(
            (*code.co_names, *code.co_varnames, *code.co_consts)
        )

    @property
    def certain_nodes(self) -> Sequence[ast.AST]:
        """The nodes that this task may reach. In a generic function, only the unconditional ones count."""
        return unconditional_nodes(self.node) if self.is_generic else self.nodes

    @cached_property
    def returned(self) -> list[ast.expr]:
        if isinstance(self.node, ast.Lambda):
            return [self.node.body]
        return [node.value for node in self.nodes if isinstance(node, ast.Return) and node.value]

    @cached_property
    def constants(self) -> Constants:
        return Constants(self.own, self.node, self.arguments)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """What the task passes, by parameter."""
        if not self.is_callable:
            return {}
        args, kwargs = getattr(self.task, "op_args", ()), getattr(self.task, "op_kwargs", None)
        positional = dict(zip(self.parameters, args, strict=False)) if isinstance(args, list | tuple) else {}
        return positional | (kwargs if isinstance(kwargs, dict) else {})

    def at(self, node: ast.AST) -> Location:
        return Location(self.own.path, getattr(node, "lineno", None))

    def written(self, text: str, expression: ast.expr) -> Location:
        """Where a value of an expression is spelt out: in it, elsewhere in the function, or else in neither."""
        nodes = (*ast.walk(expression), *self.nodes)
        return self.at(next((node for node in nodes if literal_text(node) == text), expression))
