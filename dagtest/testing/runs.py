"""A dry run as a test sees it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from textwrap import indent

from dagtest.cases.diffs import show_rows
from dagtest.cases.results import changed_variables, every_run
from dagtest.model.probes import ProbeFault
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
        self.earlier: list[Run] = [Run(other) for other in outcome.earlier]
        """In a backfill, the runs before this last one, oldest first."""
        self.variables: dict[str, str | None] = changed_variables(outcome)
        """The Variables that it, and the earlier runs of its backfill, set. A deleted one is None."""
        self.notes: list[str] = outcome.notes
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
        """Raise unless every task passed or was skipped, in each run of the backfill and those that they started."""
        if failures := describe_failures(self.outcome) or describe_probe_faults(self.outcome, are_certain=True):
            raise TaskFailed("\n\n".join(failures), self)
        if gaps := describe_gaps(self.outcome):
            raise TaskNotRun("\n".join(gaps), self)


def describe_failures(outcome: DagRun, expected: Sequence[TaskResult] = ()) -> list[str]:
    """Tell of each callback that failed, and each task that was not expected to."""
    failures = [
        f"{task_name(result)} failed in {_name(run, outcome)}{_at(result)}: {result.reason}"
        + "".join(f"\n{detail.title}:\n{indent(detail.text, '    ')}" for detail in failure_details(result))
        for run, result in _surprises(outcome, "failed", expected)
    ]
    failures += [
        f"a callback failed in {_name(run, outcome)}: {failure.summary}\n{indent(failure.traceback, '    ')}"
        for run in every_run(outcome)
        for failure in run.callback_failures
    ]
    return list(map(printable, failures))


def describe_gaps(outcome: DagRun, expected: Sequence[TaskResult] = ()) -> list[str]:
    """Tell of each task that was not run, unless that was expected."""
    unrun = list(_surprises(outcome, "not_run", expected))
    gaps = [printable(_not_run(result, f" on {run.name}" if outcome.earlier else "")) for run, result in unrun]
    if any("--" in (result.remedy or "") for _, result in unrun):
        gaps.append("A test gives --stub and --conf as `stubs` and `conf`.")
    return gaps


def describe_probe_faults(outcome: DagRun, are_certain: bool) -> list[str]:
    """Tell of the faults that the probes are sure of, or of those that a DAG may have on purpose."""
    faults = (fault for run in every_run(outcome) for probe in run.probes for fault in probe.faults)
    return [printable(_probe_fault(fault)) for fault in faults if fault.is_certain == are_certain]


def describe_doubts(outcome: DagRun) -> list[str]:
    """What a test should hear of, though it is no failure."""
    probes = (probe for run in every_run(outcome) for probe in run.probes)
    unjudged = [f"the {probe.probe} probe did not judge: {reason}" for probe in probes for reason in probe.not_judged]
    return [*describe_probe_faults(outcome, are_certain=False), *map(printable, unjudged)]


def _not_run(result: TaskResult, when: str) -> str:
    lines = [f"{task_name(result)} was not run{when}: {result.reason}"]
    if error := result.error:
        lines.append(f"  error: {error.type}: {error.message} (at {place(error.path, error.line)})")
    if result.remedy:
        lines.append(f"  help: {result.remedy}")
    return "\n".join(lines)


def _probe_fault(fault: ProbeFault) -> str:
    lines = [f"{fault.task} at {place(fault.location.path, fault.location.line)}: {fault.message} [{fault.rule}]"]
    for table in fault.evidence:
        rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
        lines += [f"{table.title}:", show_rows(table.columns, rows)]
    return "\n".join(lines + [f"{detail.title}:\n{indent(detail.text, '    ')}" for detail in fault.details])


def _name(run: DagRun, outcome: DagRun) -> str:
    return f"{run.dag} on {run.name}" if outcome.earlier else run.dag


def _surprises(outcome: DagRun, state: State, expected: Sequence[TaskResult]) -> Iterator[tuple[DagRun, TaskResult]]:
    known = set(map(id, expected))
    for run in every_run(outcome):
        yield from ((run, result) for result in run.tasks if result.state == state and id(result) not in known)


def _at(result: TaskResult) -> str:
    location = result.failure.location if result.failure else result.location
    return f" at {place(location.path, location.line)}" if location else ""
