"""Finds the start dates that move with the clock, by loading the file again at a later time."""

import re
from datetime import datetime, timedelta, timezone

from dagtest.inspect.scope import FileScope
from dagtest.inspect.timing import start_of
from dagtest.model.dags import DagFacts

_CLOCK = re.compile(r"\b(now|utcnow|today|yesterday|tomorrow|days_ago|time|time_ns|localtime|gmtime)\s*\(")
_WRITTEN_START = re.compile(r"(?i)start\w{0,20}\W{1,9}[a-z_.]{0,40}\W{0,20}(\d{4})[-,] ?(\d\d?)[-,] ?(\d\d?)")
# Past the end of a year, and changing the month, the weekday and the hour as well.
_CLOCK_SHIFT = timedelta(days=400, hours=5)
_RECENT = timedelta(days=32)


def mark_moving_starts(dags: list[DagFacts], scope: FileScope) -> None:
    sources, now = scope.sources, datetime.now(timezone.utc)
    starts = {dag.dag_id: dag.timing.start_date for dag in dags if dag.timing.start_date}
    # A start date near to now suggests that a library read the clock.
    is_recent = any(abs(now - start) < _RECENT for start in starts.values())
    if not (is_recent or (dags and any(_CLOCK.search(sources.text(path)) for path in sources.python_files()))):
        return
    scope.reads_clock = True
    if not is_recent and _are_written_out(starts, scope):
        return
    from dagtest.load.time_travel import time_machine

    with time_machine.travel(now + _CLOCK_SHIFT):
        later = scope.session.load(scope.loaded.path, scope.env, fresh=True)
    moved = {dag.dag_id: start_of(dag) for dag in later.dags}
    for dag in dags:
        dag.timing.start_moves = moved.get(dag.dag_id, dag.timing.start_date) != dag.timing.start_date


def _are_written_out(starts: dict[str, datetime], scope: FileScope) -> bool:
    """Whether the files that were read give each of these as a start, in digits."""
    local = (starts[dag.dag_id].astimezone(dag.timezone) for dag in scope.loaded.dags if dag.dag_id in starts)
    unwritten = {(start.year, start.month, start.day) for start in local}
    for path in scope.sources.opened:
        if unwritten:
            unwritten -= {tuple(map(int, parts)) for parts in _WRITTEN_START.findall(scope.sources.text(path))}
    return not unwritten
