"""Finds the run that the scheduler would really create for a date."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, timezone
from itertools import islice, takewhile
from typing import Any, Literal

import pendulum
from airflow.timetables.base import TimeRestriction
from dateutil.parser import isoparse

from dagtest.airflow.adapter import Adapter
from dagtest.airflow.assets import AssetUpdate
from dagtest.airflow.private import TIMETABLE_STEP
from dagtest.model.errors import UsageError

MAX_BACKFILL_RUNS = 1000

_TICK = timedelta(seconds=1)
_DAY = timedelta(days=1)
_HORIZON = timedelta(days=366 * 30)
_ASSET_TIMETABLES = {"AssetTriggeredTimetable", "DatasetTriggeredTimetable", "PartitionedAssetTimetable"}

_FirstFrom = Callable[[datetime], Any]
"""Gives the DagRunInfo of the first run whose interval starts at or after a moment."""


@dataclass(frozen=True)
class Plan:
    """When a run happens. A run that assets trigger on Airflow 3 has neither a logical date nor an interval."""

    kind: Literal["scheduled", "manual", "asset"]
    run_after: datetime
    logical_date: datetime | None = None
    start: datetime | None = None
    end: datetime | None = None
    partition_key: str | None = None
    partition_date: datetime | None = None
    origin: str = ""
    """What started it, if neither the schedule nor the user did."""
    updates: tuple[AssetUpdate, ...] = ()
    """The updates that it consumes. Where a run is asked for by itself, empty ones stand in."""

    @property
    def date(self) -> datetime:
        return self.logical_date or self.run_after

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [f"{self.date:%Y-%m-%d %H:%M}".removesuffix(" 00:00"), self.origin]))


def plan_of(info: Any) -> Plan:
    """The run that a timetable's DagRunInfo describes. A partitioned one has no interval."""
    start, end = (at and _utc(at) for at in info.data_interval or (None, None))
    partition = getattr(info, "partition_key", None), getattr(info, "partition_date", None)
    return Plan("scheduled", _utc(info.run_after), start, start, end, *partition)


def parse_date(text: str) -> date:
    """Read ISO 8601 as a day, or as a moment if it has a time. A moment with no offset is in UTC, as in Airflow."""
    try:
        moment = isoparse(text.strip())
    except ValueError as error:
        raise UsageError(f"{text!r} is not a date such as 2024-03-01 or 2024-03-01T06:00:00+01:00") from error
    return moment if len(text.strip()) > len("2024-03-01") else moment.date()


def manual_plan(timetable: Any, moment: datetime) -> Plan:
    moment = _utc(moment)
    try:
        start, end = timetable.infer_manual_data_interval(run_after=moment)
    except Exception:
        start = end = moment
    return Plan("manual", moment, moment, start, end)


class Planner:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._scheduled: dict[str, Any] = {}

    def plan(self, dag: Any, when: str | date | None) -> Plan:
        """Plan the run at or before a moment, the first run of a day (in UTC, like `ds`), or the latest so far.

        Of a range, only its start counts.
        """
        when = _parse_range(when)[0] if isinstance(when, str) else when
        timetable = self._adapter.timetable(dag)
        now = datetime.now(timezone.utc).replace(second=0, microsecond=0)
        moment = _moment(when or now.date())
        if timetable.can_be_scheduled and timetable.periodic:
            # Most DAGs of a repository share a few schedules, and cron arithmetic is slow.
            key = repr((type(timetable), timetable.serialize(), dag.start_date, dag.end_date, dag.catchup, when or now))
            if key not in self._scheduled:
                self._scheduled[key] = _scheduled(dag, timetable, when, moment, now)
            if info := self._scheduled[key]:
                return plan_of(info)
        if type(timetable).__name__ == "OnceTimetable" and when is None and dag.start_date:
            start = _utc(dag.start_date)
            return Plan("scheduled", start, start, start, start)
        if type(timetable).__name__ in _ASSET_TIMETABLES:
            plan = self.asset_plan(moment)
            is_partitioned = type(timetable).__name__ == "PartitionedAssetTimetable"
            return replace(plan, partition_key=f"{moment:%Y-%m-%d}", partition_date=moment) if is_partitioned else plan
        return manual_plan(timetable, moment)

    def plans(self, dag: Any, when: str | None) -> list[Plan]:
        """Plan one run, or each in FROM..TO. A range that holds no scheduled run gets the one before it."""
        first = self.plan(dag, when)
        start, end = _parse_range(when) if when else (None, None)
        if start is None or end is None:
            return [first]
        earliest = _moment(start)
        latest = _moment(end) if isinstance(end, datetime) else _moment(end) + _DAY - _TICK
        if latest < earliest:
            raise UsageError(f"the dates {when} end before they start")
        days = (self.plan(dag, earliest + _DAY * number) for number in range((latest - earliest).days + 1))
        runs = self.scheduled_from(dag, earliest) if first.kind == "scheduled" else days
        plans = list(islice(takewhile(lambda plan: plan.date <= latest, runs), MAX_BACKFILL_RUNS + 1))
        if len(plans) > MAX_BACKFILL_RUNS:
            raise UsageError(f"{dag.dag_id} has more than the limit of {MAX_BACKFILL_RUNS:,} runs in {when}")
        return plans or [first]

    def scheduled_from(self, dag: Any, earliest: datetime) -> Iterator[Plan]:
        """The runs of a DAG's schedule, from the first whose date is not before a moment."""
        first_from = _finder(dag, self._adapter.timetable(dag))
        while (info := first_from(earliest)) and _start(info) >= earliest:
            yield plan_of(info)
            earliest = _utc(_start(info)) + _TICK

    def asset_plan(
        self, moment: datetime, sources: Sequence[Plan] = (), updates: tuple[AssetUpdate, ...] = (), origin: str = ""
    ) -> Plan:
        """On Airflow 2, its interval spans those of the runs that updated the assets."""
        plan = Plan("asset", moment := _utc(moment), origin=origin, updates=updates)
        if self._adapter.major > 2:
            return plan
        start = min((source.start or moment for source in sources), default=moment)
        end = max((source.end or moment for source in sources), default=moment)
        return replace(plan, logical_date=moment, start=start, end=end)


