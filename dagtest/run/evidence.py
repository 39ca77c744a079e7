"""Gathers all that bears on one task's verdict, and writes that verdict into its result."""

import inspect
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dagtest.airflow.conf import watch_params
from dagtest.airflow.mapping import python_callable
from dagtest.airflow.patches import Patches
from dagtest.airflow.state import ActiveRun
from dagtest.load.recording import Recording
from dagtest.load.runtime import Runtime
from dagtest.load.tracing import ProgramCrash
from dagtest.model.findings import Location
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Failure, TaskResult
from dagtest.run.inputs import TaskInputs
from dagtest.run.limits import TimeLimitExceeded
from dagtest.run.lineage import Lineage
from dagtest.verdict.events import Event, NotRun
from dagtest.verdict.frames import bash_result
from dagtest.verdict.influence import Flow

_ASSUMED = ("made up", "rows")
_MAX_QUOTED = 200
_MAX_HANDED_ON = 20


class TaskEvidence:
    """Lasts as long as its patches do."""

    def __init__(
        self, runtime: Runtime, run: ActiveRun, task: Any, inputs: TaskInputs, lineage: Lineage, patches: Patches
    ) -> None:
        self._runtime, self._run, self._task, self._inputs, self._lineage = runtime, run, task, inputs, lineage
        self.recording = Recording(runtime, patches)
        self._unfinished = next((run.shortfalls[each] for each in run.unfinished.get(task.task_id, ())), None)
        self._packages: list[Event] = []
        self._rests_on: list[Event] = []
        self._blanks: list[Event] = []
        patches.callback(lineage.resume, lineage.follow(self.recording, self._unfinished, self._why_empty))
        self.recording.files.left_unwritten = self._unfinished or self._left_out()
        watch_params(run.conf, patches)
        patches.set(run.conf, "listener", self.recording.note)
        patches.set(run.conf, "may_be_fuller", run.awaits_conf or self._unfinished is not None)

    def assume_packages(self, sentence: str, *, may_differ: bool) -> None:
        """Note that a function runs with other packages than it asks for."""
        if may_differ:
            self._packages.append(Event(Obstacle("unconfirmed", sentence, "install them beside Airflow"), "made up"))
        else:
            self.recording.activity.notes.append(sentence)

    def obstacle(self, error: BaseException | None) -> Obstacle | None:
        if error is None:
            return self.recording.obstacle(None)
        return self.recording.obstacle(error, [*self._inputs.events(error), *self._packages], self._inputs.text)

    def conclude(self, result: TaskResult, error: BaseException | None, obstacle: Obstacle | None) -> None:
        """The result holds the state that Airflow gave."""
        events = [*self._inputs.assumptions(), *self._packages, *self.recording.events()]
        self._rests_on = [event for event in events if event.effect in _ASSUMED]
        self._blanks = [] if obstacle else list(self._handed_on(events))
        result.needs = list(dict.fromkeys(event.obstacle for event in events if event.effect in _ASSUMED))
        result.assumed = list(dict.fromkeys([*(each.reason for each in result.needs), *result.assumed]))
        failure = self._describe(error) if error and not isinstance(error, NotRun) else None
        result.error = failure.info if failure else None
        result.missing = self.recording.activity.missing
        if obstacle:
            result.stop(obstacle)
            if result.missing and self._left_out():
                result.remedy = f"{result.remedy}, or use --with-upstream"
        elif failure:
            result.failure, result.reason = failure, failure.summary
            result.notes += [str(left_out) for left_out in [self._left_out()] if left_out]
        else:
            result.notes += map(str, self.recording.activity.gaps[:1])

    def add_activity(self, result: TaskResult) -> None:
        """A real server tells what was read and written only when the task has ended."""
        activity = self.recording.activity
        result.touches, result.sql = [*activity.touches, *result.touches], list(activity.sql)
        result.dated_sql = list(filter(None, activity.dated_sql.values()))
        committed = {one.uri for one in activity.touches if one.added or one.changed or one.removed}
        result.uncommitted = sorted(activity.changed - committed)
        result.notes += activity.notes
        self._lineage.pass_on(self._task.dag_id, self._task.task_id, activity.touches, self._rests_on, self._blanks)
        if (doubts := [*self._rests_on, *self._blanks]) and result.state != "not_run":
            self._run.doubts[self._task.task_id] = doubts[0].obstacle

    def _handed_on(self, events: list[Event]) -> Iterator[Event]:
        """What the task did without, where that may leave its result emptier than production's."""
        lacks = {(event.stack, event.obstacle): event for event in events if event.effect in ("blank", "refused")}
        for event in islice(lacks.values(), _MAX_HANDED_ON):
            if not event.stack or Flow(self._runtime.code.root, event.stack).leaves_function():
                yield Event(event.obstacle, "blank")

    def _why_empty(self, uri: str) -> Obstacle | None:
        """A DAG that creates its input tables if they are absent relies on another to fill them."""
        earlier = (touch for result in self._run.all_results() for touch in result.touches)
        touches = [*earlier, *self.recording.activity.touches]
        is_created = any(touch.uri == uri and touch.mode == "create" for touch in touches)
        if is_created and not any(touch.rows for touch in touches):
            reason = f"{uri} is empty, as the run creates it and nothing fills it"
            return Obstacle("unconfirmed", reason, "add a fixture for that table", f"rows for {uri}")
        return None

    def _left_out(self) -> Obstacle | None:
        for task_id in sorted(self._run.absent & self._task.upstream_task_ids):
            return Obstacle("upstream", f"{task_id} was left out", "if it is needed, use --with-upstream", task_id)
        return None

    def _describe(self, error: BaseException) -> Failure:
        code, programs = self._runtime.code, self.recording.programs
        cause = programs.cause_of(error)
        failure = code.failure(cause, self._run.loaded.location(self._run.dag, self._task.task_id))
        if isinstance(error, TimeLimitExceeded):
            seconds = self._runtime.settings.limits.task_seconds
            failure.message = f"it was still running after {seconds:g} s, the limit in limits.task-seconds"
        elif cause is not error and (crash := programs.crash()):
            failure.location = next(self._places(crash), failure.location)
        elif ended := bash_result(error):
            last_line = code.portable(ended.output.strip())[:_MAX_QUOTED]
            printed = f", after printing: {last_line}" if last_line else ""
            failure.message = f"the command exited with code {ended.exit_code}{printed}"
        return failure

    def _places(self, crash: ProgramCrash) -> Iterator[Location]:
        """The other process runs a script of the repository, or a copy of the task's function."""
        code, function = self._runtime.code, python_callable(self._task)
        view = f"{self._runtime.sandbox.workdir}/"
        for file, line, name, source in reversed(crash.frames):
            script = code.root / file.removeprefix(view)
            if script.is_file() and (path := code.relative(str(script))):
                yield Location(path, line)
            if name == getattr(function, "__name__", None):
                lines, first = inspect.getsourcelines(function)
                numbers = {text.partition(" #")[0].strip(): number for number, text in enumerate(lines, start=first)}
                if path := code.relative(inspect.getsourcefile(inspect.unwrap(function)) or ""):
                    yield Location(path, numbers.get(source.partition(" #")[0].strip(), first))
