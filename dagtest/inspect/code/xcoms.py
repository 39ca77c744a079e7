"""The XComs that a task's code pulls and pushes."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dagtest.airflow.private import POST_EXECUTE_HOOK, PRE_EXECUTE_HOOK, PYTHON_TASK
from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.code.constants import UnknownValueError
from dagtest.inspect.code.context import is_context_getter
from dagtest.inspect.code.functions import Functions, callbacks_of
from dagtest.inspect.syntax import literal_text, passed_values
from dagtest.inspect.values import as_list, is_stock, known
from dagtest.model.code import RETURN_KEY, CallMismatch, XComPull

_SAME_RUN_OPTIONS = {"task_ids", "key", "map_indexes", "default"}
"""The arguments of `xcom_pull` that leave it looking at the task's own run."""

_OWN_INSTANCE = re.compile(r"ti|task_instance|(\w+|get_current_context\(\))(\[|\.get\()'(ti|task_instance)'[\])]")
_PYTHON_OPERATORS = ("PythonOperator", PYTHON_TASK.name)
_MAY_PUSH = {"xcom_push", "get_current_context", "XCom"}
_RETURN_ONLY = ("BashOperator", "SQLExecuteQueryOperator")


def pulls(body: FunctionBody) -> Iterator[XComPull]:
    for call in _pull_calls(body):
        given = dict(zip(("task_ids", "dag_id"), call.args, strict=False))
        given |= {keyword.arg or "**": keyword.value for keyword in call.keywords}
        if not given.keys() <= _SAME_RUN_OPTIONS:
            continue
        key = literal_text(given["key"]) if "key" in given else RETURN_KEY
        if "task_ids" not in given:
            if "xcom_push" not in body.own.names and not body.is_helper:
                yield XComPull(body.at(call), None, key)
            continue
        with suppress(UnknownValueError):
            ids = [task_id for value in body.constants.values(given["task_ids"]) for task_id in as_list(value)]
            for task_id in filter(known, ids):
                is_optional = len(ids) > 1 or "default" in given
                yield XComPull(body.written(task_id, given["task_ids"]), task_id, key, is_optional)


def misspelt_pull(body: FunctionBody) -> CallMismatch | None:
    for call in _pull_calls(body):
        for keyword in call.keywords:
            if keyword.arg == "task_id":
                return CallMismatch(body.at(keyword), "xcom_pull", refusal="it takes task_ids, not task_id")
    return None


def _pull_calls(body: FunctionBody) -> Iterator[ast.Call]:
    """The calls of `xcom_pull` on the task's own instance."""
    if "xcom_pull" in body.own.names and "TaskInstance" not in body.own.names:
        for node in body.certain_nodes:
            match node:
                case ast.Call(func=ast.Attribute(attr="xcom_pull", value=owner)) if _is_own_instance(owner, body):
                    yield node


def _is_own_instance(node: ast.expr, body: FunctionBody) -> bool:
    if isinstance(node, ast.Name):
        node = body.only_value(node.id) or node
    return isinstance(node, ast.Name | ast.Subscript | ast.Call) and bool(_OWN_INSTANCE.fullmatch(ast.unparse(node)))


def pushed_keys(task: Any, bodies: list[FunctionBody], functions: Functions) -> list[str] | None:
    """Every key that a task can push; None when that cannot be told."""
    kind = type(task).__name__
    if not is_stock(task) or callbacks_of(task) or PRE_EXECUTE_HOOK.of(task) or POST_EXECUTE_HOOK.of(task):
        return None
    if kind == "EmptyOperator":
        return []
    keys = [RETURN_KEY] if kind in _RETURN_ONLY and not task.multiple_outputs else None
    if kind in _PYTHON_OPERATORS and len(bodies) == 1 and bodies[0].is_callable:
        keys = _pushed_by_function(bodies[0])
        keys = None if keys is None or _others_may_push(bodies[0], functions) else keys
    return keys and [key for key in keys if key != RETURN_KEY or task.do_xcom_push]


def _others_may_push(body: FunctionBody, functions: Functions) -> bool:
    """Whether a helper, a method or a module that is imported late may push for the task's function."""
    reached = functions.reached_from([body.own, *functions.held_by(body.arguments.values())], possibly=True)
    return any(own.names & _MAY_PUSH for own in reached[1:]) or any(map(functions.imports_own_module, reached))


def _pushed_by_function(body: FunctionBody) -> list[str] | None:
    keys: list[str | None] = [RETURN_KEY] if body.returned else []
    if body.task.multiple_outputs:
        for value in body.returned:
            keys += map(literal_text, value.keys) if isinstance(value, ast.Dict) else [None]
    if body.own.names & {"XCom", "locals"}:
        return None
    for call in (node for node in ast.walk(body.node) if isinstance(node, ast.Call)):
        if any(_is_own_instance(value, body) or _is_context(value, body) for value in passed_values(call)):
            return None
        if getattr(call.func, "attr", "") == "xcom_push":
            named = [keyword.value for keyword in call.keywords if keyword.arg == "key"]
            keys.append(literal_text(next(iter(call.args or named), None)))
    return None if None in keys else list(dict.fromkeys(filter(None, keys)))


def _is_context(node: ast.expr, body: FunctionBody) -> bool:
    if not isinstance(node, ast.Name):
        return is_context_getter(node)
    names = (getattr(body.node.args.kwarg, "arg", None), "context", "ti", "task_instance")
    return node.id in names or is_context_getter(body.only_value(node.id))
