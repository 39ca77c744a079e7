"""Looks for rows on the edge between two intervals. Just one of the two runs must take them."""

import re
from datetime import datetime
from typing import Any

from dagtest.run.probes.statements import dialect_of
from dagtest.run.probes.time_windows import TimeWindow, ask, time_windows
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault

_TAKES_A_ROW_ONCE = re.compile(
    r"\b(MERGE|ON\s+CONFLICT|ON\s+DUPLICATE|REPLACE\s+INTO|IGNORE|NOT\s+EXISTS\s*\(|NOT\s+IN|ROW_NUMBER|EXCEPT)"
    r"|\bDELETE\b[^;]*(\bBETWEEN\b|\bUSING\b|\bIN\b|[<>])",
    re.IGNORECASE,
)


def probe(trial: Trial) -> Findings:
    plan, blamed = trial.plan, set()
    if plan.kind != "scheduled" or not (trial.writers and plan.start and plan.end) or plan.start == plan.end:
        return
    for (task, _, column), window in time_windows(trial, trial.first).items():
        is_interval = (window.start, window.end) in ((plan.start, plan.end), (_day(plan.start), _day(plan.end)))
        if task in blamed or not is_interval or window.start == window.end or not trial.fed_by(task):
            continue
        yield PASSED
        if window.includes_start != window.includes_end or (window.includes_end and _allows_overlap(trial, task)):
            continue
        if rows := _rows_on_edges(trial, task, window):
            blamed.add(task)
            effect = "two runs take" if window.includes_end else "no run takes"
            message = f"{effect} the rows whose {column} lies on the edge between two intervals"
            shown = evidence("such rows", list(rows[0]), [list(row.values()) for row in rows])
            yield fault("window-gap", trial.first, task, message, shown, is_certain=False)


def _day(moment: datetime) -> datetime:
    """As `ds` gives it."""
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


def _allows_overlap(trial: Trial, task: str) -> bool:
    """Whether a row that comes twice may be stored once, or only the latest run's result is kept."""
    is_kept = any(touch.mode == "append" or trial.names_date(touch.uri) for touch in trial.fed_by(task))
    return not is_kept or any(_TAKES_A_ROW_ONCE.search(sql) for one in trial.first.all_results() for sql in one.sql)


def _rows_on_edges(trial: Trial, task: str, window: TimeWindow) -> list[dict[str, Any]]:
    from dagtest_sqlglot import exp

    edges = [exp.EQ(this=test.this.copy(), expression=test.expression.copy()) for test in window.tests]
    query = exp.select(window.tests[0].this.as_("edge")).where(exp.or_(*edges))
    for part in ("from_", "joins"):
        query.set(part, window.select.copy().args.get(part))
    rows = ask(trial, dialect_of(next(iter(trial.first.results[task].values()))) or "", query)
    # Generated times lie on the edge itself, which real ones may never do. A date always has rows there.
    return [row for row in rows if not (trial.generated and isinstance(row["edge"], datetime))]
