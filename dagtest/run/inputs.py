"""What a task is given before it starts: values from its file's parsing, Params, and the work of earlier tasks."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from dagtest.airflow.conf import conf_option
from dagtest.airflow.mapping import arguments_of, expanded_arguments, given_arguments, is_decision, python_callable
from dagtest.airflow.params import required_params
from dagtest.airflow.state import ActiveRun
from dagtest.datagen.placeholders import is_traceable
from dagtest.load.runtime import Runtime
from dagtest.model.findings import Location
from dagtest.model.obstacles import Obstacle
from dagtest.verdict.events import Event
from dagtest.verdict.influence import Flow


class TaskInputs:
    def __init__(self, runtime: Runtime, run: ActiveRun, task: Any) -> None:
        self._runtime, self._run, self._task = runtime, run, task
        self._origin = run.loaded.origin(run.dag).tasks.get(task.task_id, ())

    def unmet(self, *, assume: bool) -> Obstacle | None:
        """What keeps the task from starting."""
        if lacking := required_params(self._task).keys() - self._run.conf.keys():
            name = min(lacking)
            remedy = f"give it examples, or pass {conf_option(name)}"
            return Obstacle("missing", f"needs a value for the Param {name!r}", remedy, f"the Param {name}")
        return None if assume else next((_needed(event.obstacle) for event in self._held), None)

    def assumptions(self) -> list[Event]:
        """The stand-ins among its arguments, and among the variables that its function takes from its file."""
        return self._held

    def events(self, error: BaseException) -> Iterator[Event]:
        """All from before its start that may bear on an error."""
        for event in self._parsing:
            yield event
            if self._is_argument(event, error):
                yield replace(event, stack=(), call=None, statement=None)
        for task_id in self._run.unfinished.get(self._task.task_id, ()):
            earlier, obstacle = self._run.dag.task_dict[task_id], self._run.shortfalls[task_id]
            yield Event(obstacle, "skipped work", value="\n".join(arguments_of(earlier)))
            if is_decision(earlier) or self._task.trigger_rule != "all_success":
                yield Event(obstacle, "undecided")

    @cached_property
    def _parsing(self) -> list[Event]:
        """A file that has coped with a blocked call has merely done without its answer."""
        events = self._run.loaded.events(self._runtime.settings.fixtures)
        return [replace(event, effect="refused") if event.effect == "blocked" else event for event in events]

    @cached_property
    def _held(self) -> list[Event]:
        made_up = [event for event in self._parsing if event.effect == "made up" and is_traceable(event.value)]
        if not made_up:
            return []
        text = "\n".join([self._arguments, _surroundings(python_callable(self._task))])
        held = [event for event in made_up if str(event.value) in text]
        # Outside a dry run's own parsing, all stand-ins are the same text.
        return held if len({event.value for event in held}) == len(held) else self._reaching(held) or held[:1]

    @cached_property
    def _arguments(self) -> str:
        return "\n".join(arguments_of(self._task))

    @property
    def text(self) -> str:
        """Its arguments, and the source of its function."""
        with suppress(OSError, TypeError):
            return f"{self._arguments}\n{inspect.getsource(python_callable(self._task))}"
        return self._arguments

    def _reaching(self, events: list[Event]) -> list[Event]:
        return [event for event in events if self._origin and self._flow(event).reaches(self._origin[0])]

    def _is_argument(self, event: Event, error: BaseException) -> bool:
        if is_traceable(event.value):
            return event in self._held and str(event.value) in self._arguments
        if python_callable(self._task):
            given = [*given_arguments(self._task).values(), *expanded_arguments(self._task).values()]
            given += filter(None, [getattr(self._task, "templates_dict", None)])
            if not (given or self._task.params) or (event.value and event.value not in repr(given)):
                return False
        # `default_args` may have given an operator the None.
        defaults = self._run.loaded.origin(self._run.dag).created[:1] if "None" in str(error) else ()
        return any(map(self._flow(event, *defaults).reaches, (*self._origin[:1], *defaults)))

    def _flow(self, event: Event, *more: Location) -> Flow:
        return Flow(
            self._runtime.code.root, event.stack, also=(place.path for place in (*self._origin, *more)), key=event.key
        )


def _needed(obstacle: Obstacle) -> Obstacle:
    return Obstacle("missing", f"needs {obstacle.subject}", obstacle.remedy, obstacle.subject)


def _surroundings(function: Any) -> str:
    if inspect.isfunction(function):
        with suppress(ValueError):
            closure = inspect.getclosurevars(function)
            return repr((closure.globals, closure.nonlocals, function.__defaults__))
    return ""
