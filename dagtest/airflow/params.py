"""Values for the Params that a DAG requires of whoever triggers it."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

from dagtest.airflow.secrets import MadeUp


def required_params(owner: Any) -> dict[str, Any]:
    """Return the Params of a DAG or task that have no valid default."""
    params = {name: owner.params.get_param(name) for name in owner.params}
    return {name: param for name, param in params.items() if _is_required(param)}


def example_values(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return a value for each Param whose author named one."""
    named = {name: _named_values(param.schema) for name, param in params.items()}
    return {name: values[0] for name, values in named.items() if values}


def lenient(process_params: Callable[..., dict[str, Any]], dag: Any, task: Any, conf: Any, **_: Any) -> dict[str, Any]:
    """Wraps Airflow's `process_params`, so that templates render with no value for a required Param."""
    # Airflow's own takes long to find that there is nothing to do. On Airflow 2, `conf` is the run that holds it.
    if not (dag.params or task.params or getattr(conf, "conf", conf)):
        return {}
    values = process_params(dag, task, conf, suppress_exception=True)
    lacking = {name: param for name, param in required_params(task).items() if values.get(name) is None}
    return values | dict.fromkeys(lacking, MadeUp()) | example_values(lacking)


def _named_values(schema: Mapping[str, Any]) -> list[Any]:
    values = [schema[key] for key in ("const", "default") if key in schema]
    values += [*schema.get("examples", ()), *schema.get("enum", ())]
    # The trigger form offers an array's examples as the choices for its items.
    return [[value] if schema.get("type") == "array" and not isinstance(value, list) else value for value in values]


def allows(param: Any, value: Any) -> bool:
    try:
        # Resolving stores the value.
        copy(param).resolve(value)
    except Exception:
        return False
    return True


def _is_required(param: Any) -> bool:
    # `has_value` is wrong for a task's copy of a Param, whose marker for "not set" is a copy too.
    return type(param.value).__name__ == "ArgNotSet" or (param.value is None and not allows(param, None))
