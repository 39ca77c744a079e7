"""What whoever triggers a run would give it: its conf, and values for its Params."""

import sys
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from dagtest.airflow.params import allows, example_values, required_params
from dagtest.airflow.patches import Patches, do_nothing
from dagtest.datagen.placeholders import placeholder
from dagtest.model.obstacles import Obstacle
from dagtest.repo.installation import airflow_version
from dagtest.verdict.events import Effect, is_blank
from dagtest.verdict.frames import UserCode, caller

_SHAPES: dict[str, object] = {"array": [""], "object": {}}


class Conf(dict[str, Any]):
    """A run's conf or Params, which tell what is asked of them in vain, and when a stand-in is read."""

    def __init__(self, values: Mapping[str, Any], code: UserCode) -> None:
        super().__init__(values)
        self.listener: Callable[[Obstacle, Effect], None] = lambda obstacle, effect: None
        self.may_be_fuller = False
        """Whoever starts the run in production may give it more."""
        self.guessed: list[str] = []
        self._code = code
        self._given = bool(values)
        self._run_conf = self

    def params(self, process: Callable[..., dict[str, Any]], *args: Any, **kwargs: Any) -> "Conf":
        """Wraps Airflow's `process_params`, whose own reading of the conf tells nothing."""
        with Patches() as patches:
            patches.set(self, "listener", do_nothing)
            params = Conf(process(*args, **kwargs), self._code)
        params._run_conf, params._given = self, self._given
        return params

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        self._read(key, value)
        return value

    def __missing__(self, key: str) -> Any:
        self._lack(key, "refused")
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        if not (found := super().__contains__(key)) and not self._given and self._is_asked_by_user():
            self._lack(str(key), "blank")
        return found

    def __iter__(self) -> Iterator[str]:
        """Having this also makes `**params` read each value by its key."""
        return super().__iter__()

    def __bool__(self) -> bool:
        self._take_whole()
        return len(self) > 0

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(super().items()),)

    def get(self, key: str, default: Any = None) -> Any:
        if super().__contains__(key):
            return self[key]
        if is_blank(default) and not self._given:
            self._lack(key, "blank")
        return default

    def keys(self) -> Any:
        self._take_whole()
        return super().keys()

    def items(self) -> Any:
        self._take_whole()
        for key, value in super().items() if self._is_asked_by_user() else ():
            self._read(key, value)
        return super().items()

    def _take_whole(self) -> None:
        """After `dag_run.conf or {}`, or `Options(**dag_run.conf)`, we hear nothing more."""
        if not len(self) and self._run_conf.may_be_fuller and self._is_asked_by_user():
            self._run_conf.listener(Obstacle("missing", "needs a conf", "pass one with --conf JSON", "a conf"), "blank")

    def _read(self, key: str, value: object) -> None:
        conf = self._run_conf
        if key in conf.guessed:
            reason, remedy = f"the Param {key!r} has a made-up value", "give the Param examples, or pass --conf"
            conf.listener(Obstacle("unconfirmed", reason, remedy, f"the conf key {key}"), "made up")
        elif is_blank(value) and not dict.__contains__(conf, key):
            # The Param is left for the trigger form to fill.
            self._lack(key, "blank")

    def _lack(self, key: str, effect: Effect) -> None:
        if self._run_conf.may_be_fuller:
            reason, remedy = f"needs the conf key {key!r}", f"pass it with {conf_option(key)}"
            self._run_conf.listener(Obstacle("missing", reason, remedy, f"the conf key {key}"), effect)

    def _is_asked_by_user(self) -> bool:
        return self._code.relative(caller(__name__).f_code.co_filename) is not None


def watch_params(conf: Conf, patches: Patches) -> None:
    """Have a task's `params` tell what is read of them, as its run's conf does."""
    name = "airflow.models.taskinstance" if airflow_version() < (3, 0) else "airflow.sdk.execution_time.task_runner"
    patches.wrap(sys.modules[name], "process_params", conf.params)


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


def _guess(schema: Mapping[str, Any], moment: datetime) -> Any:
    dates = {"date": moment.date().isoformat(), "date-time": moment.isoformat()}
    number = schema.get("minimum", 1)
    by_type = {"boolean": False, "integer": number, "number": number, "string": dates.get(schema.get("format", ""))}
    return by_type.get(str(schema.get("type")))
