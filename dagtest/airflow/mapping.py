"""Dynamic task mapping: how many instances a task has."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sized
from typing import Any

from dagtest.airflow.patches import Patches
from dagtest.airflow.private import EXPAND_INPUT, GIVEN_ARGUMENTS, GROUP_EXPAND_INPUT
from dagtest.airflow.state import RETURN_KEY, UNMAPPED, ActiveRun

_SHARED_WITH_OTHER_TASKS = ("params", "default_args", "partial_kwargs")
_FOR_THE_SCHEDULER = ("doc", "doc_md", "email", "executor_config", "owner", "pool", "queue")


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


def operator_name(task: Any) -> str:
    """The class's name, or the decorator's."""
    return task.operator_name if str(task.operator_name).startswith("@") else operator_class(task).__name__


def is_decision(task: Any) -> bool:
    """Whether it chooses which of the later tasks run."""
    return base_named(task, "BranchMixIn", "BranchSQLOperator", "ShortCircuitOperator") is not None


def given_arguments(task: Any) -> dict[str | int, Any]:
    """What a task passes to its function, by position and by name."""
    fields = task.partial_kwargs if is_mapped(task) else vars(task)
    positional, named = fields.get("op_args"), fields.get("op_kwargs")
    given: dict[str | int, Any] = dict(enumerate(positional)) if isinstance(positional, list | tuple) else {}
    return given | (named if isinstance(named, dict) else {})


def expanded_arguments(task: Any) -> dict[str | int, Any]:
    """What a task, or a group around it, expands over by name."""
    return {name: item for value in _expand_inputs(task) if isinstance(value, dict) for name, item in value.items()}


def arguments_of(task: Any) -> Iterator[str]:
    """Yield, as text, the arguments that shape a task's work."""
    values = {**vars(task), **getattr(task, "partial_kwargs", {})}
    yield from map(repr, _expand_inputs(task))
    for name, value in values.items():
        if name not in (*_SHARED_WITH_OTHER_TASKS, *_FOR_THE_SCHEDULER, GIVEN_ARGUMENTS.name):
            yield repr(value)


def _expand_inputs(task: Any) -> list[Any]:
    inputs = [GROUP_EXPAND_INPUT.of(group).value for group in task.iter_mapped_task_groups()]
    return [*inputs, EXPAND_INPUT.of(task)().value] if is_mapped(task) else inputs


def count_instances(run: ActiveRun, task: Any) -> int | None:
    """Return None for a task that does not expand. Raise UnknownLength if an upstream task left no list."""
    inputs = _expand_inputs(task)
    lists = [item for value in inputs for item in (value.values() if isinstance(value, dict) else [value])]
    return math.prod(_length(run, item) for item in lists) if inputs else None


def _length(run: ActiveRun, value: Any) -> int:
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


def _pushed_length(run: ActiveRun, producer: Any) -> int:
    if producer.task_id in run.lengths:
        return run.lengths[producer.task_id]
    results = run.results.get(producer.task_id, {})
    if any(result.state == "not_run" for result in results.values()):
        raise UnknownLength(producer.task_id)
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
                group
                for group in dag.task_group.get_task_group_dict().values()
                if hasattr(group, GROUP_EXPAND_INPUT.name)
            ]
            for node in (*filter(is_mapped, dag.task_dict.values()), *groups):
                for task_id in node.upstream_task_ids:
                    index[task_id].append(node)
        return iter(by_dag[id(dag)][task.task_id])

    patches.set(node_class, "_iter_all_mapped_downstreams", dependants)
