"""Dry runs: what is asked for, and what happened."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from dagtest.model.findings import Location
from dagtest.model.obstacles import Cause, ErrorInfo, Obstacle
from dagtest.model.probes import ProbeResult
from dagtest.model.sql import TableShape
from dagtest.model.tables import Mode

State = Literal["success", "failed", "skipped", "upstream_failed", "not_run"]


class RunRequest(Struct, kw_only=True):
    env: str
    tasks: list[str] = []
    """Empty means all."""
    with_upstream: bool = False
    date: str | None = None
    """ISO 8601, or FROM..TO for each scheduled run between two dates. The default is the latest scheduled run."""
    conf: dict[str, Any] = {}
    variables: dict[str, Any] = {}
    stubs: dict[str, Any] = {}
    assume: bool = False
    """Stand in for the tables, objects, Variables and results that nobody supplied."""
    twice: bool = False
    probe: bool = False
    show: list[str] = []
    keep_written: bool = False
    pdb: bool = False
    shapes: list[TableShape] = []
    """What the repository's DAGs make of the tables that a first try did not know."""


class Touch(Struct, omit_defaults=True):
    """A read or write that a fake saw."""

    uri: str
    mode: Mode
    rows: int | None = None
    """How many rows were read, or how many the table holds after a write."""
    added: int = 0
    changed: int = 0
    removed: int = 0


class Failure(Struct, kw_only=True):
    """An exception in the user's DAG."""

    type: str
    message: str
    location: Location
    traceback: str = ""
    """The user's frames only."""

    @property
    def summary(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type

    @property
    def info(self) -> ErrorInfo:
        return ErrorInfo(self.type, self.message, self.location.path, self.location.line)


class TaskResult(Struct, kw_only=True):
    task: str
    map_index: int = -1
    state: State
    return_value: Any = None
    reason: str | None = None
    """Why it was not run, or why it failed."""
    cause: Cause | None = None
    remedy: str | None = None
    error: ErrorInfo | None = None
    """What it raised, whatever its state."""
    assumed: list[str] = []
    """What was guessed or made up for it, or for the tasks whose output it read."""
    operator: str = ""
    stubbed: bool = False
    location: Location | None = None
    upstream: list[str] = []
    xcom: dict[str, Any] = {}
    log: str = ""
    sql: list[str] = []
    dated_sql: list[str] = []
    """Those of its statements that had dates as parameters, with the dates written in."""
    touches: list[Touch] = []
    uncommitted: list[str] = []
    """The tables whose rows it changed, and committed no change of."""
    notes: list[str] = []
    """What the reader should know of a pass: that it is a stub, that its rows were generated."""
    missing: list[str] = []
    """The tables and objects that it needed and nobody supplied."""
    failure: Failure | None = None
    case: str | None = None
    """After fuzzing: the smallest input on which it fails, as the text of a *.test.yml file."""
    tries: int = 0
    seconds: float = 0
    needs: list[Obstacle] = []
    """What stopped it, if anything did, and then what was assumed for it."""

    def stop(self, obstacle: Obstacle) -> None:
        self.state, self.cause, self.reason = "not_run", obstacle.cause, obstacle.reason
        self.needs = [obstacle, *self.needs]
        self.remedy = obstacle.remedy or f"stub it with --stub {self.task}"


class TableSample(Struct):
    uri: str
    columns: list[str]
    rows: list[list[Any]]
    total: int


class DagRun(Struct, kw_only=True):
    dag: str
    env: str
    path: str
    date: datetime | None = None
    name: str = ""
    """Tells it from the other runs of its DAG: its date, and what started it."""
    tasks: list[TaskResult] = []
    triggered: list[DagRun] = []
    """The runs that its tasks triggered, and those of the DAGs whose assets it updated."""
    earlier: list[DagRun] = []
    """In a backfill, this is the last run, and these came before it. A report lists each by itself."""
    variables: dict[str, str | None] = {}
    """The Variables that it gave a new value, or deleted."""
    probes: list[ProbeResult] = []
    callback_failures: list[Failure] = []
    samples: list[TableSample] = []
    """The first rows of each table that was written."""
    shown: list[TableSample] = []
    """The tables that `show` asked for."""
    written: list[TableSample] = []
    """With `keep_written`, all of each table and object that was written."""
    notes: list[str] = []
    unknown_tables: list[str] = []
    """The URIs of those that its SQL used, and for which there was no schema."""

    def with_triggered(self) -> Iterator[DagRun]:
        yield self
        for other in self.triggered:
            yield from other.with_triggered()

    def named_tasks(self) -> Iterator[tuple[str, TaskResult]]:
        """Each task by its id; one of a triggered DAG as `dag_id.task_id`."""
        for run in self.with_triggered():
            yield from ((task.task if run is self else f"{run.dag}.{task.task}", task) for task in run.tasks)


def nothing_ran(runs: list[DagRun]) -> bool:
    """Whether tasks were stopped, and none was executed to its end. Empty and stubbed tasks are not executed."""
    tasks = [task for run in runs for task in run.tasks]
    executed = (task.tries and task.state != "not_run" for task in tasks)
    return any(task.state == "not_run" for task in tasks) and not any(executed)
