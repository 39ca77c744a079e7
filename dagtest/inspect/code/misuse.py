"""Functions that cannot do what their operator needs of them."""

import ast
from collections.abc import Iterator
from typing import Any

from dagtest.airflow.private import BASH_TASK, GIVEN_ARGUMENTS, TASK_DECORATOR
from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.code.calls import calls_as_usual
from dagtest.inspect.code.functions import Functions, callbacks_of
from dagtest.inspect.flow import Scope, bindings, own_nodes
from dagtest.inspect.site import Site
from dagtest.inspect.values import is_a, is_stock, is_subclass, known
from dagtest.model.code import Misuse
from dagtest.model.findings import Location

_ABSTRACT_METHODS = ("BaseOperator.execute", "BaseSensorOperator.poke")
_IN_PLACE = {"update", "append", "extend", "insert", "sort"}
_RUNS_OPERATORS = {"DAG", "execute", "poke", "run", "task_group"}


def no_result(body: FunctionBody, functions: Functions) -> Iterator[Misuse]:
    """The function whose result decides what its task does, if it can only return None."""
    node = body.node
    if isinstance(node, ast.Lambda) or not (role := _role_of_result(body)) or isinstance(node.body[-1], ast.Raise):
        return
    returns_none = all(isinstance(value, ast.Constant) and value.value is None for value in body.returned)
    if not returns_none or any(isinstance(part, ast.Yield | ast.YieldFrom) for part in body.nodes):
        return
    # Deferring raises, and the task goes on in another method.
    methods = [own for own in functions.held_by([body.task]) if own.code.co_name in body.own.names]
    if not any(own.names & {"defer", "TaskDeferred"} for own in functions.reached_from([body.own, *methods])):
        yield Misuse("no-result", body.at(node), node.name, role)


def _role_of_result(body: FunctionBody) -> str | None:
    task, name = body.task, body.own.code.co_name
    if body.is_callable and BASH_TASK.base_of(type(task)):
        return "command"
    is_called = body.is_callable and calls_as_usual(task.__class__)
    is_overridden = body.is_method and name in ("poke", "choose_branch") and _has_stock_execute(task)
    if not is_called and not is_overridden:
        return None
    if is_a(task, "BaseSensorOperator"):
        return "sensor"
    skips_others = is_a(task, "ShortCircuitOperator", "BranchMixIn", "BaseBranchOperator") and task.downstream_task_ids
    return "gate" if skips_others else None


def _has_stock_execute(task: Any) -> bool:
    return type(task).execute.__module__.startswith("airflow.")


def missing_method(task: Any, site: Site) -> Iterator[Misuse]:
    """The method that the base class leaves to the operator, if the operator lacks it too."""
    kind = type(task)
    if is_stock(task) or getattr(task, "start_from_trigger", False) or not _has_stock_execute(task):
        return
    name = "poke" if kind.execute.__qualname__ == "BaseSensorOperator.execute" else "execute"
    if getattr(kind, name).__qualname__ in _ABSTRACT_METHODS and name not in vars(task):
        yield Misuse("argument", site.location, name, f"{kind.__name__} has no {name}() method")


def named_callbacks(task: Any, site: Site) -> Iterator[Misuse]:
    for field, callback in callbacks_of(task):
        if known(callback):
            reason = f"{field} is the text {callback!r}; pass the function itself"
            yield Misuse("argument", site.key(field) or site.location, field, reason)


def in_place_results(task: Any, site: Site) -> Iterator[Misuse]:
    """The arguments that are None because they are the result of a method such as `dict.update`."""
    blank = {name for name, value in GIVEN_ARGUMENTS.of(task).items() if value is None}
    for module, call in site.sources.calls(site.stack[:1]) if blank else ():
        for keyword in (keyword for keyword in call.keywords if keyword.arg in blank):
            match _assigned_value(keyword.value, module.scope_at(call.lineno)):
                case ast.Call(func=ast.Attribute(attr=method)) as result if method in _IN_PLACE:
                    reason = f"{keyword.arg} is None: {method}() changes its object in place, and returns nothing"
                    yield Misuse("argument", Location(module.path, result.lineno), keyword.arg or "", reason)


def _assigned_value(node: ast.expr, scope: Scope) -> ast.expr:
    """Look through a variable that is assigned once."""
    for statement in own_nodes(scope) if isinstance(node, ast.Name) and bindings(scope)[node.id] == 1 else ():
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == ast.unparse(node):
            return statement.value
    return node


def inner_tasks(body: FunctionBody) -> Iterator[Misuse]:
    """The calls of `@task` functions, and the operators that it builds and does nothing with."""
    outer = body.own.outer_values
    is_plain = body.is_callback or (body.is_callable and is_stock(body.task))
    if not is_plain or body.own.names & _RUNS_OPERATORS:
        return
    for node in body.nodes:
        match node:
            case ast.Call(func=ast.Name(id=name)) if TASK_DECORATOR.base_of(type(outer.get(name))):
                yield Misuse("inner-task", body.at(node), name, "function")
            case ast.Expr(value=ast.Call(func=ast.Name(id=name))) | ast.Return(value=ast.Call(func=ast.Name(id=name))):
                if is_subclass(outer.get(name), "BaseOperator"):
                    yield Misuse("inner-task", body.at(node), name, "operator")
            case ast.Assign(targets=[ast.Name(id=variable)], value=ast.Call(func=ast.Name(id=name))):
                if is_subclass(outer.get(name), "BaseOperator") and not _is_used(variable, body):
                    yield Misuse("inner-task", body.at(node), name, "operator")


def _is_used(variable: str, body: FunctionBody) -> bool:
    """Whether a variable is read for anything but `>>` and `<<`."""
    operations = (node for node in body.nodes if isinstance(node, ast.BinOp))
    shifts = (node for node in operations if isinstance(node.op, ast.RShift | ast.LShift))
    in_shifts = {part for shift in shifts for part in ast.walk(shift)}
    reads = (node for node in ast.walk(body.node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    return any(node.id == variable and node not in in_shifts for node in reads)
