"""Runs the same date two days late, as a backfill does. What is stored under that date must be the same."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from dagtest.airflow.state import ActiveRun
from dagtest.model.probes import ProbeFault
from dagtest.model.runs import TableSample, TaskResult
from dagtest.run.probes.compare import HOLDS_NO_HISTORY, Row, as_moment, only_in
from dagtest.run.probes.statements import SQL_CLOCK, conditions, dated_statements, mentions, short_name, statements
from dagtest.run.probes.time_windows import Place, TimeWindow, time_windows
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, writers_of
from dagtest.run.tables import WHOLE_ROWS, contents, is_table

_RULE = "late-run-differs"
_PYTHON_CLOCK = re.compile(
    r"\b(now|utcnow|today|yesterday|days_ago|time\.time|localtime|gmtime|strftime)\s*\(|\$\(date"
)
_CHANCE = re.compile(r"\b(rand(om)?\s*[(.]|(table)?sample\b|shuffle\b)", re.IGNORECASE)


class _Attempt(NamedTuple):
    run: ActiveRun
    written: dict[str, TableSample]
    windows: dict[Place, TimeWindow]


def probe(trial: Trial) -> Findings:
    shows_clock = bool(_PYTHON_CLOCK.search(trial.text) or SQL_CLOCK.search(trial.text))
    # A view or a routine may read the clock too.
    may_use_clock = shows_clock or any(result.sql for result in trial.first.all_results())
    if trial.plan.kind != "scheduled" or not (trial.writers and may_use_clock):
        return
    yield from trial.lack_of_data()
    if not trial.written:
        return
    # A monthly DAG that works out its month from the clock is right until the next one starts.
    delay = max(timedelta(days=2), trial.step + timedelta(days=1))
    late = _afresh(trial, "late run", delay, parse_again=shows_clock)
    on_time = _afresh(trial, "run on time", timedelta()) if shows_clock else _Attempt(trial.first, trial.written, {})
    yield PASSED
    found = [*_other_data(trial, on_time, late, delay), *_other_names(trial, on_time, late)]
    found += _other_windows(trial, on_time, late)
    blamed: set[str] = set()
    for item in found:
        if isinstance(item, str):
            yield item
        # What is downstream of the first wrong task is wrong for the same reason.
        elif blamed.isdisjoint({item.task, *trial.dag.task_dict[item.task].get_flat_relative_ids(upstream=True)}):
            blamed.add(item.task)
            yield item


def _afresh(trial: Trial, name: str, delay: timedelta, parse_again: bool = True) -> _Attempt:
    trial.replay.restart()
    run = trial.replay.run(trial.plan, name, delay.total_seconds(), parse_again)
    return _Attempt(run, trial.read(run), time_windows(trial, run) if parse_again else {})


def _other_data(trial: Trial, on_time: _Attempt, late: _Attempt, delay: timedelta) -> Iterator[ProbeFault | str]:
    suspects = [uri for uri, one in on_time.written.items() if uri in late.written and _differ(one, late.written[uri])]
    filed = {uri: writer for uri in suspects if (writer := _filed_by(trial, late.run, uri))}
    if not filed:
        return
    again = _afresh(trial, "run on time", timedelta(seconds=60)).written
    trial.replay.restart()
    before = {table.uri: table.rows for table in contents(trial.fakes, filter(is_table, filed), WHOLE_ROWS)}
    by_clock = _selects_by_clock(on_time.run, late.run)
    for uri, writer in filed.items():
        one, other = on_time.written[uri], late.written[uri]
        if uri not in again or _differ(one, again[uri]) or (_CHANCE.search(trial.text) and not by_clock):
            yield f"what is written to {uri} may differ between two runs on time"
            continue
        lost, gained = (
            _of_this_run(trial, only_in(rows, others), before.get(uri, []))
            for rows, others in ((one.rows, other.rows), (other.rows, one.rows))
        )
        # A query that runs up to the present rightly takes in later days too, under their own dates.
        if lost or (gained and (not is_table(uri) or any(_is_dated(trial, row) for row in gained))):
            yield fault(
                _RULE,
                late.run,
                writer.task,
                f"it goes by the clock and not by the run's date: run late, it writes other data to {uri}",
                evidence(f"only when the run of {trial.plan.name} is on time", one.columns, lost),
                evidence(f"only when it is {delay.days} days late", other.columns, gained),
                is_certain=len(lost) != len(gained) or by_clock,
            )


def _other_names(trial: Trial, on_time: _Attempt, late: _Attempt) -> Iterator[ProbeFault]:
    """The data of the run's date is filed under the day on which the task happens to run."""
    filters = (text for result in late.run.all_results() for text in _filters(result))
    # If it is also filed under the run's date, the other is a copy that says when it was sent.
    if not any(map(trial.names_date, filters)) or any(map(trial.names_date, late.written)):
        return
    moved = {re.sub(r"\d+", "0", uri): one for uri, one in late.written.items() if uri not in on_time.written}
    for uri, one in on_time.written.items():
        other = moved.get(re.sub(r"\d+", "0", uri))
        if other and one.rows and not _differ(one, other) and trial.names_date(uri):
            # A name with the time of day is meant to say when the file was made.
            if uri in _afresh(trial, "run on time", timedelta(seconds=61)).written:
                message = f"it names its output by the clock: run late, the data of {uri} goes to {other.uri}"
                yield fault(_RULE, late.run, writers_of(late.run, other.uri)[-1].task, message, is_certain=False)
            return


