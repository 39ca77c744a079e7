"""Runs two intervals of one day or month. If each takes only its own rows, the second must not replace the first's."""

from datetime import datetime, time, timezone
from itertools import islice

from dagtest.airflow.state import ActiveRun
from dagtest.model.runs import TaskResult
from dagtest.run.probes.compare import HOLDS_NO_HISTORY
from dagtest.run.probes.statements import dated_statements, is_delete, mentions, short_name
from dagtest.run.probes.time_windows import DAY, time_windows
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, reads, writes
from dagtest.run.tables import is_table, written_uris


def probe(trial: Trial) -> Findings:
    if not trial.following or trial.step > 7 * DAY or not _slots(trial, trial.first):
        return
    day = trial.plan.date.date() if _runs_often(trial) else trial.plan.date.date().replace(day=1)
    plans = list(islice(trial.runs_from(datetime.combine(day, time(), timezone.utc)), 2))
    if len(plans) < 2 or not any(one.spans(trial.step) for one in time_windows(trial, trial.first).values()):
        return
    trial.replay.restart()
    (first, windows), (second, later) = (
        (run := trial.replay.run(plan, "next interval"), time_windows(trial, run)) for plan in plans
    )
    yield PASSED
    # Where each interval also gets an object of its own, the shared one is a marker or an index.
    earlier = _slots(trial, first) if set(written_uris([first])) == set(written_uris([second])) else {}
    for (uri, statement), writer in _slots(trial, second).items():
        places = [one for one in windows if one in later and any(fed.uri == uri for fed in trial.fed_by(one[0]))]
        if (uri, statement) in earlier and places and all(windows[one].spans(trial.step) for one in places):
            one, other = windows[places[0]], later[places[0]]
            if other.start > one.start:
                message = f"each run takes one interval of {places[0][2]}, and replaces the one before in {uri}"
                rows = [(first.plan.name, one.start, one.end), (second.plan.name, other.start, other.end)]
                shown = evidence("two runs that write to the same place", ["run", "from", "to"], rows)
                yield fault("history-lost", second, writer.task, message, shown, is_certain=False)
                return


def _runs_often(trial: Trial) -> bool:
    return trial.step <= DAY / 2


def _slots(trial: Trial, run: ActiveRun) -> dict[tuple[str, str], TaskResult]:
    """The dated objects that a run overwrites, and the tables that it clears by date, each with its DELETE."""
    # What the run reads is added to, or only passes through.
    read = {uri for result in run.all_results() for uri in reads(result)}
    slots = {}
    for result in filter(trial.has_finished, run.all_results()):
        for uri in {touch.uri for touch in writes(result) if touch.mode != "drop"} - read:
            deletes = (sql for sql in dated_statements(result) if is_delete(sql) and mentions(sql, short_name(uri)))
            for statement in deletes if is_table(uri) else [uri]:
                # Where runs are a day apart or more, lost_history judges the tables.
                is_shared = _runs_often(trial) or not (is_table(uri) or trial.names_day(uri))
                if is_shared and trial.names_date(statement) and not HOLDS_NO_HISTORY.search(uri):
                    slots[uri, statement] = result
    return slots
