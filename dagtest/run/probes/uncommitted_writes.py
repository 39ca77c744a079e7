"""Looks for rows that a task wrote and never committed. Drivers drop those without a word."""

from dagtest.run.probes.trial import Findings, Trial, fault


def probe(trial: Trial) -> Findings:
    losers = {one.task: one for one in trial.first.all_results() if trial.has_finished(one) and one.uncommitted}
    # Code that rolls back may write only to try a statement out.
    if not losers or "rollback" in trial.text.lower():
        return
    for task_id, result in losers.items():
        message = f"{task_id} succeeds, but its write to {result.uncommitted[0]} is never committed, and so is lost"
        yield fault("write-not-committed", trial.first, task_id, message)
