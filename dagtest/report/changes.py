"""What a pull request changes, from the DAGs before it and after it."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import unified_diff

from msgspec import Struct

from dagtest.model.dags import DagFacts, Task
from dagtest.model.findings import Severity
from dagtest.model.report import Report
from dagtest.report.results import tidy_sql
from dagtest.report.words import count, schedule


class DagChange(Struct, frozen=True):
    what: str
    names: tuple[str, ...] = ()
    """The ids or values that follow the words."""
    diff: str = ""


def changes(report: Report) -> dict[str, dict[DagChange, list[str]]]:
    """For each DAG id, its changes and the environments where each one holds."""
    before = {(dag.dag_id, dag.env): dag for dag in report.before or ()}
    after = {(dag.dag_id, dag.env): dag for dag in report.dags}
    errors = [finding for finding in report.findings if finding.severity is Severity.ERROR]
    broken = {path for error in errors for path in (error.path, *error.affects)}
    found: dict[str, dict[DagChange, list[str]]] = defaultdict(dict)
    for key in sorted(after | before, key=lambda key: key[0]):
        old, new = before.get(key), after.get(key)
        if old and new:
            differences = [*_edits(old, new), *_table_changes(old, new)]
        elif new:
            differences = [*_addition(new), *_table_changes(None, new)]
        else:
            differences = [DagChange("No longer loads" if before[key].path in broken else "Removed")]
        for change in differences:
            found[key[0]].setdefault(change, []).append(key[1])
    return found


def _addition(dag: DagFacts) -> Iterator[DagChange]:
    yield DagChange(f"New, with {count(len(dag.tasks), 'task')}", tuple(task.task_id for task in dag.tasks))
    yield DagChange("Schedule", (schedule(dag),))
    for task in dag.tasks:
        yield from _sql_change(None, task)


def _edits(old: DagFacts, new: DagFacts) -> Iterator[DagChange]:
    if schedule(old) != schedule(new):
        yield DagChange("Schedule", (f"{schedule(old)} → {schedule(new)}",))
    before, after = ({task.task_id: task for task in dag.tasks} for dag in (old, new))
    yield from _set_changes("Tasks added", "Tasks removed", set(before), set(after))
    kept = before.keys() & after.keys()
    yield from _set_changes("Dependencies added", "Dependencies removed", _edges(old, kept), _edges(new, kept))
    for task in new.tasks:
        yield from _sql_change(before.get(task.task_id), task)


def _edges(dag: DagFacts, among: set[str]) -> set[str]:
    tasks = (task for task in dag.tasks if task.task_id in among)
    return {f"{parent} → {task.task_id}" for task in tasks for parent in task.upstream if parent in among}


def _table_changes(old: DagFacts | None, new: DagFacts) -> Iterator[DagChange]:
    return _set_changes("Newly writes", "No longer writes", _written(old) if old else set(), _written(new))


def _written(dag: DagFacts) -> set[str]:
    return {access.uri for task in dag.tasks for access in task.accesses if access.mode != "read"}


def _set_changes(added: str, removed: str, before: set[str], after: set[str]) -> Iterator[DagChange]:
    for what, names in ((added, after - before), (removed, before - after)):
        if names:
            yield DagChange(what, tuple(sorted(names)))


def _sql_change(old: Task | None, new: Task) -> Iterator[DagChange]:
    before, after = _sql_lines(old) if old else [], _sql_lines(new)
    if before != after:
        _old_name, _new_name, *hunks = unified_diff(before, after, lineterm="", n=2)
        yield DagChange("Rendered SQL of", (new.task_id,), "\n".join(hunks))


def _sql_lines(task: Task) -> list[str]:
    return [line for sql in task.sql for line in tidy_sql(sql.text).splitlines()]
