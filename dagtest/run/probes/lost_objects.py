"""Runs the next interval. It must leave the objects that the one before put in a dated partition."""

import re

from dagtest.run.probes.compare import HOLDS_NO_HISTORY, partition_of
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, reads
from dagtest.run.tables import contents

_REMOVES = re.compile(r"delete|remove|unlink|\brm\b|cleanpath", re.IGNORECASE)


def probe(trial: Trial) -> Findings:
    # What the run goes on to read may only be passing through.
    read = {uri for result in trial.first.all_results() for uri in reads(result)}
    kept = [uri for uri in trial.written if trial.names_date(partition_of(uri)) and uri not in read]
    kept = [uri for uri in kept if not HOLDS_NO_HISTORY.search(uri)]
    if not (kept and trial.following and _REMOVES.search(trial.text)):
        return
    trial.replay.restart()
    trial.replay.run(trial.plan, "next interval")
    there = [one.uri for one in contents(trial.fakes, kept, 0)]
    second = trial.replay.run(trial.following, "next interval")
    lost = sorted(set(there) - {one.uri for one in contents(trial.fakes, there, 0)})
    yield PASSED
    for result in second.all_results():
        if removed := [touch.uri for touch in result.touches if touch.mode == "drop" and touch.uri in lost]:
            message = f"each run removes what the run before wrote to its own partition, such as {removed[0]}"
            shown = evidence(f"gone after the run of {second.plan.name}", ["object"], [[uri] for uri in removed])
            yield fault("history-lost", second, result.task, message, shown, is_certain=False)
