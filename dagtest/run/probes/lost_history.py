"""Runs the next interval. It must leave the rows of the one before in a table that is kept by date."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Any

from dagtest.airflow.schedule import Plan
from dagtest.model.runs import TableSample, TaskResult
from dagtest.run.probes.compare import HOLDS_NO_HISTORY, Row, as_moment
from dagtest.run.probes.statements import mentions, short_name, trees
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, reads, writes

_REMOVES = re.compile(r"\b(DELETE|TRUNCATE)\b", re.IGNORECASE)


def probe(trial: Trial) -> Findings:
    following = trial.following
    if following is None or not trial.writers:
        return
    yield from trial.lack_of_data()
    dated = [(table, index) for table in trial.tables for index in _dated_columns(trial.plan, table, table.rows)]
    if dated:
        yield PASSED
    kept = {(table.uri, index): _why_kept(trial, table, index) for table, index in dated if _removers(trial, table.uri)}
    if not any(kept.values()):
        return
    # Rows that were there before, or were generated, may be stale ones that the next run is right to replace.
    old = {(table.uri, repr(row)) for table in trial.restart_with_supplied_rows() for row in table.rows}
    written = trial.read(trial.replay.run(trial.plan, "next interval"))
    second = trial.replay.run(following, "next interval")
    for uri, left in trial.read(second).items():
        if uri not in written or written[uri].columns != left.columns:
            continue
        new = [row for row in written[uri].rows if (uri, repr(row)) not in old]
        for index, day in _dated_columns(trial.plan, left, new).items():
            if (reason := kept.get((uri, index))) and all(row[index] != day for row in left.rows):
                message = f"each run removes from {uri} the rows of the run before, though {reason[0]}"
                title = f"there after the run of {trial.plan.name}, and gone after that of {following.name}"
                lost = evidence(title, left.columns, [row for row in new if row[index] == day])
                yield fault("history-lost", second, _removers(trial, uri)[0].task, message, lost, is_certain=reason[1])
                break


def _dated_columns(plan: Plan, table: TableSample, rows: list[Row]) -> dict[int, Any]:
    """Each column that dates rows by the run, with the latest such value. A time of day must be the run's own."""
    latest = {}
    for index in range(len(table.columns)):
        values = {at: row[index] for row in rows if (at := as_moment(row[index]))}
        near = [at for at in values if plan.date - timedelta(days=2) < at <= plan.run_after]
        if own := [at for at in near if _is_day(at) or at in (plan.start, plan.end)]:
            latest[index] = values[max(own)]
    return latest


def _is_day(moment: datetime) -> bool:
    return moment.time() == time()


def _removers(trial: Trial, uri: str) -> list[TaskResult]:
    """The tasks that can remove rows from a table, whether or not they found any."""
    return [
        result
        for result in trial.first.all_results()
        if trial.has_finished(result)
        and any(
            touch.uri == uri and (touch.removed or touch.mode in ("replace", "drop") or _deletes(result))
            for touch in writes(result)
        )
    ]


def _deletes(result: TaskResult) -> bool:
    return any(map(_REMOVES.search, result.sql))


def _why_kept(trial: Trial, table: TableSample, index: int) -> tuple[str, bool] | None:
    """What shows that a table is meant to hold many dates, and whether that is certain."""
    uri, column, removers = table.uri, table.columns[index], _removers(trial, table.uri)
    if HOLDS_NO_HISTORY.search(uri):
        return None
    conditions = [condition for result in removers for condition in _removal_conditions(result, uri, column)]
    if conditions:
        return (f"it picks the rows to replace by {column}", True) if all(conditions) else None
    # A table that the run goes on to read may be a staging table, which often copies its target's keys.
    later = {task for result in removers for task in trial.dag.task_dict[result.task].get_flat_relative_ids()}
    readers = (result for result in trial.first.all_results() if result.task in later or result in removers)
    if any(uri in reads(result) and {touch.uri for touch in writes(result)} - {uri} for result in readers):
        return None
    if column in trial.partition_keys[uri]:
        return f"the table is partitioned by {column}", False
    if column in trial.primary_keys[uri]:
        return f"{column} is part of the table's key", False
    if len({row[index] for row in table.rows}) == 1 and _earlier_days(trial, uri, column) > 1:
        return f"its test data holds several values of {column}", False
    return None


def _removal_conditions(result: TaskResult, uri: str, column: str) -> Iterator[bool]:
    """For each DELETE or MERGE that removes rows by this column: False if it is a clean-up of older ones."""
    from dagtest_sqlglot import exp

    for tree in trees(result):
        if not isinstance(tree, exp.Delete | exp.Merge) or tree.this.name.lower() != short_name(uri).lower():
            continue
        if isinstance(tree, exp.Delete):
            conditions = [tree.args.get("where")]
        else:
            unmatched = [when for when in tree.find_all(exp.When) if when.args.get("source")]
            conditions = [tree.args.get("on"), *(when.args.get("condition") for when in unmatched)] if unmatched else []
        tests = [test for one in filter(None, conditions) for test in one.find_all(exp.Predicate)]
        if kinds := {type(test) for test in tests if test.this and mentions(test.sql(), column)}:
            is_clean_up = kinds & {exp.LT, exp.LTE, exp.NEQ} and not kinds & {exp.GT, exp.GTE}
            yield not is_clean_up


def _earlier_days(trial: Trial, uri: str, column: str) -> int:
    """How many values the column has in the supplied data."""
    tables = (table for table in trial.supplied if table.uri == uri and column in table.columns)
    return len({str(row[table.columns.index(column)]) for table in tables for row in table.rows})
