"""Gives a mapped task the ordinary tasks that it stands for."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from dagtest.airflow.mapping import is_mapped
from dagtest.airflow.private import EXPAND_INPUT
from dagtest.airflow.secrets import MadeUp
from dagtest.inspect.site import Site
from dagtest.inspect.values import is_a
from dagtest.model.code import XComPull


def instances(task: Any) -> Iterable[Any]:
    """Unmap a task once for each set of literal arguments. Arguments that come from XComs are made up."""
    if not is_mapped(task):
        return [task]
    inputs = EXPAND_INPUT.of(task)().value
    if isinstance(inputs, dict):
        choices = (dict(zip(inputs, values, strict=True)) for values in product(*map(_choices, inputs.values())))
    else:
        choices = (item for item in _choices(inputs) if isinstance(item, dict))
    is_taskflow = hasattr(task, "op_kwargs_expand_input")
    return (task.unmap({"op_kwargs": kwargs} if is_taskflow else kwargs) for kwargs in choices)


def takes_arguments_from_xcom(task: Any) -> bool:
    """Whether `expand_kwargs` is given another task's result, so that not even the arguments' names are known."""
    return is_mapped(task) and is_a(EXPAND_INPUT.of(task)().value, "XComArg")


def pulls(task: Any, site: Site) -> list[XComPull]:
    """The results of other tasks that it is mapped over."""
    inputs = EXPAND_INPUT.of(task)().value if is_mapped(task) else {}
    named = inputs if isinstance(inputs, dict) else {"": inputs}
    results = {name: value for name, value in named.items() if is_a(value, "PlainXComArg")}
    return [XComPull(site.argument(name), value.operator.task_id, value.key) for name, value in results.items()]


def _choices(values: Any) -> list[Any]:
    if isinstance(values, dict):
        return list(values.items())
    return list(values) if isinstance(values, list | tuple | range) else [MadeUp()]
