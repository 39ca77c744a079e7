"""The state of a DAG run, and what one attempt at a task comes to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from dagtest.engine.loaded import Loaded
from dagtest.engine.schedule import Plan
from dagtest.model.runs import Failure, TaskResult

UNMAPPED = -1
RETURN_KEY = "return_value"
SKIP_KEY = "skipmixin_key"


class NotRun(BaseException):
    """Stops a task that cannot be run here. Like KeyboardInterrupt, it passes through `except Exception`."""


class Conf(dict[str, Any]):
    """A run's conf, which remembers the keys that were asked for in vain."""

    def __init__(self, *values: Any) -> None:
        super().__init__(*values)
        self.required: list[str] = []
        self.optional: list[str] = []

    def __missing__(self, key: str) -> Any:
        self.required.append(key)
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        if default is None and key not in self:
            self.optional.append(key)
        return super().get(key, default)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclass(eq=False)
class Run:
    dag: Any
    loaded: Loaded
    plan: Plan
    run_id: str
    conf: Conf
    parent: "Run | None" = None
    """The run that triggered this one."""
    absent: frozenset[str] = frozenset()
    """The tasks that were not asked for."""
    stubs: dict[str, Any] = field(default_factory=dict)
    guessed: list[str] = field(default_factory=list)
    """The required Params whose values we chose."""
    state: Literal["running", "success", "failed", "not_run"] = "running"
    results: dict[str, dict[int, TaskResult]] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    """How many instances each expanded task has."""
    skipped: set[tuple[str, int]] = field(default_factory=set)
    """The instances that other tasks have skipped outright."""
    followed: dict[str, dict[int, dict[str, list[str]]]] = field(default_factory=dict)
    """What branches chose, by task and map index, in the form of Airflow's `skipmixin_key` XCom."""
    triggered: list["Run"] = field(default_factory=list)
    callback_failures: list[Failure] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, str]:
        return self.dag.dag_id, self.run_id

    def indexes(self, task_id: str) -> range:
        return range(self.counts[task_id]) if task_id in self.counts else range(UNMAPPED, 0)

    def skip(self, task_ids: Iterable[str]) -> None:
        self.skipped.update((task_id, index) for task_id in task_ids for index in self.indexes(task_id))

    def all_results(self) -> Iterator[TaskResult]:
        return (result for results in self.results.values() for result in results.values())

    def with_triggered(self) -> Iterator["Run"]:
        yield self
        for run in self.triggered:
            yield from run.with_triggered()


@dataclass
class Resumption:
    """Where a deferred task goes on."""

    method: str
    kwargs: dict[str, Any]


@dataclass
class Attempt:
    task: Any
    map_index: int
    try_number: int
    started: datetime
    reschedules: int = 0
    resumption: Resumption | None = None


@dataclass
class Deferral:
    trigger: Any
    method: str
    kwargs: dict[str, Any]
    timeout: timedelta | float | None
    task_instance: Any


@dataclass
class Outcome:
    state: str
    """One of Airflow's task instance states."""
    error: BaseException | None = None
    deferral: Deferral | None = None
    reschedule_date: datetime | None = None
