"""What a pull request changes, from the DAGs before it and after it."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import unified_diff

from msgspec import Struct

from dagtest.model.dags import Dag, Task
from dagtest.model.findings import Severity
from dagtest.model.report import Report
from dagtest.report.results import tidy_sql
from dagtest.report.words import count, schedule


class Change(Struct, frozen=True):
    what: str
    names: tuple[str, ...] = ()
    """The ids or values that follow the words."""
    diff: str = ""


def changes(report: Report) -> dict[str, dict[Change, list[str]]]:
    """For each DAG id, its changes and the environments where each one holds."""
    before = {(dag.dag_id, dag.env): dag for dag in report.before or ()}
    after = {(dag.dag_id, dag.env): dag for dag in report.dags}
    errors = [finding for finding in report.findings if finding.severity is Severity.ERROR]
    broken = {path for error in errors for path in (error.path, *error.affects)}
    found: dict[str, dict[Change, list[str]]] = defaultdict(dict)
    for key in sorted(after | before, key=lambda key: key[0]):
        old, new = before.get(key), after.get(key)
        if new:
            differences = [*(_edits(old, new) if old else _addition(new)), *_table_changes(old, new)]
        else:
            differences = [Change("No longer loads" if before[key].path in broken else "Removed")]
        for change in differences:
            found[key[0]].setdefault(change, []).append(key[1])
    return found


def _addition(dag: Dag) -> Iterator[Change]:
    yield Change(f"New, with {count(len(dag.tasks), 'task')}", tuple(task.task_id for task in dag.tasks))
    yield Change("Schedule", (schedule(dag),))
    for task in dag.tasks:
        yield from _sql_change(None, task)


def _edits(old: Dag, new: Dag) -> Iterator[Change]:
    if schedule(old) != schedule(new):
        yield Change("Schedule", (f"{schedule(old)} → {schedule(new)}",))
    before, after = ({task.task_id: task for task in dag.tasks} for dag in (old, new))
    yield from _set_changes("Tasks added", "Tasks removed", set(before), set(after))
    kept = before.keys() & after.keys()
    old_edges, new_edges = (
        {f"{parent} → {name}" for name in kept for parent in tasks[name].upstream if parent in kept}
        for tasks in (before, after)
    )
    yield from _set_changes("Dependencies added", "Dependencies removed", old_edges, new_edges)
    for task in new.tasks:
        yield from _sql_change(before.get(task.task_id), task)


def _table_changes(old: Dag | None, new: Dag) -> Iterator[Change]:
    before, after = (
        {access.uri for task in tasks for access in task.accesses if access.mode != "read"}
        for tasks in (old.tasks if old else [], new.tasks)
    )
    return _set_changes("Newly writes", "No longer writes", before, after)


def _set_changes(added: str, removed: str, before: set[str], after: set[str]) -> Iterator[Change]:
    for what, names in ((added, after - before), (removed, before - after)):
        if names:
            yield Change(what, tuple(sorted(names)))


def _sql_change(old: Task | None, new: Task) -> Iterator[Change]:
    before, after = (
        [line for sql in texts for line in tidy_sql(sql.text).splitlines()]
        for texts in (old.sql if old else [], new.sql)
    )
    if before != after:
        lines = list(unified_diff(before, after, lineterm="", n=2))
        yield Change("Rendered SQL of", (new.task_id,), "\n".join(lines[2:]))
