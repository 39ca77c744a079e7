"""The results of dry runs, in words."""

from collections.abc import Sequence
from textwrap import dedent

from msgspec.structs import replace

from dagtest.model.findings import Detail, Finding
from dagtest.model.obstacles import ErrorInfo
from dagtest.model.report import Report
from dagtest.model.runs import DagRun, TaskResult, Touch
from dagtest.report.words import clip, count, place, scope

LOG_LINES = 20
LOG_WIDTH = 160
CASE_TITLE = "the smallest failing input, to save as a test"


def all_runs(report: Report) -> list[DagRun]:
    """Each run, followed by those that it triggered."""
    return [each for run in report.runs for each in run.with_triggered()]


def task_name(result: TaskResult) -> str:
    return result.task if result.map_index < 0 else f"{result.task}[{result.map_index}]"


def net_touches(result: TaskResult) -> list[Touch]:
    """One read and one write of each table at most, however many statements the task sent."""
    touches: dict[tuple[str, bool], Touch] = {}
    for touch in result.touches:
        key = touch.uri, touch.mode == "read"
        if (earlier := touches.get(key)) and touch.mode not in ("read", "replace", "drop"):
            touch = replace(
                touch,
                mode="replace" if earlier.mode in ("create", "replace", "drop") else touch.mode,
                added=earlier.added + touch.added,
                changed=earlier.changed + touch.changed,
                removed=earlier.removed + touch.removed,
            )
        touches[key] = touch
    return list(touches.values())


def describe_touch(touch: Touch) -> str:
    if touch.mode == "read":
        return f"read {touch.uri}"
    if touch.mode == "drop":
        return f"dropped {touch.uri}"
    effect = describe_effect(touch)
    return f"wrote {touch.uri} ({effect})" if effect else f"wrote {touch.uri}"


def describe_effect(touch: Touch) -> str:
    """How many rows a write changed or, where it made the table anew, left there."""
    changes = {"added": touch.added, "changed": touch.changed, "removed": touch.removed}
    effect = ", ".join(f"{rows:,} {verb}" for verb, rows in changes.items() if rows)
    if touch.rows is None:
        return effect
    return count(touch.rows, "row") if touch.mode in ("create", "replace") else effect or "no row changed"


def describe_error(error: ErrorInfo | None) -> str:
    """What was raised, and where."""
    if not error:
        return ""
    message = clip(error.message.strip().partition("\n")[0], LOG_WIDTH)
    return f"{error.type}{': ' if message else ''}{message} ({place(error.path, error.line)})"


def describe_state(result: TaskResult, remedy: bool = True) -> str:
    """Why a task did not pass; empty if it did."""
    if result.state == "success":
        return ""
    if result.state == "upstream_failed":
        return "not run: an upstream task failed"
    state = result.state.replace("_", " ")
    reason = result.reason or (result.failure and result.failure.summary)
    if result.cause == "unconfirmed":
        state, reason = "unconfirmed", f"{describe_error(result.error)}, perhaps only here: {reason}"
    advice = f"; {result.remedy}" if remedy and result.remedy else ""
    return f"{state}: {reason}{advice}" if reason else state


def tidy_sql(sql: str) -> str:
    """Take off the indentation that SQL has from its place in a Python file."""
    first, _, rest = sql.partition("\n")
    return (f"{first.strip()}\n{dedent(rest)}" if first.strip() else dedent(rest)).strip("\n").rstrip()


def log_without(log: str, statements: Sequence[str]) -> str:
    """Operators log the SQL that they send. Where it is shown beside the log, once is enough."""
    for sql in statements:
        if "\n" in sql.strip():
            log = log.replace(sql.strip(), "<SQL>")
    return "\n".join(row for row in log.split("\n") if row.strip())


def failure_details(result: TaskResult) -> list[Detail]:
    """The user's frames, the last SQL that the task sent, the end of its log, and what fuzzing found."""
    log = [clip(row, LOG_WIDTH) for row in log_without(result.log, result.sql[-1:]).split("\n")]
    log_title = "log" if len(log) <= LOG_LINES else f"log, last {LOG_LINES} of {len(log)} lines"
    details = {
        "traceback": result.failure.traceback if result.failure else "",
        "SQL": tidy_sql(result.sql[-1]) if result.sql else "",
        log_title: "\n".join(log[-LOG_LINES:]),
        CASE_TITLE: result.case or "",
    }
    return [Detail(title, text) for title, text in details.items() if text.strip()]


def explanation(finding: Finding) -> str:
    """A finding's message, scope and remedy, for formats that show its place themselves."""
    parts = [finding.message, *scope(finding)]
    if finding.help:
        parts.append(f"help: {finding.help}")
    parts += [f"{detail.title}:\n{detail.text}" for detail in finding.details if detail.title == CASE_TITLE]
    return "\n".join(parts)


def detailed_findings(report: Report) -> list[Finding]:
    """The findings, where those of failed tasks carry what the dry run saw."""
    failed = {
        (run.dag, result.task): result
        for run in reversed(all_runs(report))
        for result in reversed(run.tasks)
        if result.state == "failed"
    }
    findings = []
    for finding in report.findings:
        result = None if finding.details else failed.pop((finding.dag or "", finding.task or ""), None)
        findings.append(replace(finding, details=failure_details(result)) if result else finding)
    return findings
