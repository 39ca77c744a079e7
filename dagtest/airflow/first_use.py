"""Importing this does what Airflow leaves to the first DAG that it serialises and renders, so that no fork has to."""

from contextlib import suppress
from importlib import import_module

from airflow.timetables.interval import CronDataIntervalTimetable

from dagtest.repo.installation import airflow_version

_LATE_IMPORTS = {
    2: [
        "airflow.operators.empty",
        "airflow.operators.subdag",
        "airflow.operators.trigger_dagrun",
        "airflow.sensors.external_task",
    ],
    3: [
        "airflow.providers.standard.operators.empty",
        "airflow.providers.standard.operators.trigger_dagrun",
        "airflow.providers.standard.sensors.external_task",
        "airflow.timetables.trigger",
    ],
}

for _module in ("jinja2.ext", *_LATE_IMPORTS[airflow_version()[0]]):
    with suppress(ImportError):
        import_module(_module)

# Its description takes the names of days from a large file.
CronDataIntervalTimetable("0 0 * * 1", "UTC")

if airflow_version() < (3, 0):
    from airflow.utils.entry_points import entry_points_with_dist

    # A template's context needs the installed plugins. Airflow only logs the error of one that does not load.
    for _entry_point, _ in entry_points_with_dist("airflow.plugins"):
        with suppress(Exception):
            _entry_point.load()
