"""Runs two intervals of one day. If each takes only its own rows, the second must not replace the whole day's."""

from datetime import datetime, time, timezone
from itertools import islice

from dagtest.airflow.state import ActiveRun
from dagtest.model.runs import TaskResult
from dagtest.run.probes.compare import HOLDS_NO_HISTORY
from dagtest.run.probes.statements import dated_statements, is_delete, mentions, short_name
from dagtest.run.probes.time_windows import DAY, TimeWindow, time_windows
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, reads, writers_of, writes
from dagtest.run.tables import is_table, written_uris


def probe(trial: Trial) -> Findings:
    if not trial.following or trial.step > DAY / 2 or not _slots(trial, trial.first):
        return
    midnight = datetime.combine(trial.plan.date.date(), time(), timezone.utc)
    plans = list(islice(trial.runs_from(midnight), 2))
    if len(plans) < 2 or not any(_is_one_step(trial, one) for one in time_windows(trial, trial.first).values()):
        return
    trial.replay.restart()
    (first, windows), (second, later) = (
        (run := trial.replay.run(plan, "next interval"), time_windows(trial, run)) for plan in plans
    )
    yield PASSED
    # Where each interval also gets an object of its own, the day's is a marker or an index.
    earlier = _slots(trial, first) if set(written_uris([first])) == set(written_uris([second])) else {}
    for (uri, statement), writer in _slots(trial, second).items():
        filler = trial.dag.task_dict[writers_of(second, uri)[-1].task]
        tasks = {filler.task_id, *filler.get_flat_relative_ids(upstream=True)}
        places = [place for place in windows if place[0] in tasks and place in later]
        if (uri, statement) in earlier and places and all(_is_one_step(trial, windows[one]) for one in places):
            one, other = windows[places[0]], later[places[0]]
            if other.start > one.start:
                message = f"each run takes only its own interval of {places[0][2]}, and replaces the whole day in {uri}"
                rows = [(first.plan.name, one.start, one.end), (second.plan.name, other.start, other.end)]
                shown = evidence("two runs that write to the same place", ["run", "from", "to"], rows)
                yield fault("history-lost", second, writer.task, message, shown, is_certain=False)
                return


def _is_one_step(trial: Trial, window: TimeWindow) -> bool:
    return abs(window.end - window.start - trial.step) <= trial.step / 8


def _slots(trial: Trial, run: ActiveRun) -> dict[tuple[str, str], TaskResult]:
    """The dated objects that a run overwrites, and the tables that it clears by date, each with its DELETE."""
    # What the run reads is added to, or only passes through.
    read = {uri for result in run.all_results() for uri in reads(result)}
    slots = {}
    for result in filter(trial.has_finished, run.all_results()):
        for uri in {touch.uri for touch in writes(result) if touch.mode != "drop"} - read:
            deletes = (sql for sql in dated_statements(result) if is_delete(sql) and mentions(sql, short_name(uri)))
            for statement in deletes if is_table(uri) else [uri]:
                if trial.names_date(statement) and not HOLDS_NO_HISTORY.search(uri):
                    slots[uri, statement] = result
    return slots
