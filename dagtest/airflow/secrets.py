"""The Variables and Connections that DAG code sees, and the record of what it asked for."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec.structs import replace

from dagtest.airflow.connections import (
    connection_type,
    only_database,
    parse_connection,
    service_type,
    type_in_repository,
)
from dagtest.datagen.placeholders import HOST, is_traceable, placeholder, uses_in
from dagtest.datagen.shapes import JsonText, Shape, Uses
from dagtest.fakes.hub import DATABASES, Fakes
from dagtest.model.obstacles import Obstacle
from dagtest.model.settings import Environment
from dagtest.model.sql import MADE_UP
from dagtest.repo.connections import CONNECTION_FIELDS
from dagtest.verdict.events import Call, Event, call_at, is_blank
from dagtest.verdict.exceptions import missing_environment_variable
from dagtest.verdict.frames import Stack

_HOOK_METHODS = {"get_connection", "aget_connection"}
_MAX_FRAMES_TO_HOOK = 8


@dataclass
class Lookup:
    kind: Literal["Variable", "Connection", "environment variable"]
    key: str
    stack: Stack
    missing: bool = False
    """Nobody supplied it, and the code gave no default."""
    unset: bool = False
    """Nobody supplied it, and the code got a blank, or a fake's connection that lacks what the real one may hold."""
    defaulted: bool = False
    """Nobody supplied it, and the code's own default is no blank."""
    by_hook: bool = False
    fake_database: bool = False
    """Nobody supplied it, and a database's hook got all that it needs to reach the fake."""
    database: str = ""
    """Equal for the connections that are known to lead to one database in production. It starts like a table's URI."""

    stand_in: str | None = None
    """What the code got for a missing value, or a part of that."""
    guessed_type: str | None = None
    shown: str | None = None
    """The default that it fell back on, as text."""
    call: Call = field(default_factory=lambda: call_at(sys._getframe()), repr=False, compare=False)

    def fell_back_on(self, default: object) -> None:
        self.shown = str(default) if default is None or isinstance(default, str) else None
        self.unset = is_blank(default)
        self.defaulted = not self.unset

    def obstacle(self, fixtures: str) -> Obstacle:
        if self.kind == "environment variable":
            return missing_environment_variable(self.key)
        subject = f"{self.kind} {self.key}"
        return Obstacle("missing", f"needs {subject}", f"add it to {fixtures}/{self.kind.lower()}s.json", subject)

    def events(self, fixtures: str) -> Iterator[Event]:
        """Yield what this look-up lacked, if anything."""
        if not (self.missing or self.unset or self.defaulted or self.guessed_type):
            return
        obstacle = self.obstacle(fixtures)
        if self.guessed_type:
            reason = f"{obstacle.subject} is taken to be of the type {self.guessed_type}"
            yield Event(replace(obstacle, cause="unconfirmed", reason=reason), "made up")
        elif self.missing and self.stand_in is not None:
            obstacle = replace(obstacle, cause="unconfirmed", reason=f"{obstacle.subject} has a made-up value")
            value = self.stand_in if is_traceable(self.stand_in) else None
            yield Event(obstacle, "made up", self.stack, value=value)
        elif self.missing:
            yield Event(obstacle, "refused", self.stack, self.call)
        elif self.kind == "Connection":
            yield Event(obstacle, "bare hook" if self.by_hook else "blank", self.stack, value="None")
        else:
            yield Event(obstacle, "blank" if self.unset else "default", self.stack, value=self.shown)


class MadeUp(str):
    """Stands in for JSON of any shape: it is text, and so is each of its keys, items and attributes."""

    def __new__(cls, *_: object) -> "MadeUp":
        return super().__new__(cls, MADE_UP)

    def __getitem__(self, key: object) -> "MadeUp":
        return self

    def __iter__(self) -> Iterator["MadeUp"]:
        yield self

    def get(self, key: object, default: object = None) -> "MadeUp":
        return self

    def keys(self) -> list["MadeUp"]:
        return [self]

    values = keys

    def items(self) -> list[tuple["MadeUp", "MadeUp"]]:
        return [(self, self)]


