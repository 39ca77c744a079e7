"""The page's data about one task in one run."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from dagtest.model.dags import Task
from dagtest.model.runs import TaskResult
from dagtest.report.graph.views import tables_of
from dagtest.report.renderings import readable_sql
from dagtest.report.results import describe_effect, log_without, net_touches, task_name
from dagtest.report.words import listing, operator_name, place

MAX_LOG_CHARACTERS = 20_000
MAX_STATEMENTS = 200


def ran_to_its_end(results: list[TaskResult]) -> bool:
    """Whether the run shows all that the task does, so that what inspection expects of it adds nothing."""
    return bool(results) and all(result.state in ("success", "failed") and not result.stubbed for result in results)


def task_data(task: Task, results: list[TaskResult], skip_reason: str | None) -> dict[str, Any]:
    reads, writes = tables_of(task)
    sql = [] if any(result.sql for result in results) else [readable_sql(text.text) for text in task.sql]
    expected = {"sql": sql, "reads": [table.name for table in reads], "writes": [table.name for table in writes]}
    return {
        "id": task.task_id,
        "operator": next((result.operator for result in results if result.operator), operator_name(task)),
        "place": place(task.location.path, task.location.line),
        "expected": None if ran_to_its_end(results) else expected,
        "results": [_result_data(result, skip_reason) for result in results],
    }


def _result_data(result: TaskResult, skip_reason: str | None) -> dict[str, Any]:
    touches, statements = net_touches(result), Counter(map(readable_sql, result.sql))
    log = log_without(result.log, list(dict.fromkeys(result.sql))[:MAX_STATEMENTS])
    return {
        "name": task_name(result),
        "state": result.state,
        "reason": result.reason or (skip_reason if result.state == "skipped" else None),
        "cause": result.cause,
        "remedy": result.remedy,
        "error": result.failure.info if result.failure else result.error,
        "assumed": result.assumed,
        "seconds": result.seconds,
        "tries": result.tries,
        "sql": list(statements.items())[:MAX_STATEMENTS],
        "more_sql": max(0, len(statements) - MAX_STATEMENTS),
        "reads": [touch.uri for touch in touches if touch.mode == "read"],
        "writes": [
            [touch.uri, "dropped" if touch.mode == "drop" else describe_effect(touch)]
            for touch in touches
            if touch.mode != "read"
        ],
        "notes": result.notes,
        "value": result.return_value,
        "traceback": result.failure.traceback if result.failure else "",
        "case": result.case or "",
        "log": log if len(log) <= MAX_LOG_CHARACTERS else f"…{log[-MAX_LOG_CHARACTERS:]}",
    }


def skip_reasons(ordered: list[Task], results: Mapping[str, list[TaskResult]]) -> dict[str, str]:
    """Name, for each skipped task, the branch or other task that caused it. Parents come before their children."""
    tasks = {task.task_id: task for task in ordered}
    states = {task_id: {result.state for result in results.get(task_id, ())} for task_id in tasks}
    followed = defaultdict(list)
    for task in ordered:
        for parent in task.upstream if states[task.task_id] != {"skipped"} else ():
            followed[parent].append(task.task_id)
    reasons: dict[str, str] = {}
    for task in ordered:
        skipped = [result for result in results.get(task.task_id, ()) if result.state == "skipped"]
        if not skipped:
            continue
        passed = [tasks[parent] for parent in task.upstream if "success" in states.get(parent, ())]
        causes = [f"{task.task_id} skipped itself" for result in skipped if result.tries]
        causes += [reasons[parent] for parent in task.upstream if parent in reasons]
        causes += [_choice(parent, followed[parent.task_id]) for parent in passed if parent.branch]
        causes += [
            f"{parent.task_id} skipped the tasks after it" for parent in passed if _short_circuits(parent, results)
        ]
        if causes:
            reasons[task.task_id] = causes[0]
    return reasons


def _choice(branch: Task, followed: list[str]) -> str:
    return f"the branch {branch.task_id} went on with {listing(followed) or 'no task'}"


def _short_circuits(task: Task, results: Mapping[str, list[TaskResult]]) -> bool:
    return task.may_skip and not all(result.return_value for result in results[task.task_id])
