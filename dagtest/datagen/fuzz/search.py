"""The search for an input that breaks a DAG. Hypothesis chooses and shrinks the rows; the dates are tried in turn."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime
from random import Random
from typing import Any, NamedTuple
from unittest.mock import patch

from hypothesis import Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample
from msgspec.structs import replace

from dagtest.datagen.calendar import awkward_dates, plain_day, run_days
from dagtest.datagen.fuzz.examples import dated, examples
from dagtest.datagen.fuzz.inputs import Inputs, Tables, find_inputs, load_tables
from dagtest.datagen.fuzz.saving import case_text
from dagtest.datagen.rows import Row
from dagtest.fakes import Fakes
from dagtest.model.runs import DagRun, Failure, RunRequest
from dagtest.model.tables import Column

MAX_SHRINKING_RUNS = 300
_MAX_SHRINKING_STEPS = 1000
"""Most of Hypothesis's steps give rows that have been tried, and cost no run. On wide tables they still add up."""


@dataclass
class FuzzTarget:
    dag: Any
    """Airflow's own object."""
    fakes: Fakes
    run: Callable[[RunRequest], DagRun]
    """Runs the DAG on the fakes as they are."""
    reset: Callable[[], None]
    interval: Callable[[str | None], tuple[datetime, datetime]]
    """The data interval of the run for a date."""


def fuzz(target: FuzzTarget, request: RunRequest, count: int, seed: int) -> DagRun:
    """Return the run of the smallest failing input, with its case; else an ordinary run that tells what was tried."""
    first, last = run_days(target.dag)
    usual = request.date or plain_day(first, last).isoformat()
    awkward = [] if request.date else [day.isoformat() for day in awkward_dates(first, last, target.dag.timezone)]
    # A debugger would stop at every try.
    quiet = replace(request, date=usual, twice=False, probe=False, pdb=False, show=[])
    surveys, generated = _survey(target, quiet)
    target.reset()
    inputs = find_inputs(surveys, generated, target.fakes)
    search = _Search(target, quiet, inputs, awkward, usual, _doubtful_errors(surveys[0], inputs))
    if inputs.tables:
        phases = (Phase.generate, Phase.shrink)
        options = settings(max_examples=count, phases=phases, database=None, deadline=None, verbosity=Verbosity.quiet)
        with suppress(NoSuchExample, _SmallEnough), _without_constants():
            find(examples(inputs), search.fails, settings=options, random=Random(seed))
    else:
        any(search.fails({}) for _ in range(min(count, len(awkward) + 1)))
    if search.fault:
        return _failing_run(search, request, search.fault)
    target.reset()
    run = target.run(replace(request, date=usual))
    partly = f" ({search.partial} of them ran only in part)" if search.partial else ""
    run.notes.append(f"fuzzing found no failure in {search.tried} examples{partly}")
    if not inputs.tables:
        run.notes.append("only the date was varied: it reads no table that has a schema or a data file")
    return run


def _without_constants() -> AbstractContextManager[object]:
    """Later versions of Hypothesis parse each module outside site-packages for constants, of no use to our choices."""
    if providers := sys.modules.get("hypothesis.internal.conjecture.providers"):
        return patch.object(providers, "is_local_module_file", lambda path: False, create=True)
    return nullcontext()


class _SmallEnough(BaseException):
    """Ends the shrinking. Hypothesis would take an ordinary exception for one more failure."""


class _Crash(NamedTuple):
    """What must stay the same while an input shrinks."""

    task: str
    error: str
    path: str
    line: int | None


