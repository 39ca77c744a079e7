"""A DAG in a worker, to be run as often as generated data needs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagtest.datagen.ordinary import ordinary_rows
from dagtest.fakes import Fakes
from dagtest.model.runs import DagRun, Failure, RunRequest
from dagtest.model.tables import Column

if TYPE_CHECKING:
    from dagtest.load.session import AirflowSession

_NO_ROWS = re.compile(
    r"divi\w+ by zero|ZeroDivisionError|IndexError|StopIteration|NoneType|\bempty\b|\bNaN\b|No objects to concatenate",
    re.IGNORECASE,
)


@dataclass
class Subject:
    session: "AirflowSession"
    fakes: Fakes
    dag: Any
    execute: Callable[[RunRequest], DagRun]
    reset: Callable[[], None]
    generated: list[str] = field(default_factory=list)
    """The tables that the latest run on ordinary rows had generated."""

    def interval(self, date: str | None) -> tuple[datetime, datetime]:
        with self.session.active(self.session.source_of(self.dag).env):
            plan = self.session.plan(self.dag, date)
        return plan.start or plan.run_after, plan.end or plan.run_after

    def run_on_ordinary_rows(self, request: RunRequest) -> DagRun:
        start, end = self.interval(request.date)

        def generate(uri: str, columns: Sequence[Column]) -> list[dict[str, Any]]:
            self.generated.append(uri)
            return ordinary_rows(start, end, columns)

        self.reset()
        self.generated, self.fakes.stage.generate_rows = [], generate
        try:
            return self.execute(request)
        finally:
            self.fakes.stage.generate_rows = None

    def run_with_generated_rows(self, request: RunRequest) -> DagRun:
        """Our rows may be unlike the real ones, so a failure counts only if no rows could mend it."""
        run = self.run_on_ordinary_rows(request)
        if not (self.generated and (failed := failures(run))):
            return run
        self.reset()
        regardless = failures(self.execute(replace(request, twice=False, pdb=False)))
        excused = {
            name
            for name, failure in failed.items()
            if self.is_deliberate(name, failure)
            or not _alike(failure, regardless.get(name))
            or (_suggests_no_rows(failure) and _depends_on(self.generated, run, name))
        }
        tables = ", ".join(dict.fromkeys(self.generated))
        for name, task in run.named_tasks():
            if name in excused and task.failure:
                error = (task.reason or "").partition("\n")[0]
                task.reason = f"it fails on rows generated for {tables} ({error}); add a data file, or try --fuzz"
                task.state, task.failure = "not_run", None
            elif task.state == "upstream_failed" and excused == failed.keys():
                task.state, task.reason = "not_run", "it depends on a task that was not run"
        return run

    def is_deliberate(self, name: str, failure: Failure) -> bool:
        """Tell whether this is a check of the data that says no."""
        task = self.dag.task_dict.get(name)
        is_check = "Check" in getattr(task, "task_type", "") and failure.type == "AirflowException"
        return is_check or failure.type == "AirflowFailException"


def failures(run: DagRun) -> dict[str, Failure]:
    return {name: task.failure for name, task in run.named_tasks() if task.failure}


def _suggests_no_rows(failure: Failure) -> bool:
    """A filter that lets none of our rows through has the same effect as an empty table."""
    last_line = failure.traceback.rpartition("\n")[2].lstrip()
    return last_line.startswith(("raise ", "assert ")) or bool(_NO_ROWS.search(failure.summary))


def _depends_on(tables: Sequence[str], run: DagRun, name: str) -> bool:
    """Tell whether a task, or one upstream of it, used one of these tables."""
    tasks = [task for _, task in run.named_tasks()]
    suspects, reached = [task for own, task in run.named_tasks() if own == name], set[str]()
    while suspects:
        if any(touch.uri in tables for task in suspects for touch in task.touches):
            return True
        parents = {parent for task in suspects for parent in task.upstream} - reached
        suspects = [task for task in tasks if task.task in parents]
        reached |= parents
    return False


def _alike(failure: Failure, other: Failure | None) -> bool:
    """Messages hold the ids of jobs, which differ."""

    def words(message: str) -> list[str]:
        return [word for word in message.split() if not any(map(str.isdigit, word))]

    if other is None or (failure.type, failure.location) != (other.type, other.location):
        return False
    return words(failure.message) == words(other.message)
