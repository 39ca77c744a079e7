"""Compares a run with its repetition, as after a retry or when someone clears it."""

import re
from collections.abc import Iterator, Sequence

from dagtest.airflow.mapping import arguments_of
from dagtest.airflow.state import Run
from dagtest.model.runs import RerunFault, TableSample, TaskResult


def rerun_faults(
    first: Run, second: Run, before: Sequence[TableSample], after: Sequence[TableSample]
) -> Iterator[RerunFault]:
    """Yield the tasks that now fail, and those whose rows multiply. Rows that merely differ are no fault."""
    sizes = {table.uri: table.total for table in before}
    grown = {
        table.uri: (sizes[table.uri], table.total) for table in after if table.total > sizes.get(table.uri, table.total)
    }
    blamed: set[str] = set()
    reported: set[str] = set()
    for result in second.all_results():
        earlier = first.results.get(result.task, {}).get(result.map_index)
        if earlier is None or earlier.state != "success" or result.task in reported:
            continue
        location = second.loaded.location(second.dag, result.task)
        if result.failure:
            reported.add(result.task)
            message = f"it fails when run again for the same date: {result.reason}"
            yield RerunFault(result.task, result.failure.location, message, result.failure)
        for uri in _multiplied(result, set(grown), blamed):
            if not _may_be_cleared_elsewhere(second, uri):
                message = f"it is not idempotent: running it again takes {uri} from {_rows(*grown[uri])}"
                yield RerunFault(result.task, location, message)


def _multiplied(result: TaskResult, grown: set[str], blamed: set[str]) -> list[str]:
    """Return the tables that grew by this task's own doing, and not because what it read had grown."""
    inherited = any(touch.mode == "read" and touch.uri in blamed for touch in result.touches)
    writes = [touch for touch in result.touches if touch.mode != "read" and touch.uri in grown - blamed]
    added = dict.fromkeys(touch.uri for touch in writes if touch.added or touch.mode in ("append", "replace"))
    cleared = {touch.uri for touch in writes if touch.removed or touch.mode in ("replace", "drop")}
    blamed.update(added)
    return [uri for uri in added if not (inherited and uri in cleared)]


def _may_be_cleared_elsewhere(run: Run, uri: str) -> bool:
    """Tell whether a task that was not executed names the table, and so might be the one that empties it."""
    name = re.compile(rf"\b{re.escape(uri.rpartition('.')[2])}\b", re.IGNORECASE)
    unfinished = {result.task for result in run.all_results() if result.state not in ("success", "skipped")}
    tasks = map(run.dag.task_dict.get, run.absent | unfinished | run.stubs.keys())
    return any(name.search(text) for task in tasks for text in arguments_of(task))


def _rows(before: int, after: int) -> str:
    return f"{before} to {after} rows"
