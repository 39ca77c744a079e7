"""Checking what will be committed, as a clone will have it."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from dagtest.api.checking import Checked, check_all
from dagtest.api.commits import named_files, workers_at
from dagtest.api.influence import affects_every_file, dependent_files, lies_in
from dagtest.model.report import Report
from dagtest.repo import git
from dagtest.repo.root import root_in_git
from dagtest.report.summary import file_outcomes
from dagtest.rules.apply import selected_rules
from dagtest.workers.manager import Workers

_RULE = "untracked-file"


def check_as_committed(workers: Workers, tree: str, envs: Sequence[str]) -> tuple[Checked, set[str]]:
    """Also returns the paths outside the commit that were allowed to count."""
    settings, root = workers.settings, Path(workers.settings.root)
    disk_only = git.absent_from(root, tree)
    borrowed = {path for path in named_files(settings) if lies_in(path, disk_only)}
    if all(rule.name != _RULE for rule in selected_rules(replace(settings, select=[]))):
        borrowed |= git.ignored(root)
    disk_only -= borrowed
    sources = [*workers.discovery.candidates, *workers.discovery.skipped]
    if all(lies_in(path, disk_only) for path in sources):
        return Checked(Report(preset=settings.preset), [], settings.root), borrowed

    # The disk serves where it is known to give the same, as copying a large repository takes time.
    on_disk = None
    if not git.differs_on_disk(root, tree) and not affects_every_file(settings, disk_only, [settings.baseline]):
        on_disk = _check_disk(workers, envs, disk_only)
        if not dependent_files(settings.root, on_disk.files, disk_only, disk_only):
            return on_disk, borrowed
    with workers_at(workers, tree, borrowed) as committed:
        checked = check_all(committed, envs)
    report = checked.report
    report.root_in_git = root_in_git(root)
    for finding in report.findings:
        finding.message = finding.message.replace(checked.root, settings.root)
    if disk_only and (report.findings or report.not_checked):
        _name_untracked_files(report, (on_disk or _check_disk(workers, envs, disk_only)).report)
    return checked, borrowed


def _check_disk(workers: Workers, envs: Sequence[str], disk_only: set[str]) -> Checked:
    return check_all(workers, envs, is_untracked=lambda path: lies_in(path, disk_only))


def _name_untracked_files(report: Report, on_disk: Report) -> None:
    """Only for the DAG files that are the worse for their absence: an optional `local_settings.py` does no harm."""
    needs = [finding for finding in on_disk.findings if finding.rule == _RULE]
    others = [finding for finding in on_disk.findings if finding.rule != _RULE]
    here, there = _count_faults(replace(on_disk, findings=others)), _count_faults(report)
    for finding in needs:
        if worse := [path for path in finding.affects if there.get(path, 0) > here.get(path, 0)]:
            report.findings.append(replace(finding, affects=worse))


def _count_faults(report: Report) -> dict[str, int]:
    return {path: len(outcome.findings) + len(outcome.gaps) for path, outcome in file_outcomes(report).items()}
