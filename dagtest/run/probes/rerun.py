"""Runs the same date again, as a retry does. No task may fail, and no rows multiply or keep changing."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import isclose

from dagtest.airflow.mapping import arguments_of
from dagtest.airflow.state import ActiveRun
from dagtest.datagen.ordinary import is_key
from dagtest.model.probes import Evidence
from dagtest.model.runs import TableSample, TaskResult
from dagtest.model.tables import Column
from dagtest.run.probes.compare import UUID, as_moment, only_in, partition_of, steady
from dagtest.run.probes.guards import may_escape_guard
from dagtest.run.probes.statements import dated_statements, mentions, short_name
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, reads, writers_of, writes
from dagtest.run.tables import WHOLE_ROWS, contents, is_table

_RULE = "not-idempotent"
# A repetition starts this much later, so that a timestamp used as a key differs as it really would.
_DELAY_SECONDS = 60
_LOG_OF_RUNS = re.compile(r"(^|_)(audit|(etl|load|run|job|task|dag|sync|import|pipeline)_?(logs?|runs|history))($|_)")
_TOTALS = re.compile(r"(?is)\bINSERT\b.*\b(COUNT|SUM|AVG)\s*\(")
_COUNTS_RUNS = re.compile(
    r"version|revision|attempt|(?<![a-z])((re)?tries|(run|load|update|sync)s?_?count)|^runs$", re.IGNORECASE
)


def probe(trial: Trial) -> Findings:
    yield from trial.lack_of_data()
    if not any(result.tries and trial.is_sound(result) for result in trial.first.all_results()) and not trial.written:
        return
    second = trial.replay.run(trial.plan, "rerun", _DELAY_SECONDS)
    yield PASSED
    yield from _failures(trial, second)
    before, written = trial.written, trial.read(second)
    yield from _copies(trial, second, [table for uri, table in written.items() if uri not in before])
    after = {uri: table for uri, table in written.items() if uri in before and table.columns == before[uri].columns}
    # A file that gains a new time or id with each run is a record of runs. One that only repeats itself is not.
    after = {uri: table for uri, table in after.items() if is_table(uri) or _words(table) <= _words(before[uri])}
    grown = {uri for uri, table in after.items() if table.total > before[uri].total}
    for result, uri in _causes(second, {uri for uri in grown if not _is_log(uri)}):
        if is_table(uri) and may_escape_guard(trial, uri):
            yield f"made-up rows need not be the ones that {result.task} replaces in {uri}"
            continue
        if _is_sample(trial, result, before[uri], after[uri]):
            continue
        sizes = f"{before[uri].total} to {after[uri].total} {'rows' if is_table(uri) else 'lines'}"
        message = f"it is not idempotent: running it again takes {uri} from {sizes}"
        added = evidence("added by the second run", after[uri].columns, only_in(after[uri].rows, before[uri].rows))
        yield fault(_RULE, second, result.task, message, added, *_basis(trial, uri), is_certain=_is_certain(trial, uri))
    changed = [table for uri, table in after.items() if uri not in grown and only_in(table.rows, before[uri].rows)]
    if changed:
        yield from _drifts(trial, changed)


def _is_log(uri: str) -> bool:
    name = short_name(uri) if is_table(uri) else re.sub(r"\W", "_", uri.split("/", 3)[-1])
    return bool(_LOG_OF_RUNS.search(name.lower()))


def _is_sample(trial: Trial, writer: TaskResult, before: TableSample, after: TableSample) -> bool:
    """Totals of the present, with no time but that at which they were taken. Each run is meant to add more of them."""
    used = (text for one in trial.first.all_results() for text in (*dated_statements(one), *reads(one)))
    old, new = ({moment for row in table.rows for moment in map(as_moment, row) if moment} for table in (before, after))
    is_stamped = bool(new - old) and all(sum(map(bool, map(as_moment, row))) == 1 for row in after.rows)
    return is_stamped and any(map(_TOTALS.search, writer.sql)) and not any(map(trial.names_date, used))


def _words(table: TableSample) -> set[str]:
    return {word for row in table.rows for word in re.findall(r"[\w:.-]+", str(row))}


def _is_certain(trial: Trial, uri: str) -> bool:
    """A task that did not run may clear the table out of sight, and a file may be meant to grow."""
    return is_table(uri) and trial.rests_on_no_guess(uri)


def _basis(trial: Trial, uri: str) -> list[Evidence]:
    assumed = dict.fromkeys(sentence for writer in writers_of(trial.first, uri) for sentence in writer.assumed)
    return [evidence("this assumes that", ["line"], [[sentence] for sentence in assumed])] if assumed else []


def _copies(trial: Trial, second: ActiveRun, new: list[TableSample]) -> Findings:
    """An object under a fresh name, beside the first run's in the folder of one date. Readers of that take both."""
    for one in new:
        folder, _, name = one.uri.rpartition("/")
        if not (one.rows and trial.names_date(partition_of(one.uri) or (folder if UUID.search(name) else ""))):
            continue
        beside = [uri for uri in trial.written if uri.rpartition("/")[0] == folder and not _is_log(uri)]
        for old in contents(trial.fakes, beside, WHOLE_ROWS):
            if old.total == one.total and not only_in(one.rows, old.rows):
                message = f"it is not idempotent: running it again leaves a second copy of its data in {folder}/"
                shown = evidence("objects with the same data", ["object"], [[old.uri], [one.uri]])
                if not _may_be_cleared_elsewhere(second, folder):
                    yield fault(_RULE, second, writers_of(second, one.uri)[-1].task, message, shown, is_certain=False)
                return


