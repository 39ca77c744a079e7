"""Records what a piece of the user's code meets while it runs, as the evidence for its verdict."""

import re
import sys
import threading
from collections.abc import Iterable, Iterator

from dagtest.airflow.patches import Patches
from dagtest.airflow.secrets import Lookup
from dagtest.load.files import FileWatch
from dagtest.load.packages import missing_packages, newer_python
from dagtest.load.programs import Programs
from dagtest.load.runtime import Runtime
from dagtest.model.obstacles import Obstacle
from dagtest.sandbox.guard import on_blocked
from dagtest.verdict.decide import decide
from dagtest.verdict.events import Effect, Event, call_at
from dagtest.verdict.incident import Incident

_MAX_EVENTS = 2000


class Recording:
    """Lasts as long as its patches do."""

    def __init__(self, runtime: Runtime, patches: Patches) -> None:
        self._runtime = runtime
        self._thread, self._callers = threading.get_ident(), call_at(sys._getframe(1))
        self._events: dict[object, Event] = {}
        self._gaps: set[Obstacle] = set()
        self.activity = patches.enter_context(runtime.fakes.task())
        self.activity.on_gap = self._hear_of_gap
        patches.enter_context(runtime.sandbox.watch())
        on_blocked(self._hear_of_block)
        self.files = FileWatch(runtime, patches, self.note)
        self.programs = Programs(runtime, patches, self.files, self.here)
        self.lookups: list[Lookup] = []
        patches.set(runtime.secrets, "lookups", self.lookups)

    def here(self, obstacle: Obstacle, effect: Effect, columns: Iterable[str] = ()) -> Event:
        """An event at the call that is under way. A fake's thread may ask, while the code waits for its answer."""
        frames = call_at(sys._getframe(1), sys._current_frames().get(self._thread))
        call = {frame: position for frame, position in frames.items() if frame not in self._callers}
        stack = self._runtime.code.own((frame, frame.f_lineno) for frame in call)
        return Event(obstacle, effect, stack, call, statement=len(self.activity.sql), columns=tuple(columns))

    def note(self, obstacle: Obstacle, effect: Effect, columns: Iterable[str] = ()) -> None:
        event = self.here(obstacle, effect, columns)
        key = obstacle, effect, event.stack
        # The latest of its kind is the one that an error may come from.
        if self._events.pop(key, None) or len(self._events) < _MAX_EVENTS or effect == "blocked":
            self._events[key] = event

    def events(self) -> Iterator[Event]:
        for lookup in self.lookups:
            yield from lookup.events(self._runtime.settings.fixtures)
        yield from self.calls()

    def calls(self) -> Iterator[Event]:
        """The events other than look-ups."""
        withdrawn = self._gaps.difference(self.activity.gaps)
        yield from (event for event in list(self._events.values()) if event.obstacle not in withdrawn)
        yield from self.programs.events()

    def obstacle(
        self, error: BaseException | None, earlier: Iterable[Event] = (), task_text: str | None = None
    ) -> Obstacle | None:
        """Return why the code counts as not run, if it does. `earlier` is what its inputs rest on.

        `task_text` is the source and the arguments of a task or a callback, and None for a file that is loaded.
        """
        events = [*earlier, *self.events()]
        if error is None:
            return decide(None, events)
        incident = Incident(self._runtime.code, self.programs.cause_of(error), self.activity.sql, task_text or "")
        events += self._objections_to_names(incident)
        events += self.files.named_by(incident)
        absent = newer_python(self._runtime, incident.error)
        if task_text is not None:
            absent = absent or missing_packages(self._runtime, incident.error)
        return decide(incident, events, absent)

    def _hear_of_gap(self, obstacle: Obstacle) -> None:
        self._gaps.add(obstacle)
        self.note(obstacle, "refused")

    def _hear_of_block(self, sentence: str) -> None:
        # A host is named without its port only if that is HTTP's.
        is_web = re.fullmatch(r"it connects to [\w.-]+", sentence)
        remedy = f"give its replies in {self._runtime.settings.fixtures}/http.yml, or stub the task" if is_web else None
        self.note(Obstacle("outside", sentence, remedy), "blocked")
        if threading.get_ident() != self._thread:
            # The proxy has refused a program, and no retry would do better.
            self.programs.kill()

    def _objections_to_names(self, incident: Incident) -> Iterator[Event]:
        """Code may make sure of where it is connected, and a fake's database, user and project are made up."""
        if incident.is_own_complaint and incident.is_about_fake_name:
            unsupplied = [lookup for lookup in self.lookups if lookup.fake_database]
            for lookup in unsupplied:
                yield Event(lookup.obstacle(self._runtime.settings.fixtures), "named")
            if not unsupplied and incident.shows_fake_name:
                reason = "it objects to a fake's name for its database, user or project"
                yield Event(Obstacle("unconfirmed", reason), "named")
