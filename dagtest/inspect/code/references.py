"""The attributes that a function would not find, and the calls that would refuse its arguments."""

import ast
import inspect
from collections.abc import Iterator
from importlib.machinery import PathFinder
from types import FunctionType, ModuleType
from typing import Any

from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.code.functions import uses
from dagtest.inspect.code.objects import KnownObject, Objects
from dagtest.inspect.flow import unguarded_nodes
from dagtest.inspect.sources import Sources
from dagtest.inspect.values import is_a
from dagtest.model.code import CallMismatch, UnboundName
from dagtest.model.suggest import did_you_mean


def missing_attributes(body: FunctionBody, objects: Objects, sources: Sources) -> Iterator[UnboundName]:
    if "hasattr" in body.own.names:
        return
    called = {node.func for node in body.nodes if isinstance(node, ast.Call)}
    for node in unguarded_nodes(body.node):
        if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load) or node.attr.startswith("__"):
            continue
        owner = objects.of(node.value)
        # Hooks set some of their attributes under computed names.
        if owner is None or (isinstance(owner, KnownObject) and node not in called):
            continue
        if _lacks(owner, node.attr) and not _is_set_somewhere(owner, node.attr, sources):
            names = dir(owner.kind if isinstance(owner, KnownObject) else owner)
            suggestion = did_you_mean(node.attr, (name for name in names if not name.startswith("_")))
            of_run = node.attr if is_a(owner, "DagRun", "RuntimeTaskInstance") else None
            yield UnboundName(_shown(node), body.own.code.co_name, body.at(node), suggestion, context_name=of_run)


def _shown(node: ast.expr) -> str:
    """Leave out the arguments of a constructor."""
    if not isinstance(node, ast.Attribute):
        return ast.unparse(node)
    owner = f"{ast.unparse(node.value.func)}()" if isinstance(node.value, ast.Call) else ast.unparse(node.value)
    return f"{owner}.{node.attr}"


def _lacks(owner: object, name: str) -> bool:
    if isinstance(owner, KnownObject):
        kind = owner.kind
        return not hasattr(kind, name) and not hasattr(kind, "__getattr__") and not _methods_may_set(kind, name)
    if isinstance(owner, ModuleType):
        # A submodule is an attribute once anything has imported it.
        is_submodule = PathFinder.find_spec(name, list(vars(owner).get("__path__", ())))
        return not is_submodule and _raises(owner, name)
    kind = owner if isinstance(owner, type) else type(owner)
    return not hasattr(kind, name) and _raises(owner, name) and not _methods_may_set(kind, name)


def _raises(owner: object, name: str) -> bool:
    try:
        return not hasattr(owner, name)
    except Exception:
        return False  # A lazy attribute may need what only a real run has.


def _methods_may_set(kind: type, name: str) -> bool:
    members = (member for base in kind.__mro__ for member in vars(base).values())
    methods = (inspect.unwrap(getattr(member, "__func__", member)) for member in members if _is_method(member))
    codes = (method.__code__ for method in methods if isinstance(method, FunctionType))
    return any(use.name == name for code in codes if name in code.co_names for use in uses(code, "STORE_ATTR"))


def _is_method(member: object) -> bool:
    return isinstance(member, FunctionType | classmethod)


def _is_set_somewhere(owner: object, name: str, sources: Sources) -> bool:
    """Whether the repository's code may add the attribute later, or in another environment."""
    filename = str(vars(owner).get("__file__")) if isinstance(owner, ModuleType) else ""
    for module in map(sources.module, sources.python_files()):
        if name in module.stored_attributes or "setattr" in module.mentions:
            return True
        if filename.endswith(module.path) and (module.may_define(name) or "globals" in module.mentions):
            return True
    return False


def refused_calls(body: FunctionBody, objects: Objects) -> Iterator[CallMismatch]:
    for node in unguarded_nodes(body.node):
        if isinstance(node, ast.Call) and (callee := _callee(node.func, objects)):
            function, filled = callee
            if refusal := _refusal(function, filled, node):
                yield CallMismatch(body.at(node), _shown(node.func), refusal=refusal)


def _callee(node: ast.expr, objects: Objects) -> tuple[FunctionType, int] | None:
    """A function written in Python, and how many arguments Python passes it first."""
    if isinstance(function := objects.of(node), FunctionType):
        return function, 0
    if not isinstance(node, ast.Attribute) or (owner := objects.of(node.value)) is None:
        return None
    if isinstance(owner, ModuleType):
        return None
    is_class = isinstance(owner, type)
    member = inspect.getattr_static(owner.kind if isinstance(owner, KnownObject) else owner, node.attr, None)
    if isinstance(member, staticmethod | classmethod) and isinstance(member.__func__, FunctionType):
        return member.__func__, int(isinstance(member, classmethod))
    is_own_attribute = not isinstance(owner, type | KnownObject) and node.attr in getattr(owner, "__dict__", ())
    return (member, int(not is_class)) if isinstance(member, FunctionType) and not is_own_attribute else None


def _refusal(function: Any, filled: int, call: ast.Call) -> str | None:
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return None
    # What dagtest has patched is whole underneath.
    while str(function.__module__).startswith("dagtest.") and hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    keywords = dict.fromkeys(keyword.arg for keyword in call.keywords if keyword.arg)
    # Airflow's decorators fill in arguments, and take no new ones. Any other decorator may take anything.
    sees_through = hasattr(function, "__wrapped__") and str(function.__module__).startswith("airflow.")
    is_whole = not sees_through and len(keywords) == len(call.keywords)
    try:
        signature = inspect.signature(function, follow_wrapped=sees_through)
    except ValueError:
        return None
    try:
        (signature.bind if is_whole else signature.bind_partial)(*[None] * (filled + len(call.args)), **keywords)
    except TypeError as error:
        return str(error)
    return None
