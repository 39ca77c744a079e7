"""What a task's own function shows: the XComs that it pulls, the ids that it returns, the interval that it uses."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dagtest.engine.inspection.constants import Constants, UnknownValueError
from dagtest.engine.inspection.functions import OwnFunction, own_nodes
from dagtest.engine.inspection.sources import Function
from dagtest.engine.inspection.values import as_list, known
from dagtest.model.code import Branch, XComPull
from dagtest.model.findings import Location

_OWN_INSTANCE = re.compile(r"ti|task_instance|(\w+|get_current_context\(\))(\[|\.get\()'(ti|task_instance)'[\])]")
_PRINTS = re.compile(r"print|pprint|.*\b(log|logger|logging)\b.*", re.IGNORECASE)


class Reading:
    def __init__(self, own: OwnFunction, node: Function, task: Any, generic: bool, calls_own_code: bool) -> None:
        """A generic function serves other tasks too, so its conditional lines may be meant for those."""
        self._own, self._node, self._generic = own, node, generic
        self._calls_own_code = calls_own_code
        arguments = getattr(task, "op_kwargs", None)
        self._arguments = arguments if isinstance(arguments, dict) else {}

    def pulls(self) -> Iterator[XComPull]:
        if "xcom_pull" not in self._own.function.__code__.co_names:
            return
        constants = Constants(self._own, self._node, self._arguments)
        names = self._own.function.__code__.co_names
        for call in self._certain_nodes():
            match call:
                case ast.Call(func=ast.Attribute(attr="xcom_pull", value=owner), args=[] | [_]):
                    given = dict(zip(["task_ids"], call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
                    is_own = _OWN_INSTANCE.fullmatch(ast.unparse(owner)) and "TaskInstance" not in names
                    if not is_own or not given.keys() <= {"task_ids", "key", "map_indexes"}:
                        continue
                    key = getattr(given["key"], "value", None) if "key" in given else "return_value"
                    key = key if isinstance(key, str) else None
                    if "task_ids" not in given and "xcom_push" not in names:
                        yield XComPull(self._at(call), None, key)
                    with suppress(UnknownValueError):
                        ids = [id for value in constants.values(given.get("task_ids")) for id in as_list(value)]
                        yield from (
                            XComPull(self._at(given["task_ids"]), id, key, len(ids) > 1) for id in filter(known, ids)
                        )

    def pushed_keys(self) -> list[str] | None:
        """None if it hands its context on, or calls code of the repository that could fetch the context itself."""
        nodes = list(ast.walk(self._node))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        passed = (value for call in calls for value in (*call.args, *(keyword.value for keyword in call.keywords)))
        context = {"ti", "task_instance", getattr(self._node.args.kwarg, "arg", "context")}
        texts = [ast.unparse(value) for value in passed if isinstance(value, ast.Name | ast.Subscript | ast.Call)]
        if any(text in context or _OWN_INSTANCE.fullmatch(text) for text in texts) or self._calls_own_code:
            return None
        keys = ["return_value"] * bool(self._returned())
        for call in calls:
            if getattr(call.func, "attr", "") == "xcom_push":
                key = next(iter(call.args or [word.value for word in call.keywords if word.arg == "key"]), None)
                if not isinstance(key, ast.Constant):
                    return None
                keys.append(str(key.value))
        return keys

    def branch(self, arms: list[str]) -> Branch:
        constants = Constants(self._own, self._node, self._arguments)
        certain = set(self._certain_nodes())
        branch = Branch(outcomes=[])
        for returned in self._returned():
            try:
                outcomes = [as_list(value) for value in constants.values(returned)]
                if not all(known(id) for ids in outcomes for id in ids):
                    raise UnknownValueError
            except UnknownValueError:
                # Whatever text it builds, that names one arm.
                outcomes = [[arm] for arm in arms] if isinstance(returned, ast.JoinedStr) else []
                branch.outcomes = branch.outcomes if outcomes else None
            else:
                if returned in certain and (len(outcomes) == 1 or not self._generic):
                    branch.targets += [(id, self._written(id, returned)) for ids in outcomes for id in ids]
            if branch.outcomes is not None:
                branch.outcomes += outcomes
        return branch

    def interval_window(self) -> Location | None:
        """Where it hands on both ends of the data interval, as they are."""
        code = self._own.function.__code__
        if not all(
            end in code.co_varnames or end in code.co_consts for end in ("data_interval_start", "data_interval_end")
        ):
            return None
        nodes = list(own_nodes(self._node))
        if any(
            isinstance(node, ast.Sub | ast.Add) or getattr(node, "attr", "") in ("subtract", "add", "start_of")
            for node in nodes
        ):
            return None
        prints = (node for node in nodes if isinstance(node, ast.Call) and _PRINTS.fullmatch(ast.unparse(node.func)))
        printed = {inner for node in prints for inner in ast.walk(node)}
        uses = [
            node
            for node in nodes
            if node not in printed
            and "data_interval_start" in (getattr(node, "id", None), getattr(node, "value", None))
        ]
        return self._at(uses[0]) if uses else None

    def _returned(self) -> list[ast.expr]:
        if isinstance(self._node, ast.Lambda):
            return [self._node.body]
        return [node.value for node in own_nodes(self._node) if isinstance(node, ast.Return) and node.value]

    def _certain_nodes(self) -> Iterator[ast.AST]:
        nodes = list(own_nodes(self._node))
        conditions = [node for node in nodes if self._generic and isinstance(node, ast.If | ast.Match | ast.Try)]
        first = min((node.lineno for node in conditions), default=2**30)
        return (node for node in nodes if getattr(node, "lineno", 0) < first)

    def _written(self, text: str, returned: ast.expr) -> Location:
        nodes = (node for tree in (returned, self._node) for node in ast.walk(tree))
        return self._at(
            next((node for node in nodes if isinstance(node, ast.Constant) and node.value == text), returned)
        )

    def _at(self, node: ast.AST) -> Location:
        return Location(self._own.module.path, getattr(node, "lineno", None))
