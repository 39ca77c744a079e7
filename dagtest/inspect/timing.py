"""When a DAG runs, by its real timetable."""

from datetime import datetime, timedelta, timezone
from itertools import islice
from typing import Any

import pendulum

from dagtest.airflow import timetables
from dagtest.airflow.private import TIMETABLE_STEP
from dagtest.airflow.schedule import Plan
from dagtest.inspect.scope import FileScope
from dagtest.inspect.values import is_a
from dagtest.model.dags import Timing
from dagtest.model.errors import MissingTargetError
from dagtest.model.findings import Location, NotChecked
from dagtest.model.obstacles import ErrorInfo

_FIRST_YEAR = 1900
_UNDATED = datetime(2025, 1, 1, tzinfo=timezone.utc)
# Days from now, and runs to take: a week in winter and in summer, and a run in each other month.
_SAMPLES = [(0, 8), (182, 8), *((30 * month + 3, 1) for month in (1, 2, 3, 4, 5, 7, 8, 9, 10, 11))]


def first_run(scope: FileScope, dag: Any, timetable: Any, place: Location) -> tuple[Timing, Plan]:
    """Describe the schedule, and plan its first run. That run never changes, so the check can be cached."""
    start = start_of(dag)
    timing = Timing(start_date=start, end_date=plain_date(dag.end_date))
    timing.periodic = bool(timetable.can_be_scheduled and timetable.periodic)
    plan = None
    try:
        if timing.periodic:
            plan = next(timetables.runs_from(timetable, start or _UNDATED, dag.end_date), None)
            timing.fires = bool(plan) or not type(timetable).__module__.startswith("airflow.")
            timing.zero_width = bool(plan and plan.start and plan.start == plan.end)
            timing.timetable = timetables.encode(timetable) if _has_fixed_dates(timetable, start) else None
    except MissingTargetError:
        raise
    except Exception as error:
        # A timetable of the user's own may need what only production has.
        info, reason = (
            scope.error_info(error, place),
            "the DAG's timetable raised an error, so its runs are not checked",
        )
        scope.not_checked.append(NotChecked(reason, info.path, info.line, dag.dag_id, cause="unconfirmed", error=info))
    return timing, plan or scope.session.plan(dag, start or _UNDATED)


def start_of(dag: Any) -> datetime | None:
    start = dag.start_date or min((task.start_date for task in dag.tasks if task.start_date), default=None)
    # Cron arithmetic fails near datetime.min, which some DAGs use for "always".
    return plain_date(start) if start and start.year >= _FIRST_YEAR else None


def sample_plans(dag: Any, timetable: Any) -> list[Plan]:
    """Runs with a logical date, spread over the coming year."""
    if not (timetable.can_be_scheduled and timetable.periodic) or not _has_fixed_dates(timetable, start_of(dag)):
        return []
    today = pendulum.today("UTC")
    start = max(today, dag.start_date or today)
    plans = {
        plan.run_after: plan
        for days, count in _SAMPLES
        for plan in islice(timetables.runs_from(timetable, start + timedelta(days), dag.end_date), count)
        if plan.logical_date
    }
    return [plans[moment] for moment in sorted(plans)]


def has_runs(encoded: str, dates: list[datetime]) -> list[bool] | ErrorInfo | None:
    """Whether a timetable has a run at each logical date. None if assets may start a run at any time."""
    try:
        timetable = timetables.decode(encoded)
        if step := TIMETABLE_STEP.get(timetable):
            return [date.timestamp() % step.total_seconds() == 0 for date in dates]
        if is_a(timetable, "AssetOrTimeSchedule", "DatasetOrTimeSchedule"):
            return None
        firsts = (next(timetables.runs_from(timetable, date, None), None) for date in dates)
        return [bool(plan and plan.logical_date == date) for plan, date in zip(firsts, dates, strict=True)]
    except MissingTargetError:
        raise
    except Exception as error:
        return ErrorInfo(type(error).__name__, str(error), "")


def _has_fixed_dates(timetable: Any, start: datetime | None) -> bool:
    """A fixed step counts from the start date, from the epoch or from the first parse; we need them all to agree."""
    if (step := TIMETABLE_STEP.get(timetable)) is None:
        return True
    if not is_a(timetable, "DeltaDataIntervalTimetable") or not isinstance(step, timedelta) or not start:
        return False
    divides_day = not timedelta(days=1) % step
    return divides_day and start.timestamp() % step.total_seconds() == 0


def plain_date(moment: datetime | None) -> datetime | None:
    return moment and datetime.fromtimestamp(moment.timestamp(), timezone.utc)