def _failures(trial: Trial, second: ActiveRun) -> Findings:
    for task, results in second.results.items():
        earlier = trial.first.results.get(task, {})
        for index, result in results.items():
            if result.failure and index in earlier and trial.is_sound(earlier[index]):
                message = f"it fails when run again for the same date: {result.reason}"
                failure = result.failure
                yield fault(_RULE, second, task, message, location=failure.location, traceback=failure.traceback)
                break


def _drifts(trial: Trial, changed: list[TableSample]) -> Findings:
    """A third run tells a value that builds on itself from one that is random, or that settles."""
    third = trial.replay.run(trial.plan, "second rerun", 2 * _DELAY_SECONDS)
    last = trial.read(third)
    history = {table.uri: (trial.written[table.uri], table, last[table.uri]) for table in changed if table.uri in last}
    updated = {touch.uri for result in third.all_results() for touch in result.touches if touch.changed}
    drifting = {uri: list(_drifting_columns(tables, is_updated=uri in updated)) for uri, tables in history.items()}
    for result, uri in _causes(third, {uri for uri, names in drifting.items() if names}):
        once, twice, _ = history[uri]
        change = f"changes {', '.join(drifting[uri])} in" if is_table(uri) else "adds the same data to"
        yield fault(
            _RULE,
            third,
            result.task,
            f"it is not idempotent: each time that it runs again, it {change} {uri}",
            evidence("after one run", once.columns, only_in(once.rows, twice.rows)),
            evidence("after two runs", once.columns, only_in(twice.rows, once.rows)),
            *_basis(trial, uri),
            is_certain=_is_certain(trial, uri),
        )


def _drifting_columns(tables: Sequence[TableSample], *, is_updated: bool) -> Iterator[str]:
    """Those whose total grows by the same step or factor each time, or whose text or array does."""
    if any((table.columns, table.total) != (tables[0].columns, tables[0].total) for table in tables):
        return
    changed = only_in(tables[0].rows, tables[1].rows)
    for index, name in enumerate(tables[0].columns):
        if is_key(Column(name, "INTEGER")) or _COUNTS_RUNS.search(name):
            continue
        if not is_updated and _is_numbering(*({str(row[index]) for row in table.rows} for table in tables[:2])):
            continue
        one, two, three = (sum(_size(row[index]) for row in table.rows) for table in tables)
        # Only the rows that changed show a factor.
        same = one - sum(_size(row[index]) for row in changed)
        by_factor = one != same and isclose((two - same) ** 2, (one - same) * (three - same), rel_tol=1e-3)
        if not isclose(one, two) and (isclose(two - one, three - two) or by_factor):
            yield name


def _is_numbering(before: set[str], after: set[str]) -> bool:
    """Whether rows that were written anew got the next numbers of a sequence."""
    if not all(value.isdecimal() for value in before | after):
        return False
    last, new = max(map(int, before)), sorted(map(int, after - before))
    # MySQL sets aside more numbers than it uses.
    return bool(new) and last < new[0] <= last + len(new) and new[-1] - new[0] == len(new) - 1


def _size(value: object) -> float:
    if isinstance(value, int | float | Decimal) and steady(value) != "*":
        return float(value)
    return len(steady(value)) if isinstance(value, str | list) else 0


def _causes(run: ActiveRun, uris: set[str]) -> Iterator[tuple[TaskResult, str]]:
    """The task behind each of these tables, unless it only copies another of them."""
    blamed: set[str] = set()
    for result in run.all_results():
        inherited = not blamed.isdisjoint(reads(result))
        own = [touch for touch in writes(result) if touch.uri in uris - blamed]
        filled = (touch for touch in own if touch.added or touch.changed or touch.mode in ("append", "replace"))
        cleared = {touch.uri for touch in own if touch.removed or touch.changed or touch.mode in ("replace", "drop")}
        for uri in dict.fromkeys(touch.uri for touch in filled):
            blamed.add(uri)
            if not (inherited and uri in cleared) and not _may_be_cleared_elsewhere(run, uri):
                yield result, uri


def _may_be_cleared_elsewhere(run: ActiveRun, uri: str) -> bool:
    """If a task that was not executed names the table, it might be the one that empties it."""
    unfinished = {result.task for result in run.all_results() if result.state not in ("success", "skipped")}
    tasks = map(run.dag.task_dict.get, run.absent | unfinished | run.stubs.keys())
    return any(mentions(text, short_name(uri)) for task in tasks for text in arguments_of(task))
