"""Dynamic task mapping: how many instances a task has."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sized
from typing import Any

from dagtest.airflow.patches import Patches
from dagtest.airflow.state import RETURN_KEY, UNMAPPED, Run


class UnknownLength(Exception):
    def __init__(self, task_id: str) -> None:
        self.task_id = task_id


def is_mapped(task: Any) -> bool:
    return hasattr(task, "expand_input")


def operator_class(task: Any) -> type:
    return task.operator_class if is_mapped(task) else type(task)


def base_named(task: Any, *names: str) -> type | None:
    """Find a base class of a task's operator by name, which needs no import and holds across Airflow's moves."""
    return next((base for base in operator_class(task).__mro__ if base.__name__ in names), None)


def python_callable(task: Any) -> Any:
    """Return the function of a task that has one, mapped or not."""
    return getattr(task, "python_callable", None) or getattr(task, "partial_kwargs", {}).get("python_callable")


def count_instances(run: Run, task: Any) -> int | None:
    """Return None for a task that does not expand. Raise UnknownLength if an upstream task left no list."""
    inputs = [group._expand_input.value for group in task.iter_mapped_task_groups()]
    if is_mapped(task):
        inputs.append(task._get_specified_expand_input().value)
    lists = [item for value in inputs for item in (value.values() if isinstance(value, dict) else [value])]
    return math.prod(_length(run, item) for item in lists) if inputs else None


def _length(run: Run, value: Any) -> int:
    # The two lines of Airflow have classes of the same names, in different modules.
    match type(value).__name__:
        case "PlainXComArg":
            return _pushed_length(run, value.operator)
        case "MapXComArg":
            return _length(run, value.arg)
        case "ConcatXComArg":
            return sum(_length(run, part) for part in value.args)
        case "ZipXComArg":
            pick = min if type(value.fillvalue).__name__ == "ArgNotSet" else max
            return pick(_length(run, part) for part in value.args)
    return len(value)


def _pushed_length(run: Run, producer: Any) -> int:
    results = run.results.get(producer.task_id, {})
    if results and is_mapped(producer):
        return sum(RETURN_KEY in result.xcom for result in results.values())
    if UNMAPPED in results and isinstance(pushed := results[UNMAPPED].return_value, Sized):
        return len(pushed)
    raise UnknownLength(producer.task_id)


def index_mapped_dependants(patches: Patches, node_class: type) -> None:
    """Airflow walks the whole DAG after each task to find what expands over it, which is quadratic in all."""
    by_dag: dict[int, dict[str, list[Any]]] = {}

    def dependants(task: Any) -> Iterator[Any]:
        dag = task.get_dag()
        if id(dag) not in by_dag:
            by_dag[id(dag)] = index = defaultdict(list)
            groups = [
                group for group in dag.task_group.get_task_group_dict().values() if hasattr(group, "_expand_input")
            ]
            for node in (*filter(is_mapped, dag.task_dict.values()), *groups):
                for task_id in node.upstream_task_ids:
                    index[task_id].append(node)
        return iter(by_dag[id(dag)][task.task_id])

    patches.set(node_class, "_iter_all_mapped_downstreams", dependants)