@dataclass
class _Search:
    target: FuzzTarget
    request: RunRequest
    inputs: Inputs
    awkward_dates: Sequence[str]
    date: str
    """The usual date; after a failure, the one on which it shows."""
    ignored: set[_Crash]
    fault: _Crash | None = None
    smallest: Tables = field(default_factory=dict)
    tried: int = 0
    partial: int = 0
    _steps: int = 0
    _starts: dict[str | None, datetime] = field(default_factory=dict)
    _outcomes: dict[str, bool] = field(default_factory=dict)

    def fails(self, example: Tables) -> bool:
        """Before the first failure any will do. From then on it must be the same one."""
        if self.fault:
            return self._shrinks_to(example)
        # Hypothesis begins with empty tables, on which an awkward date would be wasted.
        index = self.tried - bool(self.inputs.tables)
        date = self.awkward_dates[index] if 0 <= index < len(self.awkward_dates) else self.date
        self.tried += 1
        run, _ = self.run(example, replace(self.request, date=date))
        self.fault = next(iter(self.crashes(run)), None)
        if self.fault is None:
            self.partial += any(task.state not in ("success", "skipped") for _, task in run.named_tasks())
            return False
        if date != self.date and not self._shows_fault(example, self.date):
            self.date = date
        self.smallest = example
        empty: Tables = {uri: [] for uri in example}
        if self.inputs.tables and self._shrinks_to(empty):
            raise _SmallEnough
        return True

    def _shrinks_to(self, example: Tables) -> bool:
        """Hypothesis offers only examples that are simpler than the last one that failed."""
        self._steps += 1
        if self._steps > _MAX_SHRINKING_STEPS or len(self._outcomes) >= MAX_SHRINKING_RUNS:
            raise _SmallEnough
        if fails := self._shows_fault(example, self.date):
            self.smallest = example
        return fails

    def run(self, example: Tables, request: RunRequest) -> tuple[DagRun, Tables]:
        """Also gives the rows that were loaded."""
        self.target.reset()
        loaded = load_tables(self.target.fakes, self.inputs, self._rows(example, request.date))
        return self.target.run(request), loaded

    def crashes(self, run: DagRun) -> list[_Crash]:
        found = (
            _Crash(name, task.failure.type, task.failure.location.path, task.failure.location.line)
            for name, task in run.named_tasks()
            if task.state == "failed" and task.failure and not self._is_deliberate(name, task.failure)
        )
        return [crash for crash in found if crash not in self.ignored]

    def _rows(self, example: Tables, date: str | None) -> Tables:
        if date not in self._starts:
            self._starts[date] = self.target.interval(date)[0]
        return dated(example, self.inputs, self._starts[date])

    def _shows_fault(self, example: Tables, date: str) -> bool:
        key = repr((date, self._rows(example, date)))
        if key not in self._outcomes:
            self._outcomes[key] = self.fault in self.crashes(self.run(example, replace(self.request, date=date))[0])
        return self._outcomes[key]

    def _is_deliberate(self, name: str, failure: Failure) -> bool:
        """A task that stops on bad data on purpose has done its job."""
        task = self.target.dag.task_dict.get(name)
        is_check = "Check" in getattr(task, "task_type", "") and failure.type == "AirflowException"
        return is_check or failure.type == "AirflowFailException"


def _survey(target: FuzzTarget, request: RunRequest) -> tuple[list[DagRun], list[str]]:
    """Run the DAG to learn what it reads. Also gives the tables that have only a schema, if a task stopped early."""
    generated: list[str] = []

    def no_rows(uri: str, _columns: Sequence[Column]) -> list[Row]:
        generated.append(uri)
        return []

    target.reset()
    runs = [target.run(request)]
    if any(task.state != "success" for _, task in runs[0].named_tasks()):
        target.reset()
        target.fakes.stage.generate_rows = no_rows
        try:
            runs.append(target.run(replace(request, assume=False)))
        finally:
            target.fakes.stage.generate_rows = None
    return runs, generated


def _doubtful_errors(survey: DagRun, inputs: Inputs) -> set[_Crash]:
    """Generated rows are loaded with the inferred types, so an error that those may have caused would look certain."""
    if not any(table.is_inferred for table in inputs.tables.values()):
        return set()
    errors = ((name, task.error) for name, task in survey.named_tasks() if task.state == "not_run")
    return {_Crash(name, error.type, error.path, error.line) for name, error in errors if error}


def _failing_run(search: _Search, request: RunRequest, fault: _Crash) -> DagRun:
    request = replace(request, date=search.date, twice=False, probe=False)
    run, tables = search.run(search.smallest, request)
    if fault not in search.crashes(run):
        run.notes.append(f"{fault.task} failed with {fault.error} on example {search.tried}, but not on a second try")
        return run
    run.notes.append(f"fuzzing found a failure in example {search.tried}")
    run.notes += [
        f"the schema of {uri} is inferred; if it cannot hold these rows, declare its keys and NOT NULL columns"
        for uri, rows in tables.items()
        if rows and search.inputs.tables[uri].is_inferred
    ]
    failed = next(task for name, task in run.named_tasks() if name == fault.task and task.failure)
    failed.case = case_text(run, request, search.inputs, tables, fault.task, fault.error)
    return run
