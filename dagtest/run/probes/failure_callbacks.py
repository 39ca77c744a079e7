"""Fails a task for each failure and retry callback, which a green run never calls. The callback must not fail too."""

from collections.abc import Callable
from typing import Any

from dagtest.airflow.patches import Patches
from dagtest.airflow.state import ActiveRun
from dagtest.run.probes.trial import PASSED, Findings, Trial, fault
from dagtest.run.runner import DryRun

_MAX_TASKS = 5


def probe(trial: Trial) -> Findings:
    known = {failure.location for failure in trial.first.callback_failures}
    for task_id in _tasks_to_fail(trial):
        run, cause = trial.run_failing(task_id, whole=bool(trial.dag.on_failure_callback)), "fails"
        if not any(result.state == "failed" for result in run.results[task_id].values()):
            yield f"{task_id} could not be made to fail, so its callbacks were not called"
            continue
        yield PASSED
        if not run.callback_failures and trial.dag.task_dict[task_id].on_failure_callback:
            run, cause = _killed(trial, task_id), "is killed, or its worker is lost"
        for failure in run.callback_failures:
            if failure.location not in known:
                known.add(failure.location)
                message = f"when a task {cause}, its callback raises {failure.summary}"
                yield fault(
                    "callback-failed", run, task_id, message, location=failure.location, traceback=failure.traceback
                )


def _tasks_to_fail(trial: Trial) -> list[str]:
    """For each callback, the first task to have it, since little has to run before that one."""
    started = [result for result in trial.first.all_results() if result.tries and not result.stubbed]
    chosen: dict[object, str] = {}
    for result in sorted(started, key=lambda result: result.cause not in (None, "outside")):
        task = trial.dag.task_dict[result.task]
        for given in task.on_failure_callback, task.retries and task.on_retry_callback, trial.dag.on_failure_callback:
            for callback in _listed(given):
                code = getattr(getattr(callback, "func", callback), "__code__", type(callback))
                chosen.setdefault((code, given is trial.dag.on_failure_callback), result.task)
    return list(dict.fromkeys(chosen.values()))[:_MAX_TASKS]


def _listed(callbacks: Any) -> list[Any]:
    return list(callbacks) if isinstance(callbacks, list | tuple) else [callbacks] if callbacks else []


def _killed(trial: Trial, task_id: str) -> ActiveRun:
    """The scheduler then has the callback called: with text for the exception on Airflow 2, and with none on 3."""

    def call_back(original: Callable[..., None], *given: Any) -> None:
        *_, callback, context = given
        if callback in _listed(trial.dag.task_dict[task_id].on_failure_callback) and "exception" in context:
            del context["exception"]
            if trial.replay.runtime.adapter.major == 2:
                context["exception"] = "Detected as zombie"
        original(*given)

    with Patches() as patches:
        patches.wrap(DryRun, "call_back", call_back)
        return trial.run_failing(task_id, whole=False)
