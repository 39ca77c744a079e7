"""Reporting on a change: all findings in the files that it edits, and the new ones anywhere else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dagtest.api.checking import Checked, check_all, narrow, narrow_to_paths
from dagtest.api.commits import named_files, with_real_paths, workers_at
from dagtest.api.influence import affects_every_file, dependent_files, files_that_read, lies_in
from dagtest.api.staged import Staged
from dagtest.model.errors import UsageError
from dagtest.model.findings import Finding, NotChecked, Severity
from dagtest.model.report import Report
from dagtest.repo import git
from dagtest.repo.dependencies import changed_dependency_files
from dagtest.repo.known_faults import accept_gaps, differs_only_in_numbers, known_finding, known_gap, new_findings
from dagtest.repo.precommit import requested_change
from dagtest.report.summary import file_outcomes
from dagtest.report.words import listing
from dagtest.workers.manager import Workers


def check_change(
    workers: Workers, since: str | None, paths: Sequence[str], envs: Sequence[str], compare: bool
) -> Report:
    settings, root = workers.settings, Path(workers.settings.root)
    change = git.change_since(root, since) if since else requested_change(root)
    staged = Staged(workers, change.tree, envs) if change and change.tree else None
    checked = staged.check() if staged else check_all(workers, envs)
    report = narrow_to_paths(checked, settings, paths) if paths and checked.files else checked.report
    if change is None:
        return report

    has_new_libraries = tell_of_new_libraries(workers, change)
    before = Report()
    if change.base and (compare or (not has_new_libraries and has_findings_elsewhere(report, change))):
        borrowed = staged.borrowed if staged else git.ignored(root)
        before = at_base(workers, change, borrowed, lambda base: _check_base(base, workers, change, envs))
    if not has_new_libraries:
        report = without_old_faults(report, before, change)

    affected = set(report.files) if has_new_libraries else affected_files(workers, checked, change)
    affected |= {path for each in report.findings for path in (each.path, *each.affects)}
    if compare:
        outcomes = file_outcomes(report).items()
        affected |= {path for path, outcome in outcomes if not all(gap.accepted for gap in outcome.gaps)}
        report.before = [dag for dag in before.dags if dag.path in affected or lies_in(dag.path, change.paths)]
    report = narrow(report, affected, report.findings)
    return staged.blame_untracked_files(report) if staged else report


def affected_files(workers: Workers, checked: Checked, change: git.Change) -> set[str]:
    if affects_every_file(workers.settings, change.paths, named_files(workers.settings)):
        return set(checked.report.files)
    return dependent_files(checked.root, checked.files, change.paths, change.added_or_deleted)


def tell_of_new_libraries(workers: Workers, change: git.Change) -> bool:
    files = changed_dependency_files(Path(workers.settings.root), change) if change.base else []
    if files:
        workers.progress(
            f"The change to {listing(files)} can break any DAG, so only the baseline excuses old faults.\n"
        )
    return bool(files)


def at_base(
    workers: Workers, change: git.Change, from_disk: Iterable[str], action: Callable[[Workers], Report]
) -> Report:
    """Check or run the commit that the change starts from. If that cannot be done, every finding is new."""
    try:
        with workers_at(workers, change.base or "", from_disk) as base:
            return with_real_paths(action(base), base, workers)
    except UsageError as error:
        workers.progress(f"Nothing is known of the commit before the change: {error}\n")
        return Report()


def without_old_faults(report: Report, before: Report, change: git.Change) -> Report:
    old_findings = [known_finding(each) for each in before.findings if not _is_edited(each, change)]
    edited = [each for each in report.findings if _is_edited(each, change)]
    elsewhere = [each for each in report.findings if not _is_edited(each, change)]
    findings = edited + new_findings(elsewhere, old_findings, differs_only_in_numbers)
    old_gaps = [known_gap(gap) for gap in before.not_checked if not _is_edited(gap, change)]
    return replace(
        report,
        findings=sorted(findings, key=lambda each: (each.path, each.line or 0, each.rule)),
        not_checked=[*accept_gaps(report.not_checked, old_gaps), *_still_broken(report.findings, findings)],
    )


def _still_broken(every_finding: Sequence[Finding], reported: Sequence[Finding]) -> Iterator[NotChecked]:
    """A DAG file whose old error is excused has not passed: the error may hide what the change does to it."""
    everywhere, told = (
        {(path, each.rule) for each in findings if each.severity is Severity.ERROR for path in each.affects}
        for findings in (every_finding, reported)
    )
    for path, rule in sorted(everywhere - told):
        reason = f"it has an error ({rule}) that is older than this change"
        yield NotChecked(
            reason, path, file=path, cause="upstream", remedy="see it without --staged or --since", accepted=True
        )


def has_findings_elsewhere(report: Report, change: git.Change) -> bool:
    return not all(_is_edited(finding, change) for finding in report.findings)


def _is_edited(fault: Finding | NotChecked, change: git.Change) -> bool:
    files = fault.affects if isinstance(fault, Finding) else [fault.file]
    return not change.paths.isdisjoint((fault.path, *files))


def _check_base(base: Workers, workers: Workers, change: git.Change, envs: Sequence[str]) -> Report:
    """A file that reached the new code all the same, as through `pip install -e`, tells nothing of the base."""
    checked, root = check_all(base, envs), workers.settings.root
    on_disk = {str(Path(root, path).resolve()) for path in change.paths}
    unsure = files_that_read(checked.root, checked.files, on_disk, set())
    findings = [each for each in checked.report.findings if unsure.isdisjoint(each.affects)]
    return replace(checked.report, findings=findings)
