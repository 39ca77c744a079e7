"""The state of a DAG run, and what one attempt at a task comes to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from dagtest.airflow.conf import Conf
from dagtest.airflow.loaded import Loaded
from dagtest.airflow.schedule import Plan
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Failure, TaskResult

UNMAPPED = -1
RETURN_KEY = "return_value"
SKIP_KEY = "skipmixin_key"


@dataclass(eq=False)
class ActiveRun:
    dag: Any
    loaded: Loaded
    plan: Plan
    run_id: str
    conf: Conf
    parent: "ActiveRun | None" = None
    """The run that triggered this one."""
    absent: frozenset[str] = frozenset()
    """The tasks that were not asked for."""
    stubs: dict[str, Any] = field(default_factory=dict)
    state: Literal["running", "success", "failed", "not_run"] = "running"
    results: dict[str, dict[int, TaskResult]] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    """How many instances each expanded task has."""
    skipped: set[tuple[str, int]] = field(default_factory=set)
    """The instances that other tasks have skipped outright."""
    followed: dict[str, dict[int, dict[str, list[str]]]] = field(default_factory=dict)
    """What branches chose, by task and map index, in the form of Airflow's `skipmixin_key` XCom."""
    iterations: dict[str, int] = field(default_factory=dict)
    """Which iteration each loop is in, by its group's id, once it is past the first."""
    continuing: set[str] = field(default_factory=set)
    """The gates of the loops that are to go on."""
    doubts: dict[str, Obstacle] = field(default_factory=dict)
    """For each task that passed on a stand-in, or did without something: the first such thing."""
    shortfalls: dict[str, Obstacle] = field(default_factory=dict)
    """The tasks that may have done or decided otherwise in production, each with the reason."""
    unfinished: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each task, the nearest of those among its ancestors."""
    lengths: dict[str, int] = field(default_factory=dict)
    """Of the lists that stand in for those of tasks that did not run."""
    triggered: list["ActiveRun"] = field(default_factory=list)
    callback_failures: list[Failure] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, str]:
        return self.dag.dag_id, self.run_id

    @property
    def awaits_conf(self) -> bool:
        """Whether a person would start it, and so might give more conf. The scheduler gives none."""
        return self.parent is None and (self.plan.kind == "manual" or len(self.conf) > 0)

    def indexes(self, task_id: str) -> range:
        return range(self.counts[task_id]) if task_id in self.counts else range(UNMAPPED, 0)

    def skip(self, task_ids: Iterable[str]) -> None:
        self.skipped.update((task_id, index) for task_id in task_ids for index in self.indexes(task_id))

    def has_not_run(self, task_id: str) -> bool:
        return any(result.state == "not_run" for result in self.results.get(task_id, {}).values())

    def all_results(self) -> Iterator[TaskResult]:
        return (result for results in self.results.values() for result in results.values())

    def with_triggered(self) -> Iterator["ActiveRun"]:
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
