"""Follows guessed and generated data from task to task, through tables, objects and XComs."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

from dagtest.load.recording import Recording
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.run.table_makers import TableMakers
from dagtest.verdict.events import Event

Item = TypeVar("Item")
_MAX_CARRIED = 8


class Lineage:
    """What each table, object and task's XComs rest on. It lasts as long as the fakes keep their data."""

    def __init__(self, fixtures: str) -> None:
        self._fixtures = fixtures
        self._data: dict[str, list[Event]] = {}
        self._by_table_name: dict[str, set[str]] = {}
        self._values: dict[tuple[str, str], list[Event]] = {}
        self._makers = TableMakers(fixtures)
        self._recording: Recording | None = None

    def follow(
        self, recording: Recording, unfinished: Obstacle | None, empty: Callable[[str], Obstacle | None]
    ) -> Recording | None:
        """Tell a task's recording whenever the task uses such data. Return the recording that it displaces.

        After an `unfinished` task, any table or object may lack rows.
        `empty` says why a table with no rows may have some in production.
        """

        def hear_of_statement(sql: str) -> None:
            if unfinished:
                recording.note(unfinished, "rows")
            names = self._by_table_name.keys() & re.findall(r"\w+", sql.lower()) if self._by_table_name else ()
            for uri in sorted(uri for name in names for uri in self._by_table_name[name]):
                self._note(recording, self._data.get(uri, ()))
                if doubt := self._makers.doubt(uri, sql, recording.lookups):
                    recording.note(doubt, "made up")

        def hear_of_touch(touch: Touch) -> None:
            if touch.mode in ("create", "replace"):
                self._makers.note(touch.uri, recording.lookups)
                self._index(touch.uri)
            if touch.mode == "read":
                self._note(recording, self._data.get(touch.uri, ()))
                if obstacle := unfinished or (touch.rows == 0 and empty(touch.uri)):
                    recording.note(obstacle, "rows")

        activity = recording.activity
        activity.sql, activity.touches = _Announcing(hear_of_statement), _Announcing(hear_of_touch)
        activity.assumed = _Assumed(self._assume)
        return self.resume(recording)

    def resume(self, recording: Recording | None) -> Recording | None:
        outer, self._recording = self._recording, recording
        return outer

    def generated(self, uri: str, columns: Sequence[str]) -> None:
        remedy = f"add its rows under {self._fixtures}"
        obstacle = Obstacle("unconfirmed", f"{uri} holds generated rows", remedy, f"rows for {uri}")
        self._begin(uri, Event(obstacle, "rows", columns=tuple(columns)))

    def pulled(self, recording: Recording, dag_id: str, task_id: str) -> None:
        self._note(recording, self._values.get((dag_id, task_id), ()))

    def pass_on(
        self, dag_id: str, task_id: str, touches: Iterable[Touch], events: Sequence[Event], blanks: Sequence[Event]
    ) -> None:
        """Record that what a task has left rests on these stand-ins, and that it may return these blanks."""
        carried = list({event.obstacle: replace(event, stack=(), call=None) for event in events}.values())
        carried = [replace(event, value=None, statement=None) for event in carried[:_MAX_CARRIED]]
        self._values[dag_id, task_id] = [*carried, *blanks[:_MAX_CARRIED]]
        guessed_data = {event for event in carried if "://" in (event.obstacle.subject or "")}
        for touch in (touch for touch in touches if touch.mode != "read"):
            # Writing to a table changes its rows. Making it anew from guessed tables takes their columns too.
            kept = self._data.pop(touch.uri, []) if touch.mode != "drop" else []
            is_new = touch.mode in ("create", "replace")
            new = [each if is_new and each in guessed_data else replace(each, effect="rows") for each in carried]
            if merged := list({(each.obstacle, each.effect): each for each in (*kept, *new)}.values()):
                self._register(touch.uri, merged[: 2 * _MAX_CARRIED])

    def _assume(self, uri: str, sentence: str) -> None:
        remedy = f"name its schema under `schemas` in the settings, or add it under {self._fixtures}"
        is_table = not uri.startswith(("s3://", "gs://"))
        obstacle = Obstacle("unconfirmed", sentence, remedy if is_table else f"add it under {self._fixtures}", uri)
        self._begin(uri, Event(obstacle, "made up"))

    def _begin(self, uri: str, event: Event) -> None:
        others = [each for each in self._data.get(uri, ()) if each.obstacle != event.obstacle]
        self._register(uri, [event, *others])
        if self._recording:
            self._note(self._recording, [event])

    def _register(self, uri: str, events: list[Event]) -> None:
        self._data[uri] = events
        self._index(uri)

    def _index(self, uri: str) -> None:
        if "/" not in (name := uri.partition("://")[2]):
            self._by_table_name.setdefault(re.findall(r"\w+|$", name.rpartition(".")[2].lower())[0], set()).add(uri)

    def _note(self, recording: Recording, events: Iterable[Event]) -> None:
        for event in events:
            recording.note(event.obstacle, event.effect, event.columns)


class _Announcing(list[Item], Generic[Item]):
    """The fakes add to a task's record while its call waits, which is the moment to see where the call comes from."""

    def __init__(self, listener: Callable[[Item], None]) -> None:
        super().__init__()
        self._listener = listener

    def append(self, item: Item) -> None:
        super().append(item)
        self._listener(item)


class _Assumed(dict[str, str]):
    def __init__(self, listener: Callable[[str, str], Any]) -> None:
        super().__init__()
        self._listener = listener

    def __setitem__(self, uri: str, sentence: str) -> None:
        super().__setitem__(uri, sentence)
        self._listener(uri, sentence)
