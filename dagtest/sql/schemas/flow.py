"""Tables as each task of one DAG finds them. Sets of tasks are bit masks, in topological order."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

from msgspec.structs import replace

from dagtest.model.sql import SqlStep
from dagtest.sql.schemas.known import Known, SchemaName

Lookup = Callable[[SchemaName], Known | None]

_RIVALS_COMPARED = 32


class SchemaFlow:
    def __init__(self, steps: Sequence[SqlStep], fixture: Lookup) -> None:
        self._steps, self._ancestors, self._descendants = _ordered(steps)
        self._fixture = fixture
        self._versions: dict[SchemaName, dict[int, Known | None]] = defaultdict(dict)
        self._shapers: dict[SchemaName, int] = defaultdict(int)
        self._by_ending: dict[tuple[str, ...], set[SchemaName]] = defaultdict(set)
        self._by_table: dict[str, set[SchemaName]] = defaultdict(set)
        self._visited: set[SchemaName] = set()
        self._opaque = 0
        self._index = 0
        self.origin = ""
        """How messages name what is being analysed."""
        self._exports: dict[str, tuple[int, Sequence[str]]] = {}
        self._routines: dict[SchemaName, tuple[int, Any]] = {}

    def __iter__(self) -> Iterator[SqlStep]:
        """Visit each task. A second visit knows what the first one learnt of parallel tasks."""
        for index, step in enumerate(self._steps):
            self._index, self.origin = index, self._task(index)
            self._visited.clear()
            yield step
            if step.opaque:
                self.lose_track()

    def changed(self) -> dict[SchemaName, Known | None]:
        """The tables that the current task has shaped."""
        return {name: self._versions[name][self._index] for name in self._visited}

    def outcome(self) -> Iterator[tuple[SchemaName, SqlStep, Known | None]]:
        """Each table that the DAG shapes, with the last task to do so and the columns that the DAG leaves it."""
        for name, shapers in self._shapers.items():
            if not shapers:
                continue
            last = shapers.bit_length() - 1
            known = self._version(name, last)
            for index in islice(_members(shapers & ~self._ancestors[last]), 1, _RIVALS_COMPARED):
                other = self._version(name, index)
                known = known and (
                    known.or_else(other) if other else known.doubted(f"{self._task(index)} changes it too")
                )
            if known and (opaque := self._opaque & (self._descendants[last] | 1 << last)):
                known = known.doubted(f"{self._task(opaque.bit_length() - 1)} runs code that may change the table")
            yield name, self._steps[last], known

    def export(self, uri: str, names: Sequence[str]) -> None:
        """Record the columns of a file that the current task writes."""
        self._exports[uri] = self._index, names

    def exports(self) -> Iterator[tuple[str, Sequence[str], str]]:
        """The files that this task or one upstream has written, with their columns and their writers."""
        for uri, (index, names) in self._exports.items():
            if self._is_before(index):
                yield uri, names, self._task(index)

    def _is_before(self, index: int) -> bool:
        return index == self._index or bool(self._ancestors[self._index] >> index & 1)

    def own(self, name: SchemaName) -> Known | None:
        """A table's columns, if the current task gave them."""
        return self._versions[name][self._index] if name in self._visited else None

    def lose_track(self) -> None:
        """The current task does something that may alter any table."""
        self._opaque |= 1 << self._index

    def put(self, name: SchemaName, known: Known | None) -> None:
        """Record a table's columns from here on; None if it is gone, or they are unknown."""
        self._versions[name][self._index] = known
        self._shapers[name] |= 1 << self._index
        self._by_ending[name.parts[-2:]].add(name)
        self._by_table[name.parts[-1]].add(name)
        self._visited.add(name)

    def get(self, name: SchemaName) -> Known | None:
        if name in self._visited:
            return self._versions[name][self._index]
        before = self._ancestors[self._index]
        shapers = self._shapers.get(name, 0) & before
        last = shapers.bit_length() - 1
        known = self._version(name, last) if shapers else self._fixture(name)
        if known is None:
            return None
        since = before & ~self._ancestors[last] if shapers else before
        if (rival := self._rival(name, known, since)) is not None:
            return known.doubted(f"{self._task(rival)} also changes the table")
        if opaque := self._opaque & since:
            reason = f"{self._task(opaque.bit_length() - 1)} runs code that may change the table"
            # A fixture states production's types, whichever code put them there.
            doubted = known.doubted(reason) if shapers else replace(known, names_doubt=known.names_doubt or reason)
            return replace(doubted, was_complete=not known.names_doubt)
        return known

    def _task(self, index: int) -> str:
        return f"task {self._steps[index].task_id}"

    def _version(self, name: SchemaName, index: int) -> Known | None:
        """Where a task leaves a table's columns or types open, a fixture may state them."""
        known = self._versions[name][index]
        if (known and known.is_typed) or not (stated := self._fixture(name)):
            return known
        if known is None:
            return replace(stated, names_doubt=f"{self._task(index)} changes the table")
        return stated if stated.names == known.names else known

    def _rival(self, name: SchemaName, known: Known, since: int) -> int | None:
        """A task that may give the table other columns between its last known change and now."""
        related = self._ancestors[self._index] | self._descendants[self._index] | 1 << self._index
        for other in self._namesakes(name):
            candidates = self._shapers[other] & (since | ~related)
            for index in islice(_members(candidates), _RIVALS_COMPARED):
                version = self._version(other, index)
                if version is None or version.columns != known.columns:
                    return index
        return None

    def _namesakes(self, name: SchemaName) -> list[SchemaName]:
        if len(name.parts) == 1:
            return sorted(filter(name.may_be, self._by_table[name.parts[0]]), key=str)
        similar = self._by_ending[name.parts[-2:]] | self._by_ending[name.parts[-1:]]
        return sorted(filter(name.may_be, similar), key=str)

    def define(self, name: SchemaName, routine: Any) -> None:
        self._routines[name] = self._index, routine

    def routine(self, name: SchemaName) -> Any:
        """The definition that this task or one upstream gave a function or a procedure."""
        index, routine = self._routines.get(name, (self._index, None))
        return routine if self._is_before(index) else None


def _members(mask: int) -> Iterator[int]:
    while mask:
        index = mask.bit_length() - 1
        yield index
        mask ^= 1 << index


def _ordered(steps: Sequence[SqlStep]) -> tuple[list[SqlStep], list[int], list[int]]:
    """The steps in topological order, with each one's ancestors and descendants. In a cycle, all are parallel."""
    by_id = {step.task_id: step for step in steps}
    upstream = {step.task_id: [other for other in step.upstream if other in by_id] for step in steps}
    ancestors, descendants = [0] * len(by_id), [0] * len(by_id)
    try:
        position = {task_id: index for index, task_id in enumerate(TopologicalSorter(upstream).static_order())}
    except CycleError:
        return list(by_id.values()), ancestors, descendants
    edges = [(position[other], index) for task_id, index in position.items() for other in upstream[task_id]]
    for parent, child in edges:
        ancestors[child] |= ancestors[parent] | 1 << parent
    for parent, child in reversed(edges):
        descendants[parent] |= descendants[child] | 1 << child
    return [by_id[task_id] for task_id in position], ancestors, descendants
