"""A data diff in words and as a table, for every format."""

from collections.abc import Iterator, Sequence
from typing import Any

from dagtest.model.data_diffs import DataDiff
from dagtest.model.report import Report
from dagtest.report.spans import Span, line
from dagtest.report.words import cell_text, clip, count, listing, one_line

_LINE_WIDTH = 200
_STYLES = {"-": "error", "+": "passed"}


def conclusion(diffs: Sequence[DataDiff]) -> str:
    same, unknown = (sum(diff.outcome == outcome for diff in diffs) for outcome in ("same", "not_compared"))
    rest = f"; {unknown} could not be compared" if unknown else ""
    if differing := len(diffs) - same - unknown:
        return f"The data changes in {differing} of {_outputs(len(diffs))}{rest}."
    if same:
        return f"No data changes in the {_outputs(same)} compared{rest}."
    return "No written data could be compared."


def caveat(report: Report) -> str:
    """What the diff cannot know."""
    stopped = sum(task.state in ("failed", "not_run", "upstream_failed") for run in report.runs for task in run.tasks)
    return f"What {count(stopped, 'task')} that did not finish would write is unknown." if stopped else ""


def headline(diff: DataDiff) -> str:
    if diff.outcome in ("same", "not_compared"):
        return f"the same {count(diff.rows_after, 'row')}" if diff.outcome == "same" else "not compared"
    if diff.outcome != "changed":
        return (
            f"newly written, with {count(diff.rows_after, 'row')}" if diff.outcome == "added" else "no longer written"
        )
    parts = [
        f"{count(diff.changed_rows, 'row')} changed in {listing(diff.changed_columns)}" if diff.changed_rows else "",
        f"{count(diff.added_rows, 'row')} added" if diff.added_rows else "",
        f"{count(diff.removed_rows, 'row')} removed" if diff.removed_rows else "",
        f"gains {listing(diff.added_columns)}" if diff.added_columns else "",
        f"loses {listing(diff.removed_columns)}" if diff.removed_columns else "",
    ]
    sizes = f"{diff.rows_before:,} → " if diff.rows_before != diff.rows_after else ""
    return f"{'; '.join(filter(None, parts))} ({sizes}{count(diff.rows_after, 'row')})".lstrip()


def table_lines(diff: DataDiff) -> list[str]:
    """A header, then each row as it was, after `-`, and as it is, after `+`."""
    if not diff.rows:
        return []
    rows = [[" ", *map(cell_text, diff.columns)]]
    for row in diff.rows:
        for mark, cells, absent in (("-", row.before, diff.added_columns), ("+", row.after, diff.removed_columns)):
            if cells is not None:
                rows.append([mark, *_cells(diff, cells, absent)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows]
    hidden = diff.changed_rows + diff.added_rows + diff.removed_rows - len(diff.rows)
    return [*lines, f"   and {hidden:,} more"] if hidden > 0 else lines


def data_diff_spans(report: Report) -> Iterator[Span]:
    if report.data_diffs is None or not report.runs:
        return
    for diff in report.data_diffs:
        yield from line((diff.uri, "title"), (f"  by {writer(diff)}: ", "faint"), headline(diff))
        for note in diff.notes:
            yield from line("  ", (note, "faint"))
        for text in table_lines(diff):
            yield from line(("  | ", "margin"), (text, _STYLES.get(text[:1], "")))
    yield from line((f"{conclusion(report.data_diffs)} {caveat(report)}".rstrip(), "title"))
    yield from line()


def writer(diff: DataDiff) -> str:
    return diff.dag if diff.env == "default" else f"{diff.dag} in {diff.env}"


def _cells(diff: DataDiff, values: list[Any], absent: list[str]) -> list[str]:
    """An object's lines are shown at more length than a table's cells, as the change may lie anywhere in them."""
    if len(values) == 1 and isinstance(values[0], str):
        return [clip(one_line(values[0]), _LINE_WIDTH)]
    return ["" if name in absent else cell_text(value) for name, value in zip(diff.columns, values, strict=True)]


def _outputs(number: int) -> str:
    return "1 table or object" if number == 1 else f"{number:,} tables and objects"
