"""Comparing what a DAG writes at two commits. The order of rows does not count."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from dagtest.model.data_diffs import DataDiff, RowDiff
from dagtest.model.runs import DagRun, TableSample
from dagtest.report.words import listing

MAX_SHOWN_ROWS = 20
_EXAMPLE_ROWS = 3

Row = dict[str, Any]


def run_diffs(before: DagRun | None, after: DagRun | None, control: DagRun | None = None) -> Iterator[DataDiff]:
    """`control` is a second run of the first commit. What differs between those two is not the change's doing."""
    run = after or before
    assert run is not None
    old, new, again = (
        {table.uri: table for table in each.written} if each else {} for each in (before, after, control)
    )
    passing_names = old.keys() - again.keys() if control else set()
    unfinished = _unfinished(before, after)
    for uri in sorted(old.keys() | new.keys()):
        diff = DataDiff(dag=run.dag, env=run.env, uri=uri, outcome="not_compared")
        if uri in passing_names or (passing_names and uri not in old):
            diff.notes = ["the DAG writes to other names in each run"]
        elif not (uri in old and uri in new) and (stopped := _stopped(after if uri in old else before)):
            when = "with" if uri in old else "before"
            diff.notes = [f"it was not written {when} the change, where {listing(sorted(stopped))} did not finish"]
        else:
            _compare(diff, old.get(uri), new.get(uri), again.get(uri))
            diff.notes += unfinished
            if any(_rests_on_guesses(each, uri) for each in (before, after) if each):
                diff.notes.append("its input is guessed or made up")
        yield diff


def _stopped(run: DagRun | None) -> set[str]:
    return {name for name, task in run.named_tasks() if task.state in ("failed", "not_run")} if run else set()


def _unfinished(before: DagRun | None, after: DagRun | None) -> list[str]:
    tasks = sorted(_stopped(before) ^ _stopped(after)) if before and after else []
    return [f"{listing(tasks)} finished at only one of the commits"] if tasks else []


def _rests_on_guesses(run: DagRun, uri: str) -> bool:
    return any(task.assumed and uri in (touch.uri for touch in task.touches) for _, task in run.named_tasks())


def _compare(diff: DataDiff, old: TableSample | None, new: TableSample | None, again: TableSample | None) -> None:
    old_columns, new_columns = (table.columns if table else [] for table in (old, new))
    diff.columns = list(dict.fromkeys([*new_columns, *old_columns]))
    diff.rows_before, diff.rows_after = (table.total if table else 0 for table in (old, new))
    if not (old and new):
        diff.outcome = "added" if new else "removed"
        diff.added_rows, diff.removed_rows = diff.rows_after, diff.rows_before
        diff.rows = [_row_diff(diff, None, row) for row in _rows(new)[:_EXAMPLE_ROWS]]
        return
    diff.added_columns = [name for name in new_columns if name not in old_columns]
    diff.removed_columns = [name for name in old_columns if name not in new_columns]
    has_other_columns = bool(diff.added_columns or diff.removed_columns)
    unsteady = _unsteady_columns(old, again) if again else []
    compared = [name for name in new_columns if name in old_columns and name not in unsteady]
    if obstacle := _obstacle(old, new, unsteady):
        diff.notes.append(obstacle)
        diff.outcome = "changed" if has_other_columns or (old.total != new.total and not unsteady) else "not_compared"
        return
    if unsteady:
        diff.notes.append(f"left out, as they differ in each run: {listing(unsteady)}")
    _compare_rows(diff, _rows(old), _rows(new), compared)
    diff.outcome = "changed" if diff.rows or has_other_columns else "same"
    if has_other_columns and not diff.rows:
        examples = (sorted(_rows(table), key=lambda row: repr(_key(row, compared))) for table in (old, new))
        diff.rows = [_row_diff(diff, *pair) for pair in list(zip(*examples, strict=True))[:_EXAMPLE_ROWS]]


def _obstacle(old: TableSample, new: TableSample, unsteady: list[str]) -> str | None:
    if cut := [table for table in (old, new) if len(table.rows) < table.total]:
        return f"it has more than the {len(cut[0].rows):,} rows that are compared"
    if not (old.rows or new.rows):
        return "it is empty at both commits; give the DAG's input some rows"
    return "it differs in each run, even with no change" if unsteady == old.columns else None


def _unsteady_columns(table: TableSample, again: TableSample) -> list[str]:
    rows, others = _rows(table), _rows(again)
    return [name for name in table.columns if _counts(rows, [name]) != _counts(others, [name])]


def _compare_rows(diff: DataDiff, old: list[Row], new: list[Row], columns: list[str]) -> None:
    removed, added = _surplus(old, new, columns), _surplus(new, old, columns)
    pairs = _pair_up(removed, added, _key_columns(old, new, columns) if removed and added else None)
    changed = [(before, after) for before, after in pairs if before and after]
    diff.changed_rows = len(changed)
    diff.added_rows, diff.removed_rows = len(added) - len(changed), len(removed) - len(changed)
    diff.changed_columns = [name for name in columns if any(_key(a, [name]) != _key(b, [name]) for a, b in changed)]
    diff.rows = [_row_diff(diff, *pair) for pair in pairs[:MAX_SHOWN_ROWS]]


def _surplus(rows: list[Row], others: list[Row], columns: list[str]) -> list[Row]:
    """The rows that the others lack, or hold fewer times."""
    left, surplus = _counts(others, columns), []
    for row in rows:
        left[key := _key(row, columns)] -= 1
        if left[key] < 0:
            surplus.append(row)
    return surplus


def _key_columns(old: list[Row], new: list[Row], columns: list[str]) -> list[str] | None:
    """Guess what identifies a row: the fewest leading columns, or else any one, that are unique at both commits."""
    kept = [name for name in columns if not _counts(old, [name]).keys().isdisjoint(_counts(new, [name]))]
    candidates = [kept[:size] for size in range(min(len(kept), 4) + 1)] + [[name] for name in kept[1:]]
    return next((key for key in candidates if all(len(_counts(rows, key)) == len(rows) for rows in (old, new))), None)


def _pair_up(removed: list[Row], added: list[Row], key: list[str] | None) -> list[tuple[Row | None, Row | None]]:
    if key is None:
        return [*((row, None) for row in removed), *((None, row) for row in added)]
    before, after = ({_key(row, key): row for row in rows} for rows in (removed, added))
    return [(before.get(name), after.get(name)) for name in before | after]


def _row_diff(diff: DataDiff, before: Row | None, after: Row | None) -> RowDiff:
    return RowDiff(*(None if row is None else list(map(row.get, diff.columns)) for row in (before, after)))


def _rows(table: TableSample | None) -> list[Row]:
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows] if table else []


def _counts(rows: list[Row], columns: Sequence[str]) -> Counter[Hashable]:
    return Counter(_key(row, columns) for row in rows)


def _key(row: Row, columns: Sequence[str]) -> Hashable:
    """Floats are rounded, as a sum's last digits depend on the order of its rows."""
    values = (row.get(name) for name in columns)
    return tuple(f"{value:.12g}" if isinstance(value, float) else repr(value) for value in values)
