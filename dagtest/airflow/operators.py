"""Operators whose work lies where no fake reaches: they run up to that edge."""

import inspect
import sys
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from dagtest.airflow.containers import build_container
from dagtest.airflow.mapping import base_named, is_mapped, operator_class
from dagtest.airflow.patches import Patches
from dagtest.airflow.private import DOCKER_TASK, RUN_IN_INTERPRETER, VIRTUALENV_OPERATOR
from dagtest.model.obstacles import Cause, Obstacle
from dagtest.repo.requirements import is_installed, requirement_lines
from dagtest.verdict.events import NotRun

# These would otherwise fail on a missing configuration file or server, which says nothing useful.
_OUTSIDE = {
    "KubernetesPodOperator": "it starts a Kubernetes pod",
    "DockerOperator": "it starts a Docker container",
    "EmailOperator": "it sends an e-mail",
    "HITLOperator": "it waits for a person's answer",
    "AbstractDbtBase": "it runs dbt, which needs a warehouse",
    "AbstractDbtBaseOperator": "it runs dbt, which needs a warehouse",
    "SubDagOperator": "it runs a SubDAG, which dagtest does not support",
}
_NO_WAITING = "import time as _time; _time.sleep = lambda seconds, sleep=_time.sleep: sleep(min(seconds, 0.001))\n"


class NotePackages(Protocol):
    def __call__(self, sentence: str, *, may_differ: bool) -> None: ...


def adapt_operator(task: Any, patches: Patches, note: NotePackages, *, assume: bool) -> None:
    kind = operator_class(task)
    if VIRTUALENV_OPERATOR.base_of(kind):
        patches.wrap(kind, "get_python_source", lambda source, operator: _NO_WAITING + source(operator))
    if assume and DOCKER_TASK.base_of(kind):
        patches.wrap(kind, "execute", partial(_run_body, note))
    elif base := base_named(task, *_OUTSIDE):
        # Subclasses prepare their pods with calls of their own, so theirs is the method to replace.
        patches.wrap(kind, "execute", partial(_stop_at_edge, base.__name__))
    elif base := base_named(task, "PythonVirtualenvOperator"):
        patches.set(base, "execute_callable", lambda operator: _run_virtualenv(operator, note, assume))
    elif base := base_named(task, "ExternalPythonOperator"):
        patches.wrap(base, "execute_callable", partial(_run_external, note, assume))
    elif base_named(task, "TimeSensor") and not is_mapped(task) and "target_datetime" in vars(task):
        patches.set(task, "target_datetime", _on_the_runs_day(task))


def answer_external_sensor(task: Any, patches: Patches, poke: Callable[[Any, Any], bool]) -> None:
    base = base_named(task, "ExternalTaskSensor")
    if base and base.__module__.startswith("airflow."):
        patches.set(base, "poke", lambda sensor, context: poke(sensor, context))
        # Its trigger would ask the database what `poke` is told here.
        patches.add(base, "deferrable", property(lambda sensor: False, lambda sensor, value: None))


def task_timeout(seconds: float) -> BaseException:
    # Airflow 3.2 has moved it, and warns of that.
    from airflow.exceptions import AirflowTaskTimeout

    return AirflowTaskTimeout(f"it passed its execution_timeout of {seconds:g} s")


def _stop_at_edge(base: str, execute: Callable[..., Any], operator: Any, *_: Any, **__: Any) -> None:
    _validate(operator, execute)
    cause: Cause = "unsupported" if base == "SubDagOperator" else "outside"
    raise NotRun(Obstacle(cause, _OUTSIDE[base], f"stub it with --stub operator:{base}"))


def _run_virtualenv(operator: Any, note: NotePackages, assume: bool) -> Any:
    """Nothing can be downloaded, so the function runs in a new process of this Python."""
    wanted = str(operator.python_version or sys.version_info.major)
    lacking = [] if f"{sys.version.split()[0]}.".startswith(f"{wanted}.") else [f"Python {wanted}"]
    lines = requirement_lines("\n".join(map(str, operator.requirements)))
    lacking += [line for line in lines if not is_installed(line)]
    if lacking and not assume:
        reason = f"its virtualenv needs {', '.join(lacking)}"
        raise NotRun(Obstacle("missing", reason, "install that beside Airflow, or stub the task"))
    in_place_of = ", ".join(lacking) or "a new virtualenv"
    note(f"ran with the packages installed here, in place of {in_place_of}", may_differ=bool(lacking))
    return RUN_IN_INTERPRETER.of(operator)(Path(sys.executable))


def _run_external(note: NotePackages, assume: bool, execute: Callable[[Any], Any], operator: Any) -> Any:
    if Path(operator.python).exists():
        return execute(operator)
    if not assume:
        raise NotRun(Obstacle("outside", f"it starts {operator.python}, which is not installed here"))
    note(f"ran with the packages installed here, in place of {operator.python}", may_differ=True)
    return RUN_IN_INTERPRETER.of(operator)(Path(sys.executable))


def _run_body(note: NotePackages, execute: Callable[..., Any], operator: Any, *_: Any, **__: Any) -> Any:
    """The container gets the function's source alone, so it sees none of its file's names."""
    _validate(operator, execute)
    note(f"ran with the packages installed here, in place of the image {operator.image}", may_differ=True)
    function = inspect.unwrap(operator.python_callable)
    alone = type(function)(
        function.__code__, {"__name__": "__main__"}, None, function.__defaults__, function.__closure__
    )
    alone.__kwdefaults__ = function.__kwdefaults__
    with Patches() as patches:
        patches.environ({name: str(value) for name, value in (operator.environment or {}).items()})
        return alone(*operator.op_args, **operator.op_kwargs)


def _validate(operator: Any, execute: Callable[..., Any]) -> None:
    """An `execute` of the user's own may fill in what is lacking."""
    container = build_container(operator) if execute.__module__.startswith("airflow.") else None
    for fault in container.faults if container else ():
        raise ValueError(f"the container is refused, for its {fault.field}: {fault.reason}")


def _on_the_runs_day(sensor: Any) -> datetime:
    """The sensor takes its day from the clock when its file is parsed, which a worker does as the task starts."""
    zone, parsed = sensor.dag.timezone, sensor.target_datetime
    days = (datetime.now(timezone.utc).astimezone(zone).date() - parsed.astimezone(zone).date()).days
    local = datetime.combine(parsed.astimezone(zone).date() + timedelta(days), parsed.astimezone(zone).time(), zone)
    return type(parsed).fromtimestamp(local.timestamp(), timezone.utc)
