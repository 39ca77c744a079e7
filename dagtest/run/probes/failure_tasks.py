"""Fails a task ahead of one that runs only after a failure, as an alert does. That one must not crash."""

from dagtest.run.probes.trial import PASSED, Findings, Trial, fault

_AFTER_FAILURE = ("one_failed", "all_failed")
_MAX_RUNS = 3
# A watcher raises an error on purpose, to fail the run. It would not choose one of these.
_SLIPS = ("AttributeError", "IndexError", "KeyError", "NameError", "TypeError", "UnboundLocalError", "UndefinedError")


def probe(trial: Trial) -> Findings:
    started = {result.task for result in trial.first.all_results() if result.tries and not result.stubbed}
    alerts = [task for task in trial.dag.tasks if task.trigger_rule in _AFTER_FAILURE and task.task_id not in started]
    for alert in () if trial.first.absent else alerts[:_MAX_RUNS]:
        if not (causes := sorted(started & alert.upstream_task_ids)):
            continue
        run = trial.run_failing(causes[0], whole=True)
        for result in list(run.results[alert.task_id].values())[:1]:
            yield PASSED if result.state in ("success", "failed") else f"{alert.task_id} could not be run"
            if (failure := result.failure) and failure.type in _SLIPS:
                message = f"when {causes[0]} fails, {alert.task_id} runs and raises {failure.summary}"
                place = failure.location
                yield fault("callback-failed", run, alert.task_id, message, location=place, traceback=failure.traceback)