@dataclass
class Secrets:
    """Answers in place of every secrets backend and of the metadata database."""

    env: Environment
    fakes: Fakes
    stack: Callable[[], Stack]
    make_up: bool = False
    """Give a made-up value for what is missing, where Airflow would raise."""
    lookups: list[Lookup] = field(default_factory=list)
    changed: dict[str, str | None] = field(default_factory=dict)
    """The Variables that the code has set, or deleted."""

    def variable(self, key: str) -> str | None:
        self.lookups.append(Lookup("Variable", key, self.stack()))
        return self.changed[key] if key in self.changed else self._supplied_variable(key)

    def require_variable(self, get: Callable[[], Any], as_json: bool, not_found: type[Exception]) -> Any:
        """Call one of Airflow's own getters, which alone knows whether the code gave a default."""
        asked = len(self.lookups)
        try:
            value = get()
        except not_found:
            if len(self.lookups) == asked or self.lookups[-1].key in self.changed:
                raise
            self.lookups[-1].missing = True
            if (value := self.stand_in(self.lookups[-1], as_json)) is None:
                raise
            return value
        for lookup in self.lookups[asked:][:1]:
            if lookup.key not in self.changed and self._supplied_variable(lookup.key) is None:
                lookup.fell_back_on(value)
        return value

    def stand_in(self, lookup: Lookup, as_json: bool = False) -> Any:
        """Return a value for a missing Variable or environment variable, or None if the code is to get the error."""
        value = None
        if self.fakes.stage.may_assume:
            if (uses := self._uses(lookup)) and uses.is_tried(lookup.stack[0].line or 0):
                return None
            shape = self._shape(lookup)
            if as_json:
                value = MadeUp() if shape in (None, {}) else placeholder(lookup.key, shape)
            else:
                value = str(placeholder(lookup.key, shape if isinstance(shape, JsonText | int | float) else ""))
        elif self.make_up:
            value = MadeUp() if as_json else MADE_UP
        lookup.stand_in = None if value is None else "" if isinstance(value, dict | list) else str(value)
        return value

    def supplied_connection(self, conn_id: str) -> dict[str, Any] | None:
        if text := os.environ.get(f"AIRFLOW_CONN_{conn_id.upper()}"):
            return parse_connection(text)
        return self.env.connections.get(conn_id)

    def connection(self, conn_id: str) -> dict[str, Any] | None:
        """Return the arguments of a Connection, which leads to a fake wherever there is one."""
        lookup = Lookup("Connection", conn_id, self.stack())
        self.lookups.append(lookup)
        fields = self.supplied_connection(conn_id)
        hook, by_airflow = _asking_hook()
        hook_type = getattr(hook, "conn_type", None)
        stage = self.fakes.stage
        conn_type = connection_type(conn_id, fields, hook_type)
        if conn_type is None and stage.may_assume and stage.settings:
            conn_type = type_in_repository(conn_id, stage.settings)
            if conn_type is None and not lookup.stack and (conn_type := only_database(stage.settings)):
                lookup.guessed_type = conn_type
        # An SQL operator asks once to choose the hook, which then asks again.
        for same in self.lookups[-2:]:
            if same.key == conn_id:
                same.by_hook = hook_type is not None or by_airflow
                same.fake_database = fields is None and hook_type in DATABASES
                same.unset = fields is None and not same.fake_database
        # What is only rendered or parsed must not hold a fake's port, which differs from run to run.
        if conn_type and (hook or not self.make_up):
            known = fields or {}
            place = f"{known['host']}/{known.get('schema')}" if known.get("host") else conn_id
            lookup.database = f"{service_type(conn_id, conn_type, fields)}://{place}"
            fields = self._fake(conn_id, conn_type, fields, for_hook=hook_type is not None) or fields
        if fields is None:
            lookup.missing = True
            # An SQL operator can do nothing with a connection of no type.
            may_assume = stage.may_assume and bool(conn_type or lookup.stack)
            if not (self.make_up or may_assume):
                return None
            lookup.stand_in = "" if may_assume else MADE_UP
            fields = dict.fromkeys(("host", "schema", "login", "password"), MADE_UP)
            if may_assume:
                shape = self._shape(lookup)
                extra = placeholder("extra", shape.get("extra") if isinstance(shape, dict) else None)
                # To HTTP hooks, the schema is the protocol.
                fields |= {"host": HOST, "schema": None, "extra": extra if isinstance(extra, dict) else None}
        fields = {**fields, "conn_type": conn_type or "generic"}
        extra = fields.get("extra")
        return {**{name: fields.get(name) for name in CONNECTION_FIELDS}, "extra": json.dumps(extra) if extra else None}

    def _uses(self, lookup: Lookup) -> Uses | None:
        settings = self.fakes.stage.settings
        return uses_in(settings.path(lookup.stack[0].path)) if settings and lookup.stack else None

    def _shape(self, lookup: Lookup) -> Shape:
        uses = self._uses(lookup)
        return uses.of_lookup(lookup.stack[0].line or 0, lookup.key) if uses else None

    def _supplied_variable(self, key: str) -> str | None:
        return os.environ.get(f"AIRFLOW_VAR_{key.upper()}", self.env.variables.get(key))

    def _fake(
        self, conn_id: str, conn_type: str, supplied: dict[str, Any] | None, *, for_hook: bool
    ) -> dict[str, Any] | None:
        if conn_type == "fs":
            return supplied or {"extra": {"path": "/"}}
        if conn_type in ("http", "https") and supplied is None and self.fakes.has_http_stubs:
            return {"host": "https://stubbed.invalid"}
        known = supplied or {}
        fake = self.fakes.connection(service_type(conn_id, conn_type, supplied), known.get("schema"), conn_id)
        if fake is None:
            return None
        extras = (known.get("extra") or {}).items()
        kept = {name: value for name, value in extras if not for_hook or _is_harmless(name)}
        return {**fake, "extra": {**kept, **(fake.get("extra") or {})}}


def _is_harmless(extra: str) -> bool:
    """Tell the extras that shape results from those that hold credentials or addresses."""
    name = extra.rpartition("__")[2]
    return name in {"project", "location", "use_legacy_sql", "region_name", "cursor", "charset", "service_config"}


def _asking_hook() -> tuple[type | None, bool]:
    """The class that asks for a connection, and whether it does so for an operator of Airflow's."""
    frame = sys._getframe(2)
    for _ in range(_MAX_FRAMES_TO_HOOK):
        if frame.f_code.co_name in _HOOK_METHODS and isinstance(hook := frame.f_locals.get("cls"), type):
            return hook, (frame.f_back or frame).f_globals.get("__name__", "").startswith("airflow.providers.")
        frame = frame.f_back or frame
    return None, False
