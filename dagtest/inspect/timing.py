"""When a DAG runs, by its real timetable."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from importlib import import_module
from itertools import islice
from typing import Any

import pendulum
from airflow.timetables.base import TimeRestriction

from dagtest.airflow.schedule import Plan
from dagtest.inspect.values import as_list, is_a
from dagtest.load.session import AirflowSession
from dagtest.model.dags import Timing

_FIRST_YEAR = 1900
_MOST_AWAITED = 50
_UNDATED = datetime(2025, 1, 1, tzinfo=timezone.utc)
# A week of runs in winter and in summer, and a run in each other month.
_SAMPLES = [(0, 8), (182, 8), *((30 * month + 3, 1) for month in (1, 2, 3, 4, 5, 7, 8, 9, 10, 11))]


def first_run(session: AirflowSession, dag: Any, timetable: Any) -> tuple[Timing, Plan]:
    """The first run is the same whenever we look, which lets a check be cached."""
    start = start_of(dag)
    timing = Timing(start_date=start, end_date=plain_date(dag.end_date))
    timing.periodic = bool(timetable.can_be_scheduled and timetable.periodic)
    if timing.periodic:
        timing.timetable = _encoded(timetable) if _has_fixed_dates(timetable, start) else None
        try:
            info = next(_runs(timetable, start or _UNDATED, dag.end_date), None)
        except Exception:
            info = None  # A timetable of the user's own may need what only production has.
        else:
            timing.fires = bool(info) or not type(timetable).__module__.startswith("airflow.")
        if info:
            plan = _plan(info)
            timing.zero_width = plan.start == plan.end
            return timing, plan
    return timing, session.plan(dag, timing.start_date or _UNDATED)


def start_of(dag: Any) -> datetime | None:
    start = dag.start_date or min((task.start_date for task in dag.tasks if task.start_date), default=None)
    # Cron arithmetic fails near datetime.min, which some DAGs use for "always".
    return plain_date(start) if start and start.year >= _FIRST_YEAR else None


def sample_plans(session: AirflowSession, dag: Any) -> list[Plan]:
    """Runs spread over the coming year."""
    timetable, today = session.timetable(dag), pendulum.today("UTC")
    if not (timetable.can_be_scheduled and timetable.periodic) or not _has_fixed_dates(timetable, start_of(dag)):
        return []
    start = max(today, dag.start_date or today)
    plans = {}
    with suppress(Exception):
        for days, count in _SAMPLES:
            for info in islice(_runs(timetable, start + timedelta(days), dag.end_date), count):
                plans[info.run_after] = _plan(info)
    return [plans[moment] for moment in sorted(plans)]


def awaited_dates(session: AirflowSession, dag: Any, sensor: Any, plans: list[Plan]) -> list[tuple[datetime, datetime]]:
    """Ask the sensor itself which logical dates it would wait for in each run."""
    pairs = []
    with suppress(Exception):
        for plan in plans:
            if sensor.execution_date_fn:
                with session.template_context(dag, sensor, plan) as context:
                    dates = sensor._handle_execution_date_fn(context=context)
            else:
                dates = plan.logical_date - sensor.execution_delta if sensor.execution_delta else plan.logical_date
            pairs += [(plain_date(plan.logical_date), plain_date(date)) for date in as_list(dates)[:_MOST_AWAITED]]
        return [(own, date) for own, date in pairs if own and date]
    return []


def has_runs(encoded: str, dates: list[datetime]) -> list[bool] | None:
    """Whether a timetable has a run at each logical date."""
    with suppress(Exception):
        timetable = _serialisation("decoders").decode_timetable(json.loads(encoded))
        if step := getattr(timetable, "_delta", None):
            return [date.timestamp() % step.total_seconds() == 0 for date in dates]
        if not is_a(timetable, "AssetOrTimeSchedule", "DatasetOrTimeSchedule"):
            firsts = (next(_runs(timetable, date, None), None) for date in dates)
            return [bool(info) and _plan(info).logical_date == date for info, date in zip(firsts, dates, strict=True)]
    return None


def _has_fixed_dates(timetable: Any, start: datetime | None) -> bool:
    """A fixed step counts from the start date, from the epoch or from the first parse; we need them all to agree."""
    if (step := getattr(timetable, "_delta", None)) is None:
        return True
    if not is_a(timetable, "DeltaDataIntervalTimetable") or not isinstance(step, timedelta) or not start:
        return False
    divides_day = not timedelta(days=1) % step
    return divides_day and start.timestamp() % step.total_seconds() == 0


def _runs(timetable: Any, earliest: datetime, latest: datetime | None) -> Iterator[Any]:
    restriction = TimeRestriction(pendulum.instance(earliest), latest and pendulum.instance(latest), catchup=True)
    previous = None
    # croniter's answer to a day that never comes is a ValueError.
    with suppress(ValueError):
        while info := timetable.next_dagrun_info(last_automated_data_interval=previous, restriction=restriction):
            yield info
            previous = info.data_interval


def _plan(info: Any) -> Plan:
    start, end = (moment.in_timezone("UTC") for moment in info.data_interval or (info.run_after,) * 2)
    return Plan("scheduled", info.run_after.in_timezone("UTC"), start, start, end)


def _encoded(timetable: Any) -> str | None:
    with suppress(Exception):
        return json.dumps(_serialisation("encoders").encode_timetable(timetable))
    return None


def _serialisation(name: str) -> Any:
    try:
        return import_module(f"airflow.serialization.{name}")
    except ModuleNotFoundError:  # Before Airflow 3.2.
        return import_module("airflow.serialization.serialized_objects")


def plain_date(moment: datetime | None) -> datetime | None:
    return moment and datetime.fromtimestamp(moment.timestamp(), timezone.utc)