def _parse_range(text: str) -> tuple[date, date | None]:
    start, dots, end = text.partition("..")
    if dots and not (start.strip() and end.strip()):
        raise UsageError(f"{text!r} needs both of its dates, as in 2024-03-01..2024-03-07")
    return parse_date(start), parse_date(end) if dots else None


def _moment(when: date) -> datetime:
    return _utc(when if isinstance(when, datetime) else datetime.combine(when, time()))


def _finder(dag: Any, timetable: Any) -> _FirstFrom:
    return _delta_runs(dag, timetable) or (lambda earliest: _first_from(timetable, earliest))


def _scheduled(dag: Any, timetable: Any, when: date | None, moment: datetime, now: datetime) -> Any:
    first_from = _finder(dag, timetable)
    try:
        if when is None:
            return _latest(dag, first_from, now)
        if not isinstance(when, datetime) and (info := first_from(moment)) and _start(info) < moment + _DAY:
            return info
        return _last_until(first_from, moment) or first_from(moment)
    except Exception:
        # A date that never comes, such as 30 February, or a broken timetable. The checks report those.
        return None


def _latest(dag: Any, first_from: _FirstFrom, now: datetime) -> Any:
    info = _last_until(first_from, min(now, dag.end_date or now))
    while info and info.run_after > now:
        info = _last_until(first_from, _start(info) - _TICK)
    if info is None or (dag.start_date and _start(info) < dag.start_date):
        return first_from(dag.start_date or now)
    return info


def _last_until(first_from: _FirstFrom, moment: datetime) -> Any:
    """Timetables only look forward, so step back in growing strides and then halve the gap."""
    stride = timedelta(hours=1)
    while not ((found := first_from(moment - stride)) and _start(found) <= moment):
        if stride > _HORIZON:
            return None
        stride *= 24
    limit = moment
    while (following := first_from(_start(found) + _TICK)) and _start(found) < _start(following) <= moment:
        found = following
        middle = _start(found) + (limit - _start(found)) / 2
        if (probe := first_from(middle)) and _start(probe) <= moment:
            found = probe
        else:
            limit = middle
    return found


def _first_from(timetable: Any, earliest: datetime) -> Any:
    restriction = TimeRestriction(earliest=_utc(earliest), latest=None, catchup=True)
    return next_run(timetable, None, restriction)


def next_run(timetable: Any, previous: Any, restriction: Any) -> Any:
    if hasattr(timetable, "next_dagrun_info_v2"):  # Since Airflow 3.2, which has runs with no interval.
        return timetable.next_dagrun_info_v2(last_dagrun_info=previous, restriction=restriction)
    interval = previous and previous.data_interval
    return timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=restriction)


def _delta_runs(dag: Any, timetable: Any) -> _FirstFrom | None:
    """A timetable with a fixed step starts wherever it is asked to, so we supply the grid that the scheduler keeps."""
    step = TIMETABLE_STEP.get(timetable)
    if step is None:
        return None
    epoch = datetime.fromtimestamp(0, timezone.utc)
    on_epoch = not dag.catchup and isinstance(step, timedelta)
    anchor = (
        epoch if on_epoch or not dag.start_date else datetime.fromtimestamp(dag.start_date.timestamp(), epoch.tzinfo)
    )
    if isinstance(step, timedelta):
        step = timedelta(seconds=step.total_seconds())
    average = ((anchor + step * 48) - anchor).total_seconds() / 48

    def first_from(earliest: datetime) -> Any:
        count = int((earliest.timestamp() - anchor.timestamp()) // average) - 1
        while anchor + step * count < earliest:
            count += 1
        return _first_from(timetable, anchor + step * count)

    return first_from if average > 0 else None


def _start(info: Any) -> datetime:
    return info.data_interval.start if info.data_interval else info.run_after


def _utc(moment: datetime) -> pendulum.DateTime:
    return pendulum.instance(moment).in_timezone("UTC")
