"""The report as people read it in a terminal."""

from collections.abc import Iterator
from unicodedata import combining, east_asian_width

from dagtest.model.findings import Finding, NotChecked
from dagtest.model.report import Report
from dagtest.report.data_diffs import data_diff_spans
from dagtest.report.next_steps import NextStep, next_steps
from dagtest.report.results import CASE_TITLE, all_runs, describe_error, detailed_findings
from dagtest.report.spans import Span, block, line, plain
from dagtest.report.summary import gap_places, group_gaps, other_gaps, summary_parts, verdict
from dagtest.report.text_runs import run_spans
from dagtest.report.words import clip, count, listing, one_line, place, scope

MAX_REASONS = 12
MAX_PLACES = 3
MAX_REMEDIES = 10
"""Past this many tasks, one list at the end takes the place of each task's own advice."""
EXCERPT_WIDTH = 160
INDENT = 4


def format_report(report: Report) -> str:
    return plain(report_spans(report))


def format_finding(finding: Finding) -> str:
    return plain(finding_spans(finding))


def report_spans(report: Report, verbose: bool = False) -> Iterator[Span]:
    runs = all_runs(report)
    is_short = sum(bool(task.needs) for run in runs for task in run.tasks) <= MAX_REMEDIES
    for run in runs:
        yield from run_spans(run, verbose, remedies=is_short)
        yield from line()
    yield from data_diff_spans(report)
    if gaps := other_gaps(report):
        yield from gap_spans(gaps, verbose)
        yield from line()
    for finding in detailed_findings(report):
        yield from finding_spans(finding)
        yield from line()
    if not is_short:
        yield from _step_spans(next_steps(runs))
    subject, outcome = summary_parts(report)
    yield from line(subject, (outcome, verdict(report)))


def _step_spans(steps: list[NextStep]) -> Iterator[Span]:
    yield from line(("To check more, supply these first:", "title"))
    width = len(count(steps[0].tasks, "task"))
    for step in steps:
        yield from line(
            f"  {count(step.tasks, 'task'):>{width}}  {one_line(step.reason)}", (f"; {step.remedy}", "help")
        )
    yield from line()


def finding_spans(finding: Finding) -> Iterator[Span]:
    severity = finding.severity.value
    indent = " " * max(2, len(str(finding.line or "")))
    margin = f"{indent} | "
    headline, _, rest = finding.message.strip().partition("\n")
    yield from line((f"{severity}[{finding.rule}]", severity), (f": {headline}", "title"))
    yield from line((f"{indent}--> ", "margin"), place(finding.path, finding.line))
    if finding.excerpt and finding.line:
        source, before_caret = _excerpt(finding.excerpt, finding.column)
        yield from line((margin.rstrip(), "margin"))
        yield from line((f"{finding.line:>{len(indent)}} | ", "margin"), source)
        if before_caret is not None:
            yield from line((margin, "margin"), " " * before_caret, ("^", severity))
    if rest:
        yield from block(rest, margin)
    bullet = (f"{indent} = ", "margin")
    for note in scope(finding):
        yield from line(bullet, note)
    for detail in finding.details:
        yield from line(bullet, (f"{detail.title}:", "title"))
        if detail.title == CASE_TITLE:
            # With no margin, so that it can be copied.
            yield from block(f"\n{detail.text}", "")
        else:
            yield from block(detail.text, f"{margin}  ", _detail_style(detail.title))
    if finding.help:
        advice, _, rest = finding.help.partition("\n")
        yield from line(bullet, ("help: ", "help"), advice)
        if rest:
            yield from block(rest, f"{margin}  ")


def _detail_style(title: str) -> str:
    if "SQL" in title:
        return "sql"
    return "faint" if title.startswith("log") else ""


def _excerpt(source: str, column: int | None) -> tuple[str, int | None]:
    """Cut a source line to a readable width, and count the terminal cells before its caret."""
    before = len(one_line(source[: column - 1]).expandtabs(INDENT)) if column else 0
    source = one_line(source.rstrip()).expandtabs(INDENT)
    surplus_indent = max(0, len(source) - len(source.lstrip()) - INDENT)
    start = min(surplus_indent, before) if column else surplus_indent
    shown = source[start:]
    if before - start >= EXCERPT_WIDTH:
        start = before - EXCERPT_WIDTH // 2
        shown = f"…{source[start + 1 :]}"
    return clip(shown, EXCERPT_WIDTH + 1), _cells(shown[: before - start]) if column else None


def _cells(text: str) -> int:
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in text if not combining(each))


def gap_spans(gaps: list[NotChecked], verbose: bool) -> Iterator[Span]:
    groups = list(group_gaps(gaps).items())
    shown = groups if verbose else groups[:MAX_REASONS]
    for reason, group in shown:
        yield from line(("not checked", "gap"), f": {reason}")
        if (error := group[0].error) and (verbose or group[0].cause == "unconfirmed"):
            yield from line(("  = ", "margin"), f"raised {describe_error(error)}")
        if places := gap_places(group):
            yield from line(("  --> ", "margin"), (listing(places, len(places) if verbose else MAX_PLACES), "faint"))
    if hidden := groups[len(shown) :]:
        left = sum(len(group) for _, group in hidden)
        yield from line(("not checked", "gap"), f": {left} more, for {count(len(hidden), 'reason')}; see --verbose")
