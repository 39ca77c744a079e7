"""What the text of a DAG file shows of the DAGs and tasks that it means to make."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from dagtest.engine.inspection.sources import Module, Sources
from dagtest.engine.inspection.values import is_a
from dagtest.engine.loaded import Loaded
from dagtest.model.findings import Location
from dagtest.model.snapshot import Named


def can_make_dags(module: Module) -> bool:
    """Whether a file calls anything as it is imported, other than in its functions and classes."""
    definitions = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    statements = (node for node in module.tree.body if not isinstance(node, definitions) and not _is_main_guard(node))
    decorated = any(getattr(node, "decorator_list", None) for node in module.tree.body)
    return bool(module.imports) and (
        decorated or any(isinstance(n, ast.Call) for node in statements for n in ast.walk(node))
    )


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)


def loose_tasks(loaded: Loaded, sources: Sources) -> Iterator[Named]:
    """Those that are kept in a variable which is never used again, or are not kept at all."""
    variables, tree = vars(loaded.module) if loaded.module else {}, sources.module(loaded.path).tree
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call()):
                task: Any = variables.get(name)
                is_loose = is_a(task, "BaseOperator") and not task.has_dag()
                if is_loose and sum(getattr(node, "id", None) == name for node in ast.walk(tree)) == 1:
                    yield Named(task.task_id, Location(loaded.path, statement.lineno))
            case ast.Expr(value=ast.Call(func=ast.Name(id=name), keywords=keywords)):
                given = {keyword.arg: keyword.value for keyword in keywords}
                is_operator = any(
                    kind.__name__ == "BaseOperator" for kind in getattr(variables.get(name), "__mro__", ())
                )
                task_id = getattr(given.get("task_id"), "value", None)
                is_placed = given.keys() & {"dag", "task_group", None} or any(
                    dag.has_task(task_id) for dag in loaded.dags
                )
                if is_operator and isinstance(task_id, str) and not is_placed:
                    yield Named(task_id, Location(loaded.path, statement.lineno))


def idle_factories(module: Module) -> Iterator[Named]:
    factories = [
        node
        for node in module.functions
        if isinstance(node, ast.FunctionDef)
        and any(re.match(r"(\w+\.)*dag(\(|$)", ast.unparse(decorator)) for decorator in node.decorator_list)
    ]
    if factories and "globals()" not in module.text:
        live = (node for statement in module.tree.body if not _is_main_guard(statement) for node in ast.walk(statement))
        mentioned = {node.id for node in live if isinstance(node, ast.Name)}
        yield from (
            Named(node.name, Location(module.path, node.lineno)) for node in factories if node.name not in mentioned
        )


def taken_from_others(module: Module) -> set[str]:
    """Names that may be another file's functions: those imported, and attributes that are called."""
    names = {alias.name for node in module.imports for alias in node.names}
    called = [call.func for calls in module.calls.values() for call in calls]
    names |= {function.attr for function in called if isinstance(function, ast.Attribute)}
    return names | {function.id for function in called if isinstance(function, ast.Name) and "*" in names}


def written_ids(module: Module) -> list[str]:
    """The ids of the DAGs that a file spells out, with `*` for any that it computes."""
    named = {call: name for name, calls in module.decorators.items() for call in calls}
    ids = []
    for call in {call for calls in module.calls.values() for call in calls}:
        if re.fullmatch(r"(\w+\.)*(DAG|dag)", ast.unparse(call.func)):
            given = [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg in ("dag_id", None))]
            ids.append(getattr(given[0], "value", None) if given else named.get(call))
    return sorted(dag_id if isinstance(dag_id, str) else "*" for dag_id in ids) or ["*"]
