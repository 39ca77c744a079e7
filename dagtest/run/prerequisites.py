"""What must be known before a task can be started."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dagtest.airflow.conf import conf_option
from dagtest.airflow.mapping import python_callable
from dagtest.airflow.params import required_params
from dagtest.airflow.state import Run
from dagtest.model.settings import Settings
from dagtest.model.sql import MADE_UP

_SHARED_WITH_OTHER_TASKS = {"params", "default_args", "partial_kwargs", "_BaseOperator__init_kwargs"}


def unmet_prerequisite(run: Run, task: Any, settings: Settings) -> str | None:
    if lacking := required_params(task).keys() - run.conf.keys():
        name = min(lacking)
        return f"needs a value for the Param {name!r}; give it examples, or pass {conf_option(name)}"
    if (missing := run.loaded.missing) and any(MADE_UP in text for text in arguments(task)):
        return missing[0].reason(settings.fixtures)
    return None


def arguments(task: Any) -> Iterator[str]:
    """Yield, as text, a task's arguments and what its function takes from its surroundings."""
    values = {**vars(task), **getattr(task, "partial_kwargs", {})}
    function = python_callable(task)
    if inspect.isfunction(function):
        with suppress(ValueError):
            closure = inspect.getclosurevars(function)
            yield repr((closure.globals, closure.nonlocals, function.__defaults__))
    yield repr(getattr(task, "expand_input", None))
    yield from (repr(value) for name, value in values.items() if name not in _SHARED_WITH_OTHER_TASKS)
