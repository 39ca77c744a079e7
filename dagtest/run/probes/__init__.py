"""Probes try a DAG in the situations that one green run hides. A probe is one file here, and one rule in rules/runs."""

from collections.abc import Callable

from dagtest.airflow.state import ActiveRun
from dagtest.model.probes import ProbeFault, ProbeName, ProbeResult
from dagtest.run.probes import (
    failure_callbacks,
    failure_tasks,
    hidden_failures,
    late_run,
    lost_history,
    lost_objects,
    null_columns,
    odd_dates,
    repeated_keys,
    rerun,
    shared_slots,
    skipped_gates,
    swallowed_writes,
    uncommitted_writes,
    unread_fields,
    window_edges,
    windows,
)
from dagtest.run.probes.trial import Findings, Trial
from dagtest.run.replay import Replay

# The first two go on from the data that the ordinary run left. The others start afresh.
_PROBES: dict[ProbeName, tuple[Callable[[Trial], Findings], ...]] = {
    "rerun": (rerun.probe,),
    "rows": (uncommitted_writes.probe, unread_fields.probe, null_columns.probe, repeated_keys.probe),
    "next interval": (lost_history.probe, lost_objects.probe, shared_slots.probe),
    "late run": (late_run.probe,),
    "calendar": (window_edges.probe, windows.probe, skipped_gates.probe, odd_dates.probe),
    "failure": (swallowed_writes.probe, hidden_failures.probe, failure_callbacks.probe, failure_tasks.probe),
}


def probe(replay: Replay, first: ActiveRun) -> list[ProbeResult]:
    """Try what the request asks for, on a DAG that has just had its ordinary run."""
    trial, results = Trial(replay, first), []
    for name, probes in _PROBES.items():
        is_wanted = replay.request.probe or name == "rerun"
        if is_wanted and (found := [item for each in probes for item in each(trial)]):
            faults = [item for item in found if isinstance(item, ProbeFault)]
            reasons = dict.fromkeys(item for item in found if isinstance(item, str))
            results.append(ProbeResult(probe=name, faults=faults, not_judged=list(reasons)))
    return results
