"""What the text of a DAG file shows of the DAGs and tasks that it means to make."""

import ast
import inspect
import re
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from dagtest.airflow.loaded import Loaded
from dagtest.inspect.syntax import Module, literal_text, spans
from dagtest.inspect.values import is_a, is_subclass
from dagtest.model.findings import Location
from dagtest.model.snapshot import Named


def can_make_dags(module: Module) -> bool:
    """Whether a file calls anything as it is imported, other than in its functions and classes."""
    return bool(module.imports) and any(map(_calls_on_import, module.on_import))


def _calls_on_import(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return bool(statement.decorator_list)
    return any(isinstance(node, ast.Call) for node in ast.walk(statement))


def loose_tasks(loaded: Loaded, module: Module) -> Iterator[Named]:
    """The tasks that are in no DAG, and are either discarded or kept in a variable that is never used."""
    variables = vars(loaded.module) if loaded.module else {}
    for statement in module.tree.body:
        location = Location(module.path, statement.lineno)
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call()) if module.mentions[name] == 1:
                task: Any = variables.get(name)
                if is_a(task, "BaseOperator") and not task.has_dag():
                    yield Named(task.task_id, location)
            case ast.Expr(value=ast.Call(func=ast.Name(id=name)) as call):
                task_id = _id_if_unplaced(call) if is_subclass(variables.get(name), "BaseOperator") else None
                if task_id and not any(dag.has_task(task_id) for dag in loaded.dags):
                    yield Named(task_id, location)


def _id_if_unplaced(call: ast.Call) -> str | None:
    given = {keyword.arg or "**": keyword.value for keyword in call.keywords}
    return None if given.keys() & {"dag", "task_group", "**"} else literal_text(given.get("task_id"))


def idle_factories(module: Module) -> Iterator[Named]:
    """The `@dag` functions that the file never mentions again, other than when it is run as a script."""
    factories = [node for node in module.definitions if any(map(_makes_dag, node.decorator_list))]
    if not factories or "globals" in module.mentions:
        return
    live = (node for statement in module.on_import for node in ast.walk(statement))
    mentioned = {node.id for node in live if isinstance(node, ast.Name)}
    for node in factories:
        if node.name not in mentioned:
            yield Named(node.name, Location(module.path, node.lineno))


def returned_factories(loaded: Loaded, module: Module) -> Iterator[Named]:
    """The inner `@dag` functions that end up in the module's variables, and that built no DAG."""
    origins = [loaded.origin(dag) for dag in (*loaded.dags, *loaded.unregistered)]
    for value in vars(loaded.module).values():
        function = inspect.unwrap(value) if isinstance(value, FunctionType) else None
        if not isinstance(function, FunctionType) or "<locals>" not in function.__qualname__:
            continue
        is_here = function.__globals__ is vars(loaded.module)
        node = module.function_at(function.__code__.co_firstlineno, function.__code__.co_name) if is_here else None
        if isinstance(node, ast.FunctionDef) and any(map(_makes_dag, node.decorator_list)):
            frames = (frame for origin in origins for stack in origin.tasks.values() for frame in stack)
            if not any(frame.path == module.path and spans(node, frame.line or 0) for frame in frames):
                yield Named(node.name, Location(module.path, node.lineno))


def _makes_dag(node: ast.expr) -> bool:
    """Whether this is `DAG` or `dag`, under any module's name, or a call of it."""
    function = node.func if isinstance(node, ast.Call) else node
    return bool(re.fullmatch(r"(\w+\.)*(DAG|dag)", ast.unparse(function)))


def taken_from_others(module: Module) -> set[str]:
    """Names that may be another file's functions: those imported, and attributes that are called."""
    names = {alias.name for node in module.imports for alias in node.names}
    called = [call.func for call in module.all_calls]
    names |= {function.attr for function in called if isinstance(function, ast.Attribute)}
    return names | {function.id for function in called if isinstance(function, ast.Name) and "*" in names}


def written_ids(module: Module) -> list[str]:
    """The ids of the DAGs that a file spells out, with `*` for any that it computes."""
    decorated = {call: name for name, calls in module.decorators.items() for call in calls}
    ids = []
    for call in filter(_makes_dag, module.all_calls):
        given = [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg in ("dag_id", None))]
        ids.append(literal_text(given[0]) if given else decorated.get(call))
    return sorted(dag_id or "*" for dag_id in ids) or ["*"]
