"""What every probe is given: the ordinary run, what it wrote, and the means to run the DAG again."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dagtest.airflow.mapping import arguments_of, base_named, is_decision, operator_class
from dagtest.airflow.patches import Patches
from dagtest.airflow.schedule import Plan
from dagtest.airflow.state import ActiveRun
from dagtest.model.findings import Detail, Location
from dagtest.model.plain import plain_value
from dagtest.model.probes import Evidence, ProbeFault
from dagtest.model.runs import TableSample, TaskResult, Touch
from dagtest.run.instance import Instance
from dagtest.run.replay import Replay
from dagtest.run.tables import WHOLE_ROWS, contents, is_table
from dagtest.services import service_of

Findings = Iterator[ProbeFault | str | None]
"""Faults, reasons for not judging something, and PASSED. A probe that does not apply yields nothing."""
PASSED = None

_GENERATED = " holds generated rows"
_EVIDENCE_ROWS = 5


class Trial:
    def __init__(self, replay: Replay, first: ActiveRun) -> None:
        self.replay, self.first = replay, first
        self.dag, self.plan, self.fakes = first.dag, first.plan, replay.runtime.fakes
        sensors = (task.task_id for task in self.dag.tasks if base_named(task, "BaseSensorOperator"))
        self._after_sensors = {first.shortfalls[task_id].reason for task_id in sensors if task_id in first.shortfalls}
        self.writers = {touch.uri: result for result in first.all_results() for touch in writes(result)}
        """The last task to write each table and object."""
        self.written = self.read(first)
        """What the ordinary run left in those that can be judged."""
        self.tables = [table for table in self.written.values() if is_table(table.uri) and table.rows]
        self.sound_tables = [table for table in self.tables if self.rests_on_no_guess(table.uri)]
        self.primary_keys = {table.uri: self._key(table.uri, "primary_key") for table in self.tables}
        self.partition_keys = {table.uri: self._key(table.uri, "partition_key") for table in self.tables}

    def _key(self, uri: str, kind: str) -> tuple[str, ...]:
        """Not every fake knows of each kind."""
        service = service_of(uri)
        find = service and getattr(self.fakes.get(service.name), kind, None)
        return tuple(find(uri.partition("://")[2])) if find else ()

    def is_sound(self, result: TaskResult) -> bool:
        """Whether it ran to its end on true columns and values. Generated rows and skipped waits do no harm."""
        harmless = {need.reason for need in result.needs if need.reason.endswith(_GENERATED)} | self._after_sensors
        return result.state == "success" and not result.stubbed and harmless.issuperset(result.assumed)

    def rests_on_no_guess(self, uri: str) -> bool:
        return all(map(self.is_sound, writers_of(self.first, uri)))

    def has_finished(self, result: TaskResult) -> bool:
        """Whether it ran to its end, and not only because a branch before it could not choose.

        Its data may be made up. That is the same in every run, so two runs can still be compared.
        """
        earlier = (self.dag.task_dict[task_id] for task_id in self.first.unfinished.get(result.task, ()))
        return result.state == "success" and not result.stubbed and not any(map(is_decision, earlier))

    def read(self, run: ActiveRun) -> dict[str, TableSample]:
        """What is now in the tables and objects that a run wrote, unless an unfinished task wrote to them too."""
        results = list(run.all_results())
        doubtful = {touch.uri for result in results if not self.has_finished(result) for touch in writes(result)}
        uris = (touch.uri for result in results for touch in writes(result) if touch.uri not in doubtful)
        return {table.uri: table for table in contents(self.fakes, uris, WHOLE_ROWS) if _is_legible(table)}

    def lack_of_data(self) -> Findings:
        """Say what the probes that compare data cannot see."""
        if unfinished := [result for result in self.first.all_results() if result.state in ("failed", "not_run")]:
            yield f"{unfinished[0].task} did not run to its end"
        elif guessed := [uri for uri, writer in self.writers.items() if not self.is_sound(writer)]:
            yield f"what is written to {guessed[0]} rests on guessed or empty data"
        elif self.written and not any(table.rows for table in self.written.values()):
            yield f"no rows reach {next(iter(self.written))} in the run of {self.plan.name}"

    @cached_property
    def _sources(self) -> list[str]:
        """The text of the DAG's file and of the repository's modules that are imported."""
        runtime = self.replay.runtime
        files = {getattr(sys.modules[name], "__file__", None) for name in runtime.modules.names()}
        paths = {runtime.code.root / self.first.loaded.path, *map(Path, filter(None, files))}
        return [path.read_text(encoding="utf-8", errors="replace") for path in sorted(paths) if path.is_file()]

    @cached_property
    def text(self) -> str:
        """Its code, its tasks' arguments and their SQL. It spares the runs that could show nothing."""
        given = (text for task in self.dag.tasks for text in arguments_of(task))
        return "\n".join([*self._sources, *given, *(sql for result in self.first.all_results() for sql in result.sql)])

    @cached_property
    def supplied(self) -> list[TableSample]:
        """What the written tables held before the run. To find out undoes the run."""
        return self.restart_with_supplied_rows()

    def restart_with_supplied_rows(self) -> list[TableSample]:
        """Start afresh, with no rows generated for the tables that the run writes, and return those tables."""
        self.replay.restart()
        with Patches() as patches:
            patches.set(self.fakes.stage, "generate_rows", None)
            return contents(self.fakes, (table.uri for table in self.tables), WHOLE_ROWS)

    @cached_property
    def generated(self) -> list[str]:
        """The tables whose rows were made up, unless the run did no more than empty and fill them."""
        results = list(self.first.all_results())
        assumed = {sentence for result in results for sentence in result.assumed}
        touches = [touch for result in results for touch in result.touches]
        # Reversed, so that each keeps its first touch.
        first = {touch.uri: touch for touch in reversed(touches)}
        emptied = {uri for uri, one in first.items() if one.mode == "replace" or (one.mode != "read" and one.rows == 0)}
        return [uri for uri in first if uri not in emptied and uri + _GENERATED in assumed]

    @cached_property
    def following(self) -> Plan | None:
        """The next scheduled run."""
        return next(self.runs_from(self.plan.date + timedelta(seconds=1)), None)

    @property
    def step(self) -> timedelta:
        return (self.following or self.plan).date - self.plan.date

    @cached_property
    def days(self) -> set[date]:
        """Those under which the run may store its data. If its interval has no width, that is often the day before."""
        return {at.date() for at in (self.plan.date, self.plan.run_after, self.plan.run_after - timedelta(days=1))}

    def names_day(self, text: str) -> bool:
        return any(re.search(f"{day:%Y}.{{0,7}}{day:%m}.{{0,5}}{day:%d}", text) for day in self.days)

    def names_date(self, text: str) -> bool:
        """Whether a name or a statement holds one of the run's days, or its month alone."""
        return self.names_day(text) or bool(re.search(rf"{self.plan.date:%Y[-/_]?%m}(?![-/_]?\d\d(?!\d))(?!\d)", text))

    def fed_by(self, task_id: str) -> list[Touch]:
        """The writes that may hold what a task has read: its own, and those of later tasks with no other source."""
        later, fed = self.dag.task_dict[task_id].get_flat_relative_ids(), list[Touch]()
        for result in self.first.all_results():
            known = {touch.uri for touch in (*fed, *writes(result))}
            if result.task == task_id or (result.task in later and known.issuperset(reads(result))):
                fed += writes(result)
        return fed

    def run_failing(self, task_id: str, *, whole: bool) -> ActiveRun:
        """Run afresh, with one task raising an error in place of its work. Unless `whole`, the run ends there."""
        error = RuntimeError("dagtest failed this task, to see what follows")

        def obstacle(original: Callable[..., Any], instance: Instance, raised: BaseException | None) -> Any:
            return None if raised is error else original(instance, raised)

        def pre_execute(original: Callable[..., Any], task: Any, *args: Any, **kwargs: Any) -> Any:
            if (task.dag_id, task.task_id) == (self.dag.dag_id, task_id):
                raise error
            return original(task, *args, **kwargs)

        self.replay.restart()
        with Patches() as patches:
            patches.wrap(operator_class(self.dag.task_dict[task_id]), "pre_execute", pre_execute)
            patches.wrap(Instance, "obstacle", obstacle)
            return self.run_up_to(None if whole else task_id, "failed task")

    def run_up_to(self, task_id: str | None, probe: str) -> ActiveRun:
        """Run one task and those before it, or with None all."""
        with Patches() as patches:
            if task_id and not self.first.absent:
                patches.set(self.replay, "request", replace(self.replay.request, tasks=[task_id], with_upstream=True))
            return self.replay.run(self.plan, probe)

    def runs_from(self, moment: datetime) -> Iterator[Plan]:
        if self.plan.kind == "scheduled":
            yield from self.replay.planner.scheduled_from(self.dag, moment)

    def run_on(self, day: date, probe: str) -> ActiveRun:
        return self.replay.run(self.replay.planner.plan(self.dag, day), probe)


