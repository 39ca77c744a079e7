"""A dry run as a test sees it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from textwrap import indent

from dagtest.model.runs import DagRun, State, TaskResult
from dagtest.model.suggest import with_suggestion
from dagtest.report.results import failure_details, task_name
from dagtest.report.words import place, printable
from dagtest.testing.errors import TaskFailed, TaskNotRun, UnknownName


class Run(Mapping[str, TaskResult]):
    """Each task's result by its id. An instance of a mapped task is `run["task[0]"]`."""

    def __init__(self, outcome: DagRun) -> None:
        self.outcome = outcome
        self.dag_id: str = outcome.dag
        self.date: datetime | None = outcome.date
        self.triggered: list[Run] = [Run(other) for other in outcome.triggered]
        self._results = {task_name(result): result for result in outcome.tasks}

    def __getitem__(self, task_id: str) -> TaskResult:
        if task_id in self._results:
            return self._results[task_id]
        if instances := self.instances(task_id):
            raise UnknownName(f"{task_id} is mapped; ask for {task_name(instances[0])!r}, or use run.instances()")
        raise UnknownName(with_suggestion(f"this run of {self.dag_id} has no task {task_id!r}", task_id, self))

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"<Run of {self.dag_id}: {self.states}>"

    def instances(self, task_id: str) -> list[TaskResult]:
        """The results of a mapped task, in order."""
        return [result for result in self.outcome.tasks if result.task == task_id]

    @property
    def states(self) -> dict[str, State]:
        return {name: result.state for name, result in self.items()}

    @property
    def reads(self) -> set[str]:
        """The tables and objects that its tasks read, as `bigquery://p.d.t`, `s3://b/k` and so on."""
        return {touch.uri for result in self.values() for touch in result.touches if touch.mode == "read"}

    @property
    def writes(self) -> set[str]:
        """The tables and objects that its tasks created, changed or removed."""
        return {touch.uri for result in self.values() for touch in result.touches if touch.mode != "read"}

    def check(self) -> None:
        """Raise unless every task passed or was skipped, here and in the runs that this one triggered."""
        if failures := describe_failures(self.outcome):
            raise TaskFailed("\n\n".join(failures), self)
        if gaps := describe_gaps(self.outcome):
            raise TaskNotRun("\n".join(gaps), self)


def describe_failures(outcome: DagRun, expected: Sequence[TaskResult] = ()) -> list[str]:
    """Tell of each callback that failed, and each task that was not expected to."""
    failures = [
        f"{task_name(result)} failed in {run.dag}{_at(result)}: {result.reason}"
        + "".join(f"\n{detail.title}:\n{indent(detail.text, '    ')}" for detail in failure_details(result))
        for run, result in _surprises(outcome, "failed", expected)
    ]
    failures += [
        f"a callback failed in {run.dag}: {failure.summary}\n{indent(failure.traceback, '    ')}"
        for run in outcome.with_triggered()
        for failure in run.callback_failures
    ]
    return list(map(printable, failures))


def describe_gaps(outcome: DagRun, expected: Sequence[TaskResult] = ()) -> list[str]:
    """Tell of each task that was not run, unless that was expected."""
    unrun = _surprises(outcome, "not_run", expected)
    gaps = [printable(f"{task_name(result)} was not run: {result.reason}") for _, result in unrun]
    if any(" --" in gap for gap in gaps):
        gaps.append("A test gives --stub and --conf as `stubs` and `conf`.")
    return gaps


def _surprises(outcome: DagRun, state: State, expected: Sequence[TaskResult]) -> Iterator[tuple[DagRun, TaskResult]]:
    known = set(map(id, expected))
    for run in outcome.with_triggered():
        yield from ((run, result) for result in run.tasks if result.state == state and id(result) not in known)


def _at(result: TaskResult) -> str:
    location = result.failure.location if result.failure else result.location
    return f" at {place(location.path, location.line)}" if location else ""
