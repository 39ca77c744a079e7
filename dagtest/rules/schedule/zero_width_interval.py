from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("zero-width-interval", Severity.ERROR)
def zero_width_interval(repo: Snapshot) -> Iterator[Problem]:
    """A task uses the data interval as a window, but the schedule makes its start equal to its end.

    On Airflow 3 a cron string or a `timedelta` gives such runs. The task succeeds, and handles no rows.
    If your deployment sets `scheduler.create_cron_data_intervals`, say so under the `airflow` setting.
    """
    for dag in repo.dags:
        for task in dag.tasks if dag.timing.zero_width else ():
            if task.interval_window:
                message = "data_interval_start equals data_interval_end under this schedule, so the window is empty"
                help = "schedule the DAG with CronDataIntervalTimetable or DeltaDataIntervalTimetable"
                yield task.problem(task.interval_window, message, help)
