"""Fails every write of one task. The task must fail, or something else in the run must show it."""

import re
from collections.abc import Callable
from typing import Any

from dagtest.airflow.mapping import operator_class, python_callable
from dagtest.airflow.patches import Patches
from dagtest.airflow.state import ActiveRun
from dagtest.model.runs import TaskResult, Touch
from dagtest.run.probes.trial import PASSED, Findings, Trial, fault, writes
from dagtest.run.tables import is_table

MAX_TASKS = 5

_SQL_HANDLER = re.compile(r"\bEXCEPTION\s+WHEN\b|\bHANDLER\s+FOR\b", re.IGNORECASE)
_BEST_EFFORT = re.compile(
    r"(?<![a-z])(metrics?|stats|audit|logs?|notif\w+|telemetry|heartbeat|cache|lineage|optional|best.effort)(?![a-z])",
    re.IGNORECASE,
)


def probe(trial: Trial) -> Findings:
    writers = {one.task: one for one in trial.first.all_results() if trial.has_finished(one) and _stored(one)}
    suspects: dict[object, TaskResult] = {}
    for result in writers.values():
        task = trial.dag.task_dict[result.task]
        code = getattr(python_callable(task), "__code__", None) or _own_class(trial, task)
        code = code or getattr(task, "bash_command", None)
        if any(map(_SQL_HANDLER.search, result.sql)):
            suspects[result.task] = result
        elif code:
            suspects.setdefault(code, result)
    for usual in list(suspects.values())[:MAX_TASKS]:
        yield PASSED
        targets = [touch.uri for touch in _stored(usual) if not _BEST_EFFORT.search(touch.uri)]
        if not targets or _BEST_EFFORT.search(usual.task):
            continue
        # Most tasks do fail, and then the rest of the DAG need not run.
        failing = _with_failing_writes(trial, usual.task, whole=False).results[usual.task].get(usual.map_index)
        if not failing or failing.state != "success" or _stored(failing):
            continue
        run = _with_failing_writes(trial, usual.task, whole=True)
        if _states(run) == _states(trial.first):
            message = f"{usual.task} succeeds, and the run stays green, when its write to {targets[0]} fails"
            # A task that returns something else may be leaving the failure to the next one.
            is_trusted = trial.dag.task_dict[usual.task].downstream_task_ids and failing.xcom == usual.xcom
            yield fault("failure-hidden", run, usual.task, message, is_certain=bool(is_trusted))
    if len(suspects) > MAX_TASKS:
        yield f"writes were failed in only {MAX_TASKS} of its {len(suspects)} kinds of task"


def _stored(result: TaskResult) -> list[Touch]:
    """Its writes of rows and objects. To create what may exist, or to clean up, is often allowed to fail."""
    return [one for one in writes(result) if one.added or one.changed or (not is_table(one.uri) and one.mode != "drop")]


def _own_class(trial: Trial, task: Any) -> type | None:
    own = trial.replay.runtime.modules.names() | {getattr(trial.first.loaded.module, "__name__", "")}
    return next((base for base in operator_class(task).__mro__ if base.__module__ in own), None)


def _with_failing_writes(trial: Trial, task_id: str, *, whole: bool) -> ActiveRun:
    def execute(original: Callable[..., None], run: ActiveRun, task: Any, *rest: Any) -> None:
        with Patches() as during:
            during.set(trial.fakes.stage, "writes_fail", run.dag is trial.dag and task.task_id == task_id)
            original(run, task, *rest)

    trial.replay.restart()
    with Patches() as patches:
        patches.wrap(trial.replay.runner, "execute", execute)
        return trial.run_up_to(None if whole else task_id, "failed write")


def _states(run: ActiveRun) -> list[tuple[str, str]]:
    return [(result.task, result.state) for result in run.all_results()]
