"""Runs across a clock change, or months of unequal length. Windows of time that meet elsewhere must meet there too."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dagtest.airflow.schedule import Plan
from dagtest.airflow.state import ActiveRun
from dagtest.model.runs import TaskResult
from dagtest.run.probes.compare import as_moment
from dagtest.run.probes.statements import dialect_of, trees
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, writes

_DAY, _MINUTE = timedelta(days=1), timedelta(minutes=1)
_RUNS = 4


class _TimeWindow(NamedTuple):
    start: datetime
    end: datetime
    includes_end: bool


_Place = tuple[str, int, str]
"""A task, the number of a WHERE among its own, and what that compares."""


def probe(trial: Trial) -> Findings:
    uneven, plans = _uneven_runs(trial)
    if len(plans) < _RUNS or not _windows(trial, trial.first):
        return
    trial.replay.restart()
    runs = [(run := trial.replay.run(plan, "calendar"), _windows(trial, run)) for plan in plans]
    places = [place for place in runs[0][1] if all(place in windows for _, windows in runs)]
    yield PASSED if places else f"its queries do not run on each date {uneven}"
    blamed = set()
    for place in places:
        task, _, column = place
        windows = [found[place] for _, found in runs]
        if task in blamed or not _spans_one_step(windows[0], plans) or not (slip := _slip(windows)):
            continue
        blamed.add(task)
        targets = [touch.uri for result in trial.first.results[task].values() for touch in writes(result)]
        hours = abs(slip) / timedelta(hours=1)
        length = f"{hours / 24:g} d" if hours % 24 == 0 else f"{hours:g} h"
        effect = f"no run takes {length} of {column}" if slip > timedelta() else f"two runs take {length} of {column}"
        rows = [(plan.name, window.start, window.end) for plan, window in zip(plans, windows, strict=True)]
        yield fault(
            "window-gap",
            runs[-1][0],
            task,
            f"{uneven}, {effect}" + (f" into {targets[-1]}" if targets else ""),
            evidence(f"the window on {column}", ["run", "from", "to"], rows),
        )


def _uneven_runs(trial: Trial) -> tuple[str, list[Plan]]:
    """Successive runs of which some are further apart than others, though the schedule is regular."""
    near = list(islice(trial.runs_from(trial.plan.date), 2))
    if len(near) < 2:
        return "", []
    step = near[1].date - near[0].date
    if 27 * _DAY < step < 32 * _DAY:
        march = trial.plan.date.replace(year=trial.plan.date.year + 1, month=2, day=27)
        return "in months of unequal length", list(islice(trial.runs_from(march), _RUNS))
    zone = trial.replay.runtime.adapter.timetable(trial.dag).serialize().get("timezone")
    change = _clocks_go_back(trial.plan.date, ZoneInfo(zone)) if isinstance(zone, str) else None
    if change is None or step > 8 * _DAY:
        return "", []
    around = list(islice(trial.runs_from(change - step * 3), _RUNS + 4))
    plans = [plan for plan in around if plan.date < change][-2:] + [plan for plan in around if plan.date >= change][:2]
    is_regular = all(abs(later.date - plan.date - step) <= timedelta(hours=2) for plan, later in pairwise(plans))
    return "across a clock change", plans if is_regular else []


def _clocks_go_back(start: datetime, zone: ZoneInfo) -> datetime | None:
    """The end of the hour in which they next do."""

    def first_drop(origin: float, step: int, count: int) -> float | None:
        moments = [origin + step * number for number in range(count + 1)]
        offsets = [datetime.fromtimestamp(at, zone).utcoffset() or timedelta() for at in moments]
        return next((at for at, (one, later) in zip(moments, pairwise(offsets), strict=False) if later < one), None)

    week = first_drop(start.timestamp() - 86400 * 7, 86400 * 7, 54)
    hour = week and first_drop(week, 3600, 24 * 7)
    return datetime.fromtimestamp(hour + 3600, start.tzinfo) if hour else None


def _spans_one_step(window: _TimeWindow, plans: list[Plan]) -> bool:
    """A week's window in a daily DAG, or a day's in an hourly one, is meant to overlap the next."""
    step, width = plans[1].date - plans[0].date, window.end - window.start
    return any(abs(each - step) <= step / 8 for each in (width, width + _DAY * window.includes_end))


def _slip(windows: list[_TimeWindow]) -> timedelta | None:
    """How far a window starts from where the others lead one to expect. A gap comes before an overlap."""
    spaces = [later.start - window.end for window, later in pairwise(windows)]
    meeting = [space for space in spaces if abs(space) <= _MINUTE or (space == _DAY and windows[0].includes_end)]
    slips = [space - max(meeting) for space in spaces] if meeting else []
    return max((slip for slip in slips if abs(slip) > 10 * _MINUTE), default=None)


def _windows(trial: Trial, run: ActiveRun) -> dict[_Place, _TimeWindow]:
    finished = (result for result in run.all_results() if result.state == "success" and result.map_index <= 0)
    return {place: window for result in finished for place, window in _windows_of(trial, result)}


def _windows_of(trial: Trial, result: TaskResult) -> Iterator[tuple[_Place, _TimeWindow]]:
    """The spans of time to which the task's queries keep, as the database works them out."""
    from dagtest_sqlglot import exp

    def bound(node: exp.Expr) -> datetime | None:
        if node.is_string:
            return as_moment(node.name)
        if node.find(exp.Column, exp.Select, exp.Placeholder, exp.Parameter) or not _holds_date(node):
            return None
        try:
            return as_moment(trial.fakes.get(dialect).query(f"SELECT {node.sql(dialect)} AS bound")[0]["bound"])
        except Exception:
            # Each fake has errors of its own. A bound that cannot stand alone gives no window.
            return None

    def _holds_date(node: exp.Expr) -> bool:
        return any(as_moment(text.name) for text in node.find_all(exp.Literal))

    dialect = dialect_of(result) or ""
    clauses = [select.args.get("where") for tree in trees(result) for select in tree.find_all(exp.Select)]
    for number, clause in enumerate(filter(None, clauses)):
        starts, ends = {}, {}
        for test in clause.this.flatten() if isinstance(clause.this, exp.And) else [clause.this]:
            if isinstance(test, exp.GT | exp.GTE | exp.EQ | exp.Between):
                starts[test.this.sql(dialect)] = bound(test.args.get("low") or test.expression)
            if isinstance(test, exp.LT | exp.LTE | exp.EQ | exp.Between):
                ends[test.this.sql(dialect)] = bound(test.args.get("high") or test.expression), type(test) is not exp.LT
        for column, (end, includes_end) in ends.items():
            if (start := starts.get(column)) and end:
                yield (result.task, number, column), _TimeWindow(start, end, includes_end)
