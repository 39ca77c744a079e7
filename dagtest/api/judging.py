"""From a snapshot to a report: the rules, then the comments and the baseline that silence findings."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dagtest.model.errors import InputError
from dagtest.model.findings import Finding, Location, NotChecked
from dagtest.model.report import Report
from dagtest.model.settings import Settings
from dagtest.model.snapshot import Named, Snapshot
from dagtest.repo.baseline import Accepted, read_baseline
from dagtest.repo.ignores import Ignore, read_ignores
from dagtest.repo.known_faults import accept_gaps, is_reworded, new_findings
from dagtest.repo.root import root_in_git
from dagtest.repo.text import read_text
from dagtest.rules.apply import apply
from dagtest.rules.registry import Rule, all_rules


def judge(
    snapshot: Snapshot,
    rules: Sequence[Rule],
    envs: list[str],
    gaps: list[NotChecked],
    *,
    baseline: bool = True,
    audit_ignores: bool = False,
) -> Report:
    settings = snapshot.settings
    findings, undecided = apply(rules, snapshot)
    findings, unused = _obey_comments(findings, snapshot)
    if audit_ignores and unused:
        snapshot.unused_ignores = _surely_unused(unused, rules, snapshot, gaps)
        findings += apply([rule for rule in rules if rule.name == "unused-ignore"], snapshot)[0]
    _add_excerpts(findings, settings)
    accepted = read_baseline(settings.path(settings.baseline)) if baseline and settings.baseline else Accepted()
    shown = new_findings(findings, accepted.findings, is_reworded)
    return Report(
        preset=settings.preset,
        envs=envs,
        files=list(dict.fromkeys(file.path for file in snapshot.files)),
        dags=snapshot.dags,
        findings=shown,
        not_checked=accept_gaps(dict.fromkeys(gaps + undecided), accepted.not_checked),
        runs=snapshot.runs,
        rules=[rule.info for rule in rules],
        baselined=len(findings) - len(shown),
        root_in_git=root_in_git(Path(settings.root)),
    )


def _obey_comments(findings: list[Finding], snapshot: Snapshot) -> tuple[list[Finding], list[Ignore]]:
    """A comment covers its own line, and all the findings of a task whose first line it marks."""
    paths = {path for file in snapshot.files for path in (file.path, *file.reads)} | {each.path for each in findings}
    ignores = [ignore for path in sorted(paths) for ignore in read_ignores(Path(snapshot.settings.root), path)]
    if not ignores:
        return findings, []
    covering: dict[tuple[str, str, int | None], list[Ignore]] = defaultdict(list)
    for ignore in ignores:
        for line in (ignore.covers, None):
            covering[ignore.rule, ignore.location.path, line].append(ignore)
    tasks: dict[tuple[str | None, str | None], Location | None] = {
        (t.dag_id, t.task_id): t.location for t in snapshot.tasks
    }
    tasks |= {(run.dag, task.task): task.location for run in snapshot.all_runs() for task in run.tasks}
    kept, used = [], set()
    for finding in findings:
        places = filter(None, (Location(finding.path, finding.line), tasks.get((finding.dag, finding.task))))
        matches = [ignore for place in places for ignore in covering.get((finding.rule, place.path, place.line), ())]
        used.update(matches)
        if not matches:
            kept.append(finding)
    return kept, [ignore for ignore in ignores if ignore not in used]


def _surely_unused(
    unused: list[Ignore], rules: Sequence[Rule], snapshot: Snapshot, gaps: list[NotChecked]
) -> list[Named]:
    """Leave out comments for rules that did not run, and in files that were not fully checked."""
    ran = {rule.name for rule in rules if rule.family not in ("runs", "upkeep") and rule.name != "writes-production"}
    known = all_rules(snapshot.settings)
    unsure = {gap.path for gap in gaps} | {
        path for file in snapshot.files if file.incomplete for path in (file.path, *file.reads)
    }
    return [
        Named(ignore.rule, ignore.location)
        for ignore in unused
        if ignore.rule not in known or (ignore.rule in ran and ignore.location.path not in unsure)
    ]


def _add_excerpts(findings: list[Finding], settings: Settings) -> None:
    lines: dict[str, list[str]] = {}
    for finding in findings:
        if finding.path not in lines:
            lines[finding.path] = []
            with suppress(InputError):
                lines[finding.path] = read_text(settings.path(finding.path)).split("\n")
        if finding.line and finding.line <= len(lines[finding.path]):
            finding.excerpt = lines[finding.path][finding.line - 1]
