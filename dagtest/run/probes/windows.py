"""Runs across a clock change, or months of unequal length. Windows of time that meet elsewhere must meet there too."""

from datetime import datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

from dagtest.airflow.schedule import Plan
from dagtest.run.probes.time_windows import DAY, TimeWindow, time_windows
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, writes

_MINUTE = timedelta(minutes=1)
_RUNS = 4


def probe(trial: Trial) -> Findings:
    uneven, plans = _uneven_runs(trial)
    if len(plans) < _RUNS or not time_windows(trial, trial.first):
        return
    trial.replay.restart()
    runs = [(run := trial.replay.run(plan, "calendar"), time_windows(trial, run)) for plan in plans]
    places = [place for place in runs[0][1] if all(place in windows for _, windows in runs)]
    yield PASSED if places else f"its queries do not run on each date {uneven}"
    blamed = set()
    for place in places:
        task, _, column = place
        windows = [found[place] for _, found in runs]
        if task in blamed or not windows[0].spans(plans[1].date - plans[0].date) or not (slip := _slip(windows)):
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
    if 27 * DAY < step < 32 * DAY:
        march = trial.plan.date.replace(year=trial.plan.date.year + 1, month=2, day=27)
        return "in months of unequal length", list(islice(trial.runs_from(march), _RUNS))
    zone = trial.replay.runtime.adapter.timetable(trial.dag).serialize().get("timezone")
    change = _clocks_go_back(trial.plan.date, ZoneInfo(zone)) if isinstance(zone, str) else None
    if change is None or step > 8 * DAY:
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


def _slip(windows: list[TimeWindow]) -> timedelta | None:
    """How far a window starts from where the others lead one to expect. A gap comes before an overlap."""
    spaces = [later.start - window.end for window, later in pairwise(windows)]
    meeting = [space for space in spaces if abs(space) <= _MINUTE or (space == DAY and windows[0].includes_end)]
    slips = [space - max(meeting) for space in spaces] if meeting else []
    return max((slip for slip in slips if abs(slip) > 10 * _MINUTE), default=None)
