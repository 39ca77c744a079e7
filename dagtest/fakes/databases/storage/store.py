"""One server's committed state, and one connection's uncommitted changes to it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import Flavour
from dagtest.fakes.databases.recording import record
from dagtest.fakes.databases.storage.duck import Duck
from dagtest.fakes.databases.storage.tables import TEMPORARY, Counter, Name, Row, Table
from dagtest.fakes.objects import BucketStore
from dagtest.model.runs import Touch

K = TypeVar("K")
V = TypeVar("V")


@dataclass
class State:
    schemas: set[str] = field(default_factory=set)
    tables: dict[Name, Table] = field(default_factory=dict)
    counters: dict[str, Counter] = field(default_factory=dict)
    enums: dict[str, tuple[str, ...]] = field(default_factory=dict)
    dropped: set[Name] = field(default_factory=set)
    """Tables known not to exist, so that using one is the user's error and not a missing fixture."""
    unusable: dict[Name, str] = field(default_factory=dict)
    """Fixture tables whose DDL the fake could not run, with the reason."""
    routines: set[str] = field(default_factory=set)
    """The functions that the fixtures define. One may have the name of another server's built-in one."""
    domains: dict[str, str] = field(default_factory=dict)
    """The base type of each domain that the fixtures define."""
    load_errors: list[Row] = field(default_factory=list)
    """The rows of Redshift's stl_load_errors."""

    def copy(self) -> "State":
        return State(**{name: part.copy() for name, part in vars(self).items()})


class Store:
    def __init__(self, flavour: Flavour, stage: Stage, s3: BucketStore | None) -> None:
        self.flavour, self.stage, self.s3 = flavour, stage, s3
        self.fill: Callable[[Table, bool], Table] = lambda table, reading: table
        """Gives a fixture table its rows; told whether they are about to be read."""
        self.supply: Callable[..., bool] = lambda session, name, sql: False
        """Makes a table that no fixture supplies."""
        self.duck = Duck(flavour)
        self.lock = threading.RLock()
        self.state = State()
        self.failures: list[str] = []
        self.remedy = "stub the task"
        """For SQL that the engine does not support."""
        self.only_database = ""
        """Where a MySQL connection that names no database puts its tables: the fixtures' database, if there is one."""

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """For waiting on a client, which may itself be reading from another connection."""
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()

    def next_value(self, sequence: str) -> int:
        counter = self.state.counters.get(sequence, Counter())
        self.state.counters[sequence] = replace(counter, next=counter.next + counter.step)
        return counter.next

    def advance_past(self, sequence: str, value: int) -> None:
        counter = self.state.counters.get(sequence, Counter())
        if value >= counter.next:
            self.state.counters[sequence] = replace(counter, next=value + counter.step)


class Savepoint(NamedTuple):
    changes: dict[Name, Table | None]
    touches: int = 0
    undos: int = 0


class WorkingCopy:
    """Reads see what is committed, under this connection's own changes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._temporary: dict[Name, Table] = {}
        self._changes: dict[Name, Table | None] = {}
        self._originals: dict[Name, Table | None] = {}
        self._touches: list[Touch] = []
        self._undos: list[tuple[Callable[[], None], bool]] = []
        """Each with whether a commit runs it too."""

    def find(self, name: Name) -> Table | None:
        return self._changes[name] if name in self._changes else self._home(name).get(name)

    def tables(self, schema: str | None = None) -> list[Table]:
        merged: dict[Name, Table | None] = {**self._store.state.tables, **self._temporary, **self._changes}
        return [table for table in merged.values() if table and schema in (None, table.name.schema)]

    def was_dropped(self, name: Name) -> bool:
        return name in self._changes or name in self._store.state.dropped

    def put(self, name: Name, table: Table | None, touch: Touch | None = None) -> None:
        if name not in self._changes:
            self._originals[name] = self._home(name).get(name)
        self._changes[name] = table
        if touch and name.schema != TEMPORARY:
            self._touches.append(touch)
            self._store.stage.note_change(touch)

    def assign(self, objects: dict[K, V], name: K, value: V | None, *, local: bool = False) -> None:
        """Whatever is not a table is set at once, or removed with None, and changed back if the transaction fails.

        A `local` change ends with the transaction.
        """
        self._undos.append((partial(_assign, objects, name, objects.get(name)), local))
        _assign(objects, name, value)

    def checkpoint(self) -> Savepoint:
        return Savepoint(dict(self._changes), len(self._touches), len(self._undos))

    def restore(self, checkpoint: Savepoint) -> None:
        self._changes = dict(checkpoint.changes)
        del self._touches[checkpoint.touches :]
        while len(self._undos) > checkpoint.undos:
            undo, _ = self._undos.pop()
            undo()

    def rollback(self) -> None:
        self.restore(Savepoint({}))

    def commit(self) -> None:
        changes, touches = self._changes, list(self._touches)
        clashes = [name for name in changes if self._home(name).get(name) is not self._originals[name]]
        if not clashes:
            self._undos = [(undo, local) for undo, local in self._undos if local]
        self.rollback()
        if clashes:
            raise UnsupportedError(f"two open transactions that both write {clashes[0]}")
        for name, table in changes.items():
            if table and not table.drop_on_commit:
                self._home(name)[name] = table
            else:
                self._home(name).pop(name, None)
                self._store.state.dropped.add(name)
        for touch in touches:
            record(self._store.stage, touch)

    def _home(self, name: Name) -> dict[Name, Table]:
        return self._temporary if name.schema == TEMPORARY else self._store.state.tables


def _assign(objects: dict[K, V], name: K, value: V | None) -> None:
    if value is None:
        objects.pop(name, None)
    else:
        objects[name] = value