def _other_windows(trial: Trial, on_time: _Attempt, late: _Attempt) -> Iterator[ProbeFault]:
    """Each run adds one interval to a history, and a late one takes another interval than its own."""
    for place, window in on_time.windows.items():
        (task, _, column), other = place, late.windows.get(place)
        if not (other and window.spans(trial.step) and other.start - window.start > trial.step / 2):
            continue
        # What lies ahead, such as what expires today, is a snapshot of the present.
        if window.start + trial.step * 7 / 8 > trial.plan.run_after:
            continue
        kept = [touch.uri for touch in trial.fed_by(task) if _is_history(trial, touch.uri)]
        # A task that writes nothing itself may only be checking that its source is fresh.
        kept = [uri for uri in kept if trial.writers[uri].task == task or _has_moved(on_time, late, uri)]
        if kept:
            message = f"it picks its rows by the clock: run late, it takes another interval of {column} into {kept[0]}"
            rows = [("on time", window.start, window.end), ("late", other.start, other.end)]
            shown = evidence(f"the window on {column} in the run of {trial.plan.name}", ["run", "from", "to"], rows)
            yield fault(_RULE, late.run, task, message, shown, is_certain=False)


def _has_moved(on_time: _Attempt, late: _Attempt, uri: str) -> bool:
    return uri in on_time.written and (uri not in late.written or _differ(on_time.written[uri], late.written[uri]))


def _is_history(trial: Trial, uri: str) -> bool:
    if HOLDS_NO_HISTORY.search(uri) or uri not in trial.written:
        return False
    return not _is_replaced(trial.first, uri) if is_table(uri) else trial.names_date(uri)


def _differ(one: TableSample, other: TableSample) -> bool:
    return one.columns == other.columns and (one.total != other.total or bool(only_in(one.rows, other.rows)))


def _is_replaced(run: ActiveRun, uri: str) -> bool:
    """A table that is replaced whole shows the present on purpose."""
    writers = writers_of(run, uri)
    name = re.escape(short_name(uri))
    deletes_all = re.compile(rf"DELETE\s+(FROM\s+)?\S*\b{name}\W*(WHERE\s+(TRUE|1\s*=\s*1)\W*)?$", re.IGNORECASE)
    modes = {touch.mode for writer in writers for touch in writer.touches if touch.uri == uri}
    return bool(modes & {"replace", "drop"}) or any(deletes_all.search(sql) for w in writers for sql in statements(w))


def _filed_by(trial: Trial, late: ActiveRun, uri: str) -> TaskResult | None:
    """The task that stores it under the run's date."""
    writers, name = writers_of(late, uri), short_name(uri)
    if trial.names_date(uri):
        return writers[-1]
    if not is_table(uri) or _is_replaced(late, uri):
        return None
    sent = [sql for writer in writers for sql in dated_statements(writer)]
    # A job names its destination outside its SQL, and perhaps one partition of it.
    naming = [sql for sql in sent if mentions(sql, name)] or sent
    return writers[-1] if any(map(trial.names_date, naming)) or f"{name}${{" in trial.text else None


def _of_this_run(trial: Trial, rows: list[Row], before: list[Row]) -> list[Row]:
    """Leave out other days' rows that were there before, which a clean-up by the clock rightly removes."""
    new = set(map(id, only_in(rows, before)))
    return [row for row in rows if id(row) in new or _is_dated(trial, row)]


def _is_dated(trial: Trial, row: Row) -> bool:
    return any(at and at.date() in trial.days for at in map(as_moment, row))


def _filters(result: TaskResult) -> list[str]:
    return [condition for sql in dated_statements(result) for condition in conditions(sql)]


def _selects_by_clock(on_time: ActiveRun, late: ActiveRun) -> bool:
    one, other = ([text for result in run.all_results() for text in _filters(result)] for run in (on_time, late))
    return one != other or any(map(SQL_CLOCK.search, other))
