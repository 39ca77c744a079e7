"""Fails a task ahead of one that runs whatever happens. The last tasks alone decide whether a run is green."""

from typing import Any

from dagtest.airflow.state import ActiveRun
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault

_RUNS_ANYWAY = ("all_done", "none_skipped", "all_done_min_one_success")
_MAX_RUNS = 3


def probe(trial: Trial) -> Findings:
    dag, first = trial.dag, trial.first
    last = [task for task in dag.leaves if task.trigger_rule in _RUNS_ANYWAY and not task.is_teardown]
    if first.absent or dag.on_success_callback:
        return
    for leaf in last[:_MAX_RUNS]:
        above = leaf.get_flat_relative_ids(upstream=True)
        ran = [result.task for result in first.all_results() if trial.has_finished(result) and result.tries]
        silent = [task_id for task_id in ran if task_id in above and not _tells_someone(dag.task_dict[task_id])]
        if not silent:
            continue
        # A failed write is the one that matters most.
        task_id = next((result.task for result in trial.writers.values() if result.task in silent), silent[-1])
        run = trial.run_failing(task_id, whole=True)
        states = {result.task: result.state for result in run.all_results()}
        if states[task_id] != "failed" or states[leaf.task_id] == "not_run":
            yield f"what {leaf.task_id} does after a failure could not be run"
        elif run.state == "success" and not _is_handled(first, run):
            message = f"when {task_id} fails, the run still ends green, since its last task {leaf.task_id} succeeds"
            rows = [(name, state) for name, state in states.items() if state != "success" or name == leaf.task_id]
            shown = evidence("states in that run", ["task", "state"], [rows[0], *rows[1:][-4:]])
            yield fault("failure-hidden", run, leaf.task_id, message, shown, is_certain=False)
        yield PASSED


def _tells_someone(task: Any) -> bool:
    return bool(task.on_failure_callback or (task.email and task.email_on_failure))


def _is_handled(first: ActiveRun, run: ActiveRun) -> bool:
    """Whether the failure starts a task that otherwise does not run, such as an alert."""
    skipped = {result.task for result in first.all_results() if result.state == "skipped"}
    return any(result.task in skipped and result.tries for result in run.all_results())
