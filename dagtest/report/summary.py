"""Counting what passed, what failed and what was not checked."""

from collections import Counter, defaultdict
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from dagtest.model.findings import Finding, NotChecked, Severity
from dagtest.model.report import Report
from dagtest.report.results import all_runs
from dagtest.report.words import count, place


class Summary(Struct, kw_only=True):
    """`passed` and `failed` count files after a check, and tasks after a dry run."""

    files: int
    dags: int
    tasks: int
    errors: int
    warnings: int
    passed: int
    failed: int
    not_checked: int
    skipped: int = 0
    assumed: int = 0
    """How many of the tasks that passed did so on guessed, generated or made-up data."""


class FileOutcome(Struct):
    findings: list[Finding] = field(default_factory=list)
    gaps: list[NotChecked] = field(default_factory=list)
    failed: bool = False

    @property
    def passed(self) -> bool:
        return not (self.failed or self.gaps)


def file_outcomes(report: Report) -> dict[str, FileOutcome]:
    """Give each DAG file all that concerns it, wherever the cause lies. What concerns none stays with its own file."""
    outcomes: dict[str, FileOutcome] = defaultdict(FileOutcome, {path: FileOutcome() for path in report.files})
    dag_paths = {dag.dag_id: dag.path for dag in report.dags}
    files = set(report.files)

    def owners(item: Finding | NotChecked, *others: str) -> set[str]:
        concerned = files.intersection([item.path, dag_paths.get(item.dag or ""), *others])
        return concerned or {item.path or "."}

    for finding in report.findings:
        for path in owners(finding, *finding.affects):
            outcomes[path].findings.append(finding)
            outcomes[path].failed |= report.strict or finding.severity is Severity.ERROR
    for gap in report.not_checked:
        for path in owners(gap, gap.file or ""):
            outcomes[path].gaps.append(gap)
    return dict(sorted(outcomes.items()))


def other_gaps(report: Report) -> list[NotChecked]:
    """What was not checked, apart from the tasks that a dry run already lists as not run."""
    listed = {(run.dag, task.task) for run in all_runs(report) for task in run.tasks if task.state == "not_run"}
    return [gap for gap in report.not_checked if (gap.dag, gap.task) not in listed]


def without_tasks(report: Report) -> Report:
    """What is left to tell once each task's result has been shown."""
    failed = {(run.dag, task.task) for run in all_runs(report) for task in run.tasks if task.state == "failed"}
    findings = [finding for finding in report.findings if (finding.dag, finding.task) not in failed]
    return replace(report, findings=findings, not_checked=other_gaps(report))


def summarise(report: Report) -> Summary:
    runs = all_runs(report)
    states = Counter(task.state for run in runs for task in run.tasks)
    if runs:
        passed, failed = states["success"], states["failed"]
        dags, tasks = {run.dag for run in runs}, states.total()
    else:
        outcomes = file_outcomes(report)
        passed = sum(outcomes[path].passed for path in report.files)
        failed = sum(outcome.failed for outcome in outcomes.values())
        dags = {dag.dag_id for dag in report.dags}
        tasks = len({(dag.dag_id, task.task_id) for dag in report.dags for task in dag.tasks})
    errors = sum(finding.severity is Severity.ERROR for finding in report.findings)
    return Summary(
        files=len(report.files),
        dags=len(dags),
        tasks=tasks,
        errors=errors,
        warnings=len(report.findings) - errors,
        passed=passed,
        failed=failed,
        not_checked=states["not_run"] + states["upstream_failed"] + len(other_gaps(report)),
        skipped=states["skipped"],
        assumed=sum(task.state == "success" and bool(task.assumed) for run in runs for task in run.tasks),
    )


def verdict(report: Report) -> Literal["error", "warning", "gap", "passed"]:
    if report.findings:
        return "error" if report.failed else "warning"
    return "gap" if report.not_checked else "passed"


def summary_parts(report: Report) -> tuple[str, str]:
    """The last line of a report: what was looked at, and how that went."""
    if not (report.files or report.findings or report.not_checked or report.runs):
        return "", "nothing to check: no DAG file is affected"
    total = summarise(report)
    outcome = _run_outcome(total) if report.runs else _check_outcome(total)
    if report.baselined:
        outcome += f"; the baseline hides {count(report.baselined, 'finding')}"
    named = sorted({run.env for run in report.runs} - {"default"})
    where = " and ".join(named) or count(len(report.envs), "environment")
    sizes = f"{count(total.files, 'file')}, {count(total.dags, 'DAG')}, {count(total.tasks, 'task')}"
    return f"{sizes} in {where} ({report.preset}): ", outcome


def _check_outcome(total: Summary) -> str:
    return f"{_findings(total)}, {total.not_checked} not checked; {count(total.passed, 'file')} passed"


def _run_outcome(total: Summary) -> str:
    skipped = f"{total.skipped} skipped, " if total.skipped else ""
    assumed = f" ({total.assumed} on assumptions)" if total.assumed else ""
    tasks = f"{total.passed} passed{assumed}, {total.failed} failed, {skipped}{total.not_checked} not checked"
    return f"{tasks}; {_findings(total)}" if total.errors or total.warnings else tasks


def _findings(total: Summary) -> str:
    return f"{count(total.errors, 'error')}, {count(total.warnings, 'warning')}"


def told(gap: NotChecked) -> str:
    return f"{gap.reason}; {gap.remedy}" if gap.remedy else gap.reason


def group_gaps(gaps: list[NotChecked]) -> dict[str, list[NotChecked]]:
    """Group by reason and remedy, the commonest first."""
    groups = defaultdict(list)
    for gap in gaps:
        groups[told(gap)].append(gap)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def gap_places(gaps: list[NotChecked]) -> list[str]:
    return list(dict.fromkeys(filter(None, (place(gap.path, gap.line) or gap.dag for gap in gaps))))