def _is_legible(table: TableSample) -> bool:
    """The bytes of a spreadsheet or an archive differ in ways that say nothing of its data."""
    is_binary = not is_table(table.uri) and any("\0" in str(row[0]) for row in table.rows[:100])
    return table.total <= WHOLE_ROWS and not is_binary


def writes(result: TaskResult) -> list[Touch]:
    return [touch for touch in result.touches if touch.mode != "read"]


def writers_of(run: ActiveRun, uri: str) -> list[TaskResult]:
    return [result for result in run.all_results() if any(touch.uri == uri for touch in writes(result))]


def reads(result: TaskResult) -> list[str]:
    return list(dict.fromkeys(touch.uri for touch in result.touches if touch.mode == "read"))


def fault(
    rule: str,
    run: ActiveRun,
    task: str,
    message: str,
    *evidence: Evidence,
    is_certain: bool = True,
    location: Location | None = None,
    traceback: str = "",
) -> ProbeFault:
    return ProbeFault(
        rule=rule,
        run=run.plan.name,
        task=task,
        location=location or run.loaded.location(run.dag, task),
        message=message,
        evidence=list(evidence),
        details=[Detail("traceback", traceback)] if traceback else [],
        is_certain=is_certain,
    )


def evidence(title: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Evidence:
    return Evidence(title, list(columns), [list(map(plain_value, row)) for row in rows[:_EVIDENCE_ROWS]], len(rows))
