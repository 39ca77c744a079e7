"""GitHub-flavoured Markdown, for a step summary or a pull-request comment."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from dagtest.model.data_diffs import DataDiff
from dagtest.model.findings import Finding, Severity
from dagtest.model.report import Report
from dagtest.model.runs import DagRun
from dagtest.report.changes import DagChange, changes
from dagtest.report.data_diffs import caveat, conclusion, headline, table_lines, writer
from dagtest.report.results import all_runs, detailed_findings
from dagtest.report.spans import plain
from dagtest.report.summary import gap_places, group_gaps, other_gaps, summary_parts, verdict
from dagtest.report.text_runs import run_spans
from dagtest.report.words import count, listing, one_line, place, printable, scope

# GitHub drops a step summary above 1 MiB.
MAX_BYTES = 1_000_000
MAX_NAMES = 20
VERDICTS = {"error": "❌ failed", "warning": "⚠️ warnings", "gap": "➖ not all was checked", "passed": "✅ passed"}
_RUN_MARKS = {"failed": "❌", "not_run": "➖"}

_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")


def format_report(report: Report) -> str:
    page, size = [], 0
    for block in _blocks(report):
        size += len(block.encode()) + 2
        if size > MAX_BYTES:
            page.append("*The rest is left out: the report is longer than GitHub shows.*")
            break
        page.append(block)
    return "\n\n".join(page) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    command = "run" if report.runs or report.data_diffs is not None else "check"
    yield f"## dagtest {command}: {VERDICTS[verdict(report)]}"
    subject, outcome = summary_parts(report)
    yield f"{subject}**{outcome}**"
    if report.findings:
        yield "### Findings"
        yield from map(_finding, detailed_findings(report))
    if report.before is not None:
        yield "### What this change does"
        yield from _change_blocks(report)
    if report.data_diffs is not None and report.runs:
        yield "### What this change does to the data"
        yield f"**{conclusion(report.data_diffs)}** {caveat(report)}".rstrip()
        yield from map(_data_diff, sorted(report.data_diffs, key=lambda diff: not diff.rows))
    if report.runs:
        yield "### Dry runs"
        yield from map(_run, all_runs(report))
    if gaps := other_gaps(report):
        yield "### Not checked"
        for reason, group in group_gaps(gaps).items():
            yield f"- Not checked: {_text(reason)} {_names(gap_places(group))}".rstrip()


def _finding(finding: Finding) -> str:
    mark = "❌" if finding.severity is Severity.ERROR else "⚠️"
    message, _, rest = finding.message.strip().partition("\n")
    where = "; ".join([_code(place(finding.path, finding.line)), *map(_text, scope(finding))])
    parts = [f"{mark} **{_text(finding.rule)}**: {_text(message)}", where]
    parts += [_fence(text) for text in ((finding.excerpt or "").strip(), rest) if text]
    parts += [_folded(f"Show {_text(detail.title)}", _fence(detail.text)) for detail in finding.details]
    if finding.help:
        parts.append(f"Help: {_text(' '.join(finding.help.splitlines()))}")
    return _item(parts)


def _run(run: DagRun) -> str:
    states = {result.state for result in run.tasks}
    mark = next((mark for state, mark in _RUN_MARKS.items() if state in states), "✅")
    where = "" if run.env == "default" else f" in {_text(run.env)}"
    return _folded(f"{mark} {_code(run.dag)}{where}, {count(len(run.tasks), 'task')}", _fence(plain(run_spans(run))))


def _data_diff(diff: DataDiff) -> str:
    parts = [f"{_code(diff.uri)}, by {_text(writer(diff))}: {_text('; '.join([headline(diff), *diff.notes]))}"]
    if lines := table_lines(diff):
        parts.append(_fence("\n".join(lines), "diff"))
    return _item(parts)


def _change_blocks(report: Report) -> Iterator[str]:
    found = changes(report)
    if not found:
        yield "No DAG, task, dependency, schedule, rendered SQL or written table changes."
    for dag_id, dag_changes in found.items():
        yield f"#### {_code(dag_id)}"
        for change, envs in sorted(dag_changes.items(), key=lambda item: bool(item[0].diff)):
            yield _change(change, "" if set(envs) >= set(report.envs) else f" (in {_text(listing(envs))})")


def _change(change: DagChange, where: str) -> str:
    if change.diff:
        return _item([_folded(f"{change.what} {_names(change.names)}{where}", _fence(change.diff, "diff"))])
    return f"- {change.what}{where}: {_names(change.names)}" if change.names else f"- {change.what}{where}"


def _item(parts: Iterable[str]) -> str:
    return "- " + indent("\n\n".join(parts), "  ").lstrip()


def _folded(title: str, body: str) -> str:
    return f"<details><summary>\n\n{title}\n\n</summary>\n\n{body}\n\n</details>"


def _names(names: Sequence[str]) -> str:
    return listing([_code(name) for name in names], MAX_NAMES)


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _code(text: str) -> str:
    ticks = _ticks(text, 1)
    padding = " " if "`" in text or not text else ""
    return f"{ticks}{padding}{one_line(text)}{padding}{ticks}"


def _fence(text: str, language: str = "text") -> str:
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{printable(text).rstrip()}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
