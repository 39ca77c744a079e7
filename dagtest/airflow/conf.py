"""What whoever triggers a run would give it: its conf, and values for its Params."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from dagtest.airflow.params import allows, example_values, required_params
from dagtest.datagen.placeholders import placeholder
from dagtest.model.obstacles import Obstacle
from dagtest.verdict.events import Effect, is_blank
from dagtest.verdict.frames import UserCode, caller

_SHAPES: dict[str, object] = {"array": [""], "object": {}}


class Conf(dict[str, Any]):
    """A run's conf, which tells what is asked of it in vain."""

    def __init__(self, values: Mapping[str, Any], code: UserCode) -> None:
        super().__init__(values)
        self.listener: Callable[[Obstacle, Effect], None] = lambda obstacle, effect: None
        self._code = code
        self._given = bool(values)

    def __missing__(self, key: str) -> Any:
        self._tell(key, "refused")
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        if not (found := super().__contains__(key)) and not self._given and self._is_asked_by_user():
            self._tell(str(key), "blank")
        return found

    def __bool__(self) -> bool:
        # After `dag_run.conf or {}`, we hear nothing more.
        if not len(self) and self._is_asked_by_user():
            self.listener(Obstacle("missing", "needs a conf", "pass one with --conf JSON", "a conf"), "blank")
        return len(self) > 0

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def get(self, key: str, default: Any = None) -> Any:
        if is_blank(default) and not self._given and not super().__contains__(key):
            self._tell(key, "blank")
        return super().get(key, default)

    def _tell(self, key: str, effect: Effect) -> None:
        remedy = f"pass it with {conf_option(key)}"
        self.listener(Obstacle("missing", f"needs the conf key {key!r}", remedy, f"the conf key {key}"), effect)

    def _is_asked_by_user(self) -> bool:
        return self._code.relative(caller(__name__).f_code.co_filename) is not None


def conf_option(key: str) -> str:
    return f"""--conf '{{"{key}": ...}}'"""


def refused_conf(dag: Any, conf: Mapping[str, Any]) -> str | None:
    """Return why Airflow would refuse to start a run with this conf, if it would."""
    for name in conf.keys() & dag.params.keys():
        if not allows(param := dag.params.get_param(name), conf[name]):
            return f"the Param {name!r} of {dag.dag_id} does not allow {conf[name]!r}; its schema is {param.schema}"
    return None


def fill_params(dag: Any, conf: dict[str, Any], moment: datetime, *, assume: bool) -> list[str]:
    """Add a value for each required Param whose schema suggests one. Return the names of those that are guesses."""
    lacking = {name: param for name, param in required_params(dag).items() if name not in conf}
    conf.update(example_values(lacking))
    guesses = {name: _guess(param.schema, moment) for name, param in lacking.items() if name not in conf}
    if assume:
        shapes = {name: _SHAPES.get(str(lacking[name].schema.get("type"))) for name in guesses if guesses[name] is None}
        guesses |= {name: placeholder(name, shape) for name, shape in shapes.items()}
    valid = {name: value for name, value in guesses.items() if value is not None and allows(lacking[name], value)}
    conf.update(valid)
    return list(valid)


def blank_params(dag: Any, conf: Mapping[str, Any]) -> Iterator[tuple[str, Obstacle]]:
    """Yield the Params that are left for the trigger form to fill."""
    for name in dag.params:
        if name not in conf and is_blank(dag.params.get_param(name).value):
            reason = f"needs a value for the Param {name!r}"
            yield name, Obstacle("missing", reason, f"pass it with {conf_option(name)}", f"the Param {name}")


def _guess(schema: Mapping[str, Any], moment: datetime) -> Any:
    dates = {"date": moment.date().isoformat(), "date-time": moment.isoformat()}
    number = schema.get("minimum", 1)
    by_type = {"boolean": False, "integer": number, "number": number, "string": dates.get(schema.get("format", ""))}
    return by_type.get(str(schema.get("type")))
