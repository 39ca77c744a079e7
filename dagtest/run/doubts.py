"""A task may pass though it lacked something, and so hand on less than it would in a deployment."""

from typing import Any

from dagtest.airflow.state import Run
from dagtest.fakes.activity import Activity
from dagtest.verdict.frames import causes, is_plain_mistake
from dagtest.verdict.wants import Incident

# The base classes of what the databases and BigQuery answer to bad SQL, which more data would not mend.
_REFUSALS = {"DatabaseError", "DBAPIError", "GoogleAPICallError"}


def inherited_excuse(run: Run, task: Any, pulled: set[str], activity: Activity, incident: Incident) -> str | None:
    """Return what earlier tasks lacked, if that may be why this one fails. `pulled` are those whose XComs it read."""
    error = incident.error
    kinds = {base.__name__ for cause in causes(error) for base in type(cause).__mro__}
    if is_plain_mistake(error) or not _REFUSALS.isdisjoint(kinds):
        return None
    empty = [touch.uri for touch in activity.touches if touch.mode == "read" and touch.rows == 0]
    misses_output = bool(empty) or isinstance(error, FileNotFoundError)
    suspects = task.get_flat_relative_ids(upstream=True) if misses_output else pulled
    for task_id, doubt in run.doubts.items():
        if task_id in suspects:
            return f"it fails on what {task_id} left, which passed although {doubt}"
    if empty and _has_no_data(run, activity, empty[0]):
        return f"it fails on {empty[0]}, which the run creates and nothing fills; add a fixture for that table"
    return None


def _has_no_data(run: Run, activity: Activity, table: str) -> bool:
    """A DAG that creates its input tables if they are absent relies on another to fill them."""
    touches = [*(touch for result in run.all_results() for touch in result.touches), *activity.touches]
    created = any(touch.uri == table and touch.mode == "create" for touch in touches)
    return created and not any(touch.rows for touch in touches)
