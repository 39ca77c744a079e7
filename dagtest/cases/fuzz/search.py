"""The search for an input that breaks a DAG."""

from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from dagtest.cases.fuzz.inputs import Inputs, Tables, allowed_rows, find_inputs, load_tables
from dagtest.cases.fuzz.saving import case_text
from dagtest.cases.fuzz.shrinking import shrink
from dagtest.cases.subject import Subject, failures
from dagtest.datagen.calendar import awkward_dates, plain_day, run_days
from dagtest.model.findings import Location
from dagtest.model.runs import DagRun, RunRequest

_EMPTY_EXAMPLE = 2


def fuzz(subject: Subject, request: RunRequest, examples: int, seed: int) -> DagRun:
    """Return the run of the smallest failing input, with its case; else an ordinary run that tells what was tried."""
    first, last = run_days(subject.dag)
    usual = request.date or plain_day(first, last).isoformat()
    awkward = [] if request.date else [day.isoformat() for day in awkward_dates(first, last, subject.dag.timezone)]
    # A debugger would stop at every try.
    quiet = replace(request, date=usual, twice=False, pdb=False, show=[])
    surveys = [subject.run_on_ordinary_rows(quiet)]
    if failures(surveys[0]):
        # The tasks after the failure read tables too.
        subject.reset()
        surveys.append(subject.execute(quiet))
    subject.reset()
    search = _Search(subject, quiet, find_inputs(surveys, subject.generated, subject.fakes))

    dates = [*awkward, usual]
    total = examples if search.inputs.schemas else min(examples, len(dates))
    partial = 0
    for number in range(total):
        example = search.example(f"{seed} {number}", dates[number] if number < len(dates) else usual)
        if number == _EMPTY_EXAMPLE:
            example.tables = {uri: [] for uri in example.tables}
        run = search.run(example, quiet)
        if run and (faults := search.faults(run)):
            return _failing_run(search, request, search.smallest(example, faults[0], usual), faults[0], number + 1)
        if not (run and _ran_whole(run)):
            partial += 1

    run = subject.run_with_generated_rows(replace(request, date=usual))
    partly = f" ({partial} of them ran only in part)" if partial else ""
    run.notes += [f"fuzzing found no failure in {total} examples{partly}", *_limits(search.inputs)]
    return run


class _Example(Struct):
    seed: str
    date: str
    tables: Tables


class _Fault(Struct, frozen=True):
    """What must stay the same while an input shrinks."""

    task: str
    error: str
    location: Location


@dataclass
class _Search:
    subject: Subject
    request: RunRequest
    inputs: Inputs

    def example(self, seed: str, date: str) -> _Example:
        self.subject.reset()
        tables = self.inputs.generate(seed, self.subject.interval(date)[0])
        return _Example(seed, date, allowed_rows(self.subject.fakes, tables))

    def run(self, example: _Example, request: RunRequest) -> DagRun | None:
        """None if the tables' constraints refuse the rows."""
        self.subject.reset()
        if not load_tables(self.subject.fakes, example.tables):
            return None
        return self.subject.execute(replace(request, date=example.date))

    def faults(self, run: DagRun) -> list[_Fault]:
        """A task that stops on bad data on purpose has done its job."""
        return [
            _Fault(name, failure.type, failure.location)
            for name, failure in failures(run).items()
            if not self.subject.is_deliberate(name, failure)
        ]

    def shows(self, fault: _Fault, example: _Example) -> bool:
        run = self.run(example, self.request)
        return run is not None and fault in self.faults(run)

    def smallest(self, example: _Example, fault: _Fault, usual_date: str) -> _Example:
        if example.date != usual_date and self.shows(fault, on_usual_date := self.example(example.seed, usual_date)):
            example = on_usual_date

        def fails(tables: Tables) -> bool:
            return self.shows(fault, replace(example, tables=tables))

        moment = self.subject.interval(example.date)[0]
        return replace(example, tables=shrink(example.tables, self.inputs.schemas, moment, fails))


def _failing_run(search: _Search, request: RunRequest, example: _Example, fault: _Fault, number: int) -> DagRun:
    run = search.run(example, replace(request, twice=False))
    assert run is not None
    if fault not in search.faults(run):
        run.notes.append(f"{fault.task} failed with {fault.error} on example {number}, but not when that was run again")
        return run
    run.notes.append(f"fuzzing found a failure in example {number}")
    failed = next(task for name, task in run.named_tasks() if name == fault.task and task.failure)
    failed.case = case_text(run, replace(request, date=example.date), example.tables, fault.task, fault.error)
    return run


def _ran_whole(run: DagRun) -> bool:
    return all(task.state in ("success", "skipped") for _, task in run.named_tasks())


def _limits(inputs: Inputs) -> list[str]:
    notes = [f"{uri} kept its rows, as no schema says what it may hold" for uri in inputs.undeclared]
    return notes if inputs.schemas else [*notes, "only the date was varied: no table that it reads has a schema"]
