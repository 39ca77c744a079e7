"""Conditions that test a task's result while the file is parsed."""

import ast
from collections.abc import Iterator
from typing import Any

from dagtest.inspect.flow import Scope, bindings, own_nodes, parameter_names
from dagtest.inspect.site import Site
from dagtest.inspect.syntax import spans
from dagtest.inspect.values import is_a
from dagtest.model.code import Misuse
from dagtest.model.findings import Location


def early_tests(task: Any, site: Site) -> Iterator[Misuse]:
    """Where the variable that holds a TaskFlow call is the subject of an `if`."""
    if not is_a(task, "DecoratedOperator") or not site.stack:
        return
    module, line = site.sources.module(site.stack[0].path), site.stack[0].line or 0
    if not module.has_conditions:
        return
    scope = module.scope_at(line)
    variable = _holder(scope, line, getattr(task.python_callable, "__name__", ""))
    if not variable or bindings(scope)[variable] != 1 or variable in parameter_names(scope):
        return
    for node in own_nodes(scope):
        if isinstance(node, ast.If) and node.lineno > line and _tests_value(node.test, variable):
            yield Misuse("early-test", Location(module.path, node.lineno), variable)


def _holder(scope: Scope, line: int, function: str) -> str | None:
    for node in own_nodes(scope):
        match node:
            case ast.Assign(targets=[ast.Name(id=variable)], value=ast.Call(func=ast.Name(id=name))):
                if name == function and spans(node, line):
                    return variable
    return None


def _tests_value(test: ast.expr, variable: str) -> bool:
    match test:
        case ast.Name(id=name):
            return name == variable
        case ast.Compare(left=ast.Name(id=name), ops=[ast.Eq() | ast.NotEq()], comparators=[ast.Constant()]):
            return name == variable
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _tests_value(operand, variable)
    return False
