"""Runs the same date two days late, as a backfill does. What is stored under that date must be the same."""

import re
from datetime import date, timedelta

from dagtest.airflow.schedule import Plan
from dagtest.airflow.state import ActiveRun
from dagtest.model.runs import TableSample, TaskResult
from dagtest.run.probes.compare import Row, as_moment, only_in
from dagtest.run.probes.statements import mentions, short_name, statements
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, writes
from dagtest.run.tables import WHOLE_ROWS, contents, is_table

_SQL_CLOCK = (
    r"\b(current_(date|timestamp|datetime)|now\s*\(|getdate|sysdate|curdate|localtimestamp|utc_(date|timestamp))"
)
_PYTHON_CLOCK = re.compile(
    r"\b(now|utcnow|today|yesterday|days_ago|time\.time|localtime|gmtime|strftime)\s*\(|\$\(date"
)
_FILTERS_BY_CLOCK = re.compile(rf"\bwhere\b[^;]*{_SQL_CLOCK}", re.IGNORECASE)
_FILTER = re.compile(r"\bwhere\b.*", re.IGNORECASE | re.DOTALL)


def probe(trial: Trial) -> Findings:
    uses_clock = _PYTHON_CLOCK.search(trial.text) or re.search(_SQL_CLOCK, trial.text, re.IGNORECASE)
    if trial.plan.kind != "scheduled" or not (trial.writers and uses_clock):
        return
    yield from trial.lack_of_data()
    if not trial.written:
        return
    # A monthly DAG that works out its month from the clock is right until the next one starts.
    following = next(trial.runs_from(trial.plan.date + timedelta(seconds=1)), trial.plan)
    delay = max(timedelta(days=2), following.date - trial.plan.date + timedelta(days=1))
    on_time, expected = _afresh(trial, "run on time", timedelta())
    late, found = _afresh(trial, "late run", delay)
    yield PASSED
    suspects = {uri: table for uri, table in expected.items() if uri in found and _differ(table, found[uri])}
    filed = {uri: writer for uri in suspects if (writer := _filed_by(late, uri))}
    if not filed:
        return
    again = _afresh(trial, "run on time", timedelta(seconds=60))[1]
    trial.replay.restart()
    before = {table.uri: table.rows for table in contents(trial.fakes, filter(is_table, filed), WHOLE_ROWS)}
    blamed: set[str] = set()
    for uri, writer in filed.items():
        one, other = expected[uri], found[uri]
        if uri not in again or _differ(one, again[uri]):
            yield f"what is written to {uri} differs between two runs on time"
            continue
        lost, gained = (
            _of_this_run(only_in(rows, others), before.get(uri, []), trial.plan)
            for rows, others in ((one.rows, other.rows), (other.rows, one.rows))
        )
        # A query that runs up to the present rightly takes in later days too, under their own dates.
        is_wrong = lost or (gained and (not is_table(uri) or any(_is_dated(row, trial.plan) for row in gained)))
        # What is downstream of the first wrong task is wrong for the same reason.
        is_new = blamed.isdisjoint(trial.dag.task_dict[writer.task].get_flat_relative_ids(upstream=True))
        if is_wrong and is_new and writer.task not in blamed:
            blamed.add(writer.task)
            yield fault(
                "late-run-differs",
                late,
                writer.task,
                f"it goes by the clock and not by the run's date: run late, it writes other data to {uri}",
                evidence(f"only when the run of {trial.plan.name} is on time", one.columns, lost),
                evidence(f"only when it is {delay.days} days late", other.columns, gained),
                is_certain=len(lost) != len(gained) or _selects_by_clock(on_time, late),
            )


def _afresh(trial: Trial, name: str, delay: timedelta) -> tuple[ActiveRun, dict[str, TableSample]]:
    trial.replay.restart()
    run = trial.replay.run(trial.plan, name, delay.total_seconds(), parse_again=True)
    return run, trial.read(run)


def _differ(one: TableSample, other: TableSample) -> bool:
    return one.columns == other.columns and (one.total != other.total or bool(only_in(one.rows, other.rows)))


def _filed_by(late: ActiveRun, uri: str) -> TaskResult | None:
    """The task that stores it under the run's date. A table that is replaced whole shows the present on purpose."""
    days = [f"{day:%Y}.{{0,7}}{day:%m}.{{0,5}}{day:%d}" for day in _days(late.plan)]
    dated = re.compile("|".join([*days, rf"{late.plan.date:%Y}[-/_]?{late.plan.date:%m}(?![-/_]?\d)"]))
    writers = [result for result in late.all_results() if any(touch.uri == uri for touch in writes(result))]
    if dated.search(uri):
        return writers[-1]
    if not is_table(uri) or any(
        one.uri == uri and one.mode in ("replace", "drop") for w in writers for one in w.touches
    ):
        return None
    for writer in writers:
        if any(mentions(sql, short_name(uri)) and dated.search(sql) for sql in statements(writer)):
            return writers[-1]
    return None


def _days(plan: Plan) -> set[date]:
    """The dates under which a run may store its data. Where the interval has no width, that is often the day before."""
    return {moment.date() for moment in (plan.date, plan.run_after, plan.run_after - timedelta(days=1))}


def _of_this_run(rows: list[Row], before: list[Row], plan: Plan) -> list[Row]:
    """Leave out other days' rows that were there before, which a clean-up by the clock rightly removes."""
    new = set(map(id, only_in(rows, before)))
    return [row for row in rows if id(row) in new or _is_dated(row, plan)]


def _is_dated(row: Row, plan: Plan) -> bool:
    return any(at and at.date() in _days(plan) for at in map(as_moment, row))


def _selects_by_clock(on_time: ActiveRun, late: ActiveRun) -> bool:
    one, other = (
        [condition for result in run.all_results() for sql in result.sql for condition in _FILTER.findall(sql)]
        for run in (on_time, late)
    )
    return one != other or any(map(_FILTERS_BY_CLOCK.search, other))
