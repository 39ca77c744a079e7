"""Listing a timetable's runs, and sending a timetable to another process."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib import import_module
from typing import Any

import pendulum
from airflow import settings
from airflow.timetables.base import TimeRestriction
from croniter import CroniterBadDateError

from dagtest.airflow.schedule import Plan, next_run, plan_of
from dagtest.repo.installation import airflow_version


def runs_from(timetable: Any, earliest: datetime, latest: datetime | None) -> Iterator[Plan]:
    restriction = TimeRestriction(pendulum.instance(earliest), latest and pendulum.instance(latest), catchup=True)
    info = None
    # A day that never comes, such as 30 February, ends the runs.
    with suppress(CroniterBadDateError):
        while info := next_run(timetable, info, restriction):
            yield plan_of(info)


def encode(timetable: Any) -> str:
    return json.dumps(_serialisation("encoders").encode_timetable(timetable))


def decode(encoded: str) -> Any:
    return _serialisation("decoders").decode_timetable(json.loads(encoded))


def _serialisation(name: str) -> Any:
    return import_module(f"airflow.serialization.{name if airflow_version() >= (3, 2) else 'serialized_objects'}")


@contextmanager
def metadata_queries() -> Iterator[list[str]]:
    """Collect the statements that reach Airflow 2's metadata database, which is empty here. Airflow 3 has none."""
    statements: list[str] = []
    if (engine := settings.engine) is None:
        yield statements
        return
    from sqlalchemy import event

    def note(_connection: object, _cursor: object, statement: str, *_: object) -> None:
        statements.append(statement)

    event.listen(engine, "before_cursor_execute", note)
    try:
        yield statements
    finally:
        event.remove(engine, "before_cursor_execute", note)
