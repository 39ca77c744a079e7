"""What must be known before a task can be started."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from dagtest.engine.dryrun.state import Run
from dagtest.engine.params import allows, example_values, required_params
from dagtest.model.settings import Settings
from dagtest.model.sql import MADE_UP


def fill_params(dag: Any, conf: dict[str, Any], moment: datetime) -> list[str]:
    """Add a value for each required Param whose schema suggests one. Return the names of those that are guesses."""
    lacking = {name: param for name, param in required_params(dag).items() if name not in conf}
    conf.update(example_values(lacking))
    guesses = {name: _guess(param.schema, moment) for name, param in lacking.items() if name not in conf}
    valid = {name: value for name, value in guesses.items() if value is not None and allows(lacking[name], value)}
    conf.update(valid)
    return list(valid)


def refused_conf(dag: Any, conf: Mapping[str, Any]) -> str | None:
    """Return why Airflow would refuse to start a run with this conf, if it would."""
    for name in conf.keys() & dag.params.keys():
        if not allows(param := dag.params.get_param(name), conf[name]):
            return f"the Param {name!r} of {dag.dag_id} does not allow {conf[name]!r}; its schema is {param.schema}"
    return None


def unmet_prerequisite(run: Run, task: Any, settings: Settings) -> str | None:
    for name in sorted(required_params(task).keys() - run.conf.keys()):
        return f"""needs a value for the Param {name!r}; give it examples, or pass --conf '{{"{name}": ...}}'"""
    if (missing := run.loaded.missing) and any(MADE_UP in text for text in arguments(task)):
        return missing[0].reason(settings.fixtures)
    return None


def arguments(task: Any) -> Iterator[str]:
    """Yield, as text, a task's arguments and what its function takes from its surroundings."""
    values = {**vars(task), **getattr(task, "partial_kwargs", {})}
    function = values.get("python_callable")
    if inspect.isfunction(function):
        with suppress(ValueError):
            closure = inspect.getclosurevars(function)
            yield repr((closure.globals, closure.nonlocals, function.__defaults__))
    yield repr(getattr(task, "expand_input", None))
    shared = {"params", "default_args", "partial_kwargs", "_BaseOperator__init_kwargs"}
    yield from (repr(value) for name, value in values.items() if name not in shared)


def _guess(schema: Mapping[str, Any], moment: datetime) -> Any:
    dates = {"date": moment.date().isoformat(), "date-time": moment.isoformat()}
    number = schema.get("minimum", 1)
    by_type = {"boolean": False, "integer": number, "number": number, "string": dates.get(schema.get("format", ""))}
    return by_type.get(str(schema.get("type")))
