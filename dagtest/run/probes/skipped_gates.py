"""Runs the starts of a year, a month and a week. A task must run when the gate that guards it lets it through."""

from datetime import date, timedelta
from typing import Any

from dagtest.airflow.mapping import base_named
from dagtest.airflow.state import UNMAPPED, ActiveRun
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault


def probe(trial: Trial) -> Findings:
    guarded = [(task, gates[0]) for task in trial.dag.tasks if len(gates := _gates(task)) == 1 and _is_exposed(task)]
    if not guarded or trial.plan.kind != "scheduled":
        return
    trial.replay.restart()
    runs = [trial.first, *(trial.run_on(day, "calendar") for day in _days(trial.plan.date.year + 1))]
    for task, gate in guarded:
        choices = [_lets_through(run, gate, task) for run in runs]
        if None in choices:
            yield f"the gate {gate.task_id} does not run on real data on each date"
            continue
        yield PASSED
        others = sorted(task.upstream_task_ids - {gate.task_id})
        passing = [run for run, choice in zip(runs, choices, strict=True) if choice]
        stopped = [run for run in passing if _state(run, task.task_id) == "skipped"]
        causes = [other for run in stopped[:1] for other in others if _state(run, other) == "skipped"]
        # A gate that never says no, or a task that is always skipped, does not go by the date.
        if causes and not all(choices) and any(_state(run, causes[0]) != "skipped" for run in runs):
            names = [gate.task_id, causes[0], task.task_id]
            rows = [
                (run.plan.date.date(), "passes" if choice else "stops", *(_state(run, name) for name in names[1:]))
                for run, choice in zip(runs, choices, strict=True)
            ]
            message = f"{task.task_id} is skipped although its gate {gate.task_id} passed, as {causes[0]} is skipped"
            shown = evidence("on each date", ["date", *names], sorted(rows, key=lambda row: str(row[1])))
            yield fault("skipped-past-gate", stopped[0], task.task_id, message, shown)


def _days(year: int) -> list[date]:
    middle = date(year, 2, 10)
    monday = middle + timedelta(days=-middle.weekday() % 7)
    return [date(year, 1, 1), date(year, 2, 1), monday, monday + timedelta(days=6), date(year, 3, 31)]


def _gates(task: Any) -> list[Any]:
    return [one for one in task.upstream_list if base_named(one, "ShortCircuitOperator", "BranchMixIn")]


def _is_exposed(task: Any) -> bool:
    """Whether another gate's skip can reach it, by way of a task that its own gate does not guard."""
    others = [one for one in task.upstream_list if one not in _gates(task)]
    is_strict = task.trigger_rule == "all_success"
    return is_strict and any(_gates(one) for other in others for one in (other, *other.get_flat_relatives(True)))


def _lets_through(run: ActiveRun, gate: Any, task: Any) -> bool | None:
    result = run.results.get(gate.task_id, {}).get(UNMAPPED)
    if result and result.state == "skipped":
        return False
    if not result or result.state != "success" or result.stubbed or result.needs:
        return None
    choice = run.followed.get(gate.task_id, {}).get(UNMAPPED, {})
    if "followed" in choice:
        return task.task_id in choice["followed"]
    return task.task_id not in choice.get("skipped", ()) and bool(result.return_value)


def _state(run: ActiveRun, task_id: str) -> str | None:
    return next((result.state for result in run.results.get(task_id, {}).values()), None)
