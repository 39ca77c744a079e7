"""Runs the same date again, as a retry does. No task may fail, and no rows multiply or keep changing."""

import re
from collections.abc import Iterator
from decimal import Decimal
from math import isclose

from dagtest.airflow.mapping import arguments_of
from dagtest.airflow.state import ActiveRun
from dagtest.datagen.ordinary import is_key
from dagtest.model.runs import TableSample, TaskResult
from dagtest.model.tables import Column
from dagtest.run.probes.compare import only_in, steady
from dagtest.run.probes.statements import mentions, short_name
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, reads, writes
from dagtest.run.tables import is_table

_RULE = "not-idempotent"
# A repetition starts this much later, so that a timestamp used as a key differs as it really would.
_DELAY_SECONDS = 60
_LOG_OF_RUNS = re.compile(r"(^|_)(audit|(etl|load|run|job|task|dag|sync|import|pipeline)_?(logs?|runs|history))($|_)")
_COUNTS_RUNS = re.compile(
    r"version|revision|attempt|(?<![a-z])((re)?tries|(run|load|update|sync)s?_?count)|^runs$", re.IGNORECASE
)


def probe(trial: Trial) -> Findings:
    yield from trial.lack_of_data()
    if not any(result.tries and trial.is_sound(result) for result in trial.first.all_results()):
        return
    second = trial.replay.run(trial.plan, "rerun", _DELAY_SECONDS)
    yield PASSED
    yield from _failures(trial, second)
    before = trial.written
    after = {uri: table for uri, table in trial.read(second).items() if uri in before and is_table(uri)}
    after = {uri: table for uri, table in after.items() if table.columns == before[uri].columns}
    grown = {uri for uri, table in after.items() if table.total > before[uri].total}
    for result, uri in _causes(second, {uri for uri in grown if not _LOG_OF_RUNS.search(short_name(uri).lower())}):
        sizes = f"{before[uri].total} to {after[uri].total} rows"
        added = evidence("added by the second run", after[uri].columns, only_in(after[uri].rows, before[uri].rows))
        yield fault(
            _RULE, second, result.task, f"it is not idempotent: running it again takes {uri} from {sizes}", added
        )
    changed = [table for uri, table in after.items() if uri not in grown and only_in(table.rows, before[uri].rows)]
    if changed:
        yield from _drifts(trial, changed)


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
    drifting = {uri: names for uri, tables in history.items() if (names := list(_drifting_columns(*tables)))}
    for result, uri in _causes(third, set(drifting)):
        once, twice, _ = history[uri]
        yield fault(
            _RULE,
            third,
            result.task,
            f"it is not idempotent: each time that it runs again, it changes {', '.join(drifting[uri])} in {uri}",
            evidence("after one run", once.columns, only_in(once.rows, twice.rows)),
            evidence("after two runs", once.columns, only_in(twice.rows, once.rows)),
        )


def _drifting_columns(*tables: TableSample) -> Iterator[str]:
    """Those whose total grows by the same step or factor each time, or whose text or array does."""
    if any((table.columns, table.total) != (tables[0].columns, tables[0].total) for table in tables):
        return
    changed = only_in(tables[0].rows, tables[1].rows)
    for index, name in enumerate(tables[0].columns):
        if is_key(Column(name, "INTEGER")) or _COUNTS_RUNS.search(name):
            continue
        one, two, three = (sum(_size(row[index]) for row in table.rows) for table in tables)
        # Only the rows that changed show a factor.
        same = one - sum(_size(row[index]) for row in changed)
        by_factor = one != same and isclose((two - same) ** 2, (one - same) * (three - same), rel_tol=1e-3)
        if not isclose(one, two) and (isclose(two - one, three - two) or by_factor):
            yield name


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
