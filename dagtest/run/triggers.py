"""Does the triggerer's work for a deferred task."""

import asyncio
import traceback
from contextlib import nullcontext
from datetime import timedelta
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, repeat
from typing import Any

from dagtest.airflow.mapping import is_mapped
from dagtest.airflow.patches import Patches
from dagtest.airflow.state import Deferral, Resumption
from dagtest.run.clock import Clock

TRIGGER_TIMEOUT = "Trigger timeout"
_FREE_YIELDS = 50


class _TriggerTimeout(BaseException):
    pass


def await_trigger(deferral: Deferral, clock: Clock) -> tuple[Resumption, Any, BaseException | None]:
    """Run a trigger to its first event. Return how the task goes on, with the event or else the trigger's error."""
    seconds = deferral.timeout.total_seconds() if isinstance(deferral.timeout, timedelta) else deferral.timeout
    limit = clock.deadline(seconds, _TriggerTimeout) if seconds else nullcontext()
    try:
        with limit, Patches() as patches:
            # Libraries yield to the event loop now and then. A trigger that keeps at it is polling.
            patches.set(clock, "least_pauses", chain(repeat(0, _FREE_YIELDS), repeat(1)))
            event = asyncio.run(_first_event(_rebuild(deferral)))
    except _TriggerTimeout:
        return Resumption("__fail__", {"error": TRIGGER_TIMEOUT}), None, None
    except Exception as error:
        details = {"error": "Trigger failure", "traceback": traceback.format_exception_only(error)}
        return Resumption("__fail__", details), None, error
    return Resumption(deferral.method, {**deferral.kwargs, "event": event.payload}), event, None


def initial_deferral(task: Any) -> Deferral | None:
    """Return the deferral of a task that starts from its trigger, if it has no code of its own to get there."""
    arguments = getattr(task, "start_from_trigger", False) and not is_mapped(task) and task.start_trigger_args
    if not arguments or not type(task).execute.__qualname__.startswith("Base"):
        return None
    trigger = _create(arguments.trigger_cls, arguments.trigger_kwargs or {})
    return Deferral(trigger, arguments.next_method, arguments.next_kwargs or {}, arguments.timeout, None)


def _create(classpath: str, kwargs: dict[str, Any]) -> Any:
    module, _, name = classpath.rpartition(".")
    # Airflow gives each DAG file's module such a name, which no other process knows.
    if module.startswith("unusual_prefix_") or not find_spec(module.partition(".")[0]):
        raise RuntimeError(f"the triggerer cannot import {name}; keep it outside DAG files, and serialize() its path")
    return getattr(import_module(module), name)(**kwargs)


def _rebuild(deferral: Deferral) -> Any:
    """The triggerer gets only what `serialize` returns, so a trigger that forgets an argument fails there."""
    rebuilt = _create(*deferral.trigger.serialize())
    rebuilt.task_instance = deferral.task_instance
    return rebuilt


async def _first_event(trigger: Any) -> Any:
    events = trigger.run()
    try:
        async for event in events:
            return event
    finally:
        await trigger.cleanup()
    raise RuntimeError(f"{type(trigger).__name__} ended without an event")
