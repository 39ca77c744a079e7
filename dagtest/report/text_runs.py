"""A dry run as people read it in a terminal."""

from collections.abc import Iterator

from dagtest.model.probes import ProbeResult
from dagtest.model.runs import DagRun, State, TableSample, TaskResult
from dagtest.report.results import (
    describe_error,
    describe_state,
    describe_touch,
    log_without,
    net_touches,
    task_name,
    tidy_sql,
)
from dagtest.report.spans import Span, block, dag_heading, line
from dagtest.report.words import cell_text, clip, count, moment

MARKS: dict[State, Span] = {
    "success": ("✓", "passed"),
    "failed": ("✗", "error"),
    "skipped": ("○", "faint"),
    "upstream_failed": ("-", "faint"),
    "not_run": ("-", "gap"),
}
ON_ASSUMPTIONS: Span = ("~", "passed")
LINE_WIDTH = 120
NAME_WIDTH = 48
MAX_TOUCHES = 10
MAX_ASSUMED = 2
FAILURE_WIDTH = 100


def run_spans(run: DagRun, verbose: bool = False, remedies: bool = True) -> Iterator[Span]:
    yield from dag_heading(run.dag, run.env, run.name or moment(run.date))
    width = min(NAME_WIDTH, max((len(task_name(result)) for result in run.tasks), default=0))
    for result in run.tasks:
        yield from _task_spans(result, width, verbose, remedies or verbose)
        if verbose:
            for sql in result.sql:
                yield from block(tidy_sql(sql), "    | ", "sql")
            if log := log_without(result.log, result.sql):
                yield from block(log, "    | ", "faint")
    for key, value in sorted(run.variables.items()):
        change = f"deleted {key}" if value is None else f"set {key} to {cell_text(value)}"
        yield from line("  ", (f"Variable: {change}", "faint"))
    if run.probes:
        yield from line("  ", ("probes:", "faint"), *(part for probe in run.probes for part in _probe_spans(probe)))
    for note in run.notes:
        yield from line("  ", (note, "faint"))
    for sample in run.shown:
        yield from line()
        yield from _table_spans(sample)


def _probe_spans(probe: ProbeResult) -> list[Span]:
    mark = MARKS["failed" if probe.faults else "not_run" if probe.not_judged else "success"]
    return [("  ", ""), mark, (f" {probe.probe}", "faint")]


def _task_spans(result: TaskResult, width: int, verbose: bool, remedies: bool) -> Iterator[Span]:
    """The task's facts follow its name on one line if they fit, and else one below the other."""
    took = _duration(result.seconds) if result.state in ("success", "failed") else ""
    mark = ON_ASSUMPTIONS if result.state == "success" and result.assumed else MARKS[result.state]
    head = [("  ", ""), mark, (f" {task_name(result):<{width}}", ""), (f"{took:>9}", "faint")]
    facts = _facts(result, verbose, remedies)
    indent = len(f"  ✓ {'':<{width}}{took:>9}")
    if indent + sum(len(f", {text}") for text, _ in facts) <= LINE_WIDTH:
        joined = [part for number, fact in enumerate(facts) for part in (", " if number else "  ", fact)]
        yield from line(*head, *joined)
    else:
        yield from line(*head, "  ", facts[0])
        for fact in facts[1:]:
            yield from line(" " * indent, "  ", fact)


def _facts(result: TaskResult, verbose: bool, remedies: bool) -> list[Span]:
    facts: list[Span]
    if result.state == "success":
        facts = [(describe_touch(touch), "") for touch in net_touches(result)]
        if len(facts) > MAX_TOUCHES + 1:
            facts[MAX_TOUCHES:] = [(f"and {len(facts) - MAX_TOUCHES} more", "faint")]
    elif result.state == "failed":
        # It is told in full further down, as a finding.
        facts = [(clip(describe_state(result).partition("\n")[0], FAILURE_WIDTH), "")]
    elif result.cause == "unconfirmed":
        advice = f"; {result.remedy}" if remedies else ""
        facts = [
            (f"unconfirmed: {describe_error(result.error)}", "warning"),
            (f"perhaps only here: {result.reason}{advice}", "gap"),
        ]
    else:
        facts = [(describe_state(result, remedies), MARKS[result.state][1])]
        facts += [(f"raised {describe_error(result.error)}", "faint")] if verbose and result.error else []
    if result.assumed and (verbose or result.state == "success"):
        shown = result.assumed if verbose else result.assumed[:MAX_ASSUMED]
        more = f" (and {len(result.assumed) - len(shown)} more)" if len(shown) < len(result.assumed) else ""
        facts += [(f"assumed: {each}{more * (each is shown[-1])}", "faint") for each in shown]
    facts += [(note, "faint") for note in result.notes]
    if result.tries > 1:
        facts.append((f"{result.tries} tries", "faint"))
    return facts


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _table_spans(sample: TableSample) -> Iterator[Span]:
    size = count(sample.total, "row")
    size = f"first {len(sample.rows)} of {size}" if len(sample.rows) < sample.total else size
    yield from line("  ", (sample.uri, "title"), (f"  {size}", "faint"))
    header, *rows = [[cell_text(value) for value in row] for row in (sample.columns, *sample.rows)]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=False)]
    rule = ["─" * width for width in widths]
    for cells, style in ((header, "title"), (rule, "faint"), *((row, "") for row in rows)):
        text = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=False))
        yield from line(("  | ", "margin"), (text.rstrip(), style))
