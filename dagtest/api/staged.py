"""Checking what will be committed, as a clone will have it."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from dagtest.api.checking import Checked, check_all
from dagtest.api.commits import named_files, with_real_paths, workers_at
from dagtest.api.influence import affects_every_file, dependent_files, lies_in
from dagtest.model.findings import Finding, Severity
from dagtest.model.report import Report
from dagtest.repo import git
from dagtest.repo.root import root_in_git
from dagtest.report.summary import file_outcomes
from dagtest.rules.apply import selected_rules
from dagtest.workers.manager import Workers

_RULE = "untracked-file"


class Staged:
    """A git tree, beside a work tree that may differ from it."""

    def __init__(self, workers: Workers, tree: str, envs: Sequence[str]) -> None:
        self._workers, self._tree, self._envs = workers, tree, envs
        self._root, settings = Path(workers.settings.root), workers.settings
        absent = git.absent_from(self._root, tree)
        self.borrowed = {path for path in named_files(settings) if lies_in(path, absent)}
        """The paths outside the tree that count all the same."""
        if all(rule.name != _RULE for rule in selected_rules(replace(settings, select=[]))):
            self.borrowed |= git.ignored(self._root)
        self._disk_only = absent - self.borrowed

    def check(self) -> Checked:
        workers, settings, disk_only = self._workers, self._workers.settings, self._disk_only
        if all(map(self._is_untracked, (*workers.discovery.candidates, *workers.discovery.skipped))):
            return Checked(Report(preset=settings.preset), [], settings.root)
        # The disk serves where it is known to give the same, as copying a large repository takes time.
        if not (
            git.differs_on_disk(self._root, self._tree) or affects_every_file(settings, disk_only, [settings.baseline])
        ):
            checked = check_all(workers, self._envs)
            if not dependent_files(settings.root, checked.files, disk_only, disk_only):
                return checked
        with workers_at(workers, self._tree, self.borrowed) as committed:
            checked = check_all(committed, self._envs)
        report = with_real_paths(checked.report, committed, workers)
        return replace(checked, report=replace(report, root_in_git=root_in_git(self._root)))

    def blame_untracked_files(self, report: Report) -> Report:
        """Name the file that was not added, in place of the errors that its absence causes.

        A DAG file that is none the worse for it, as with an optional `local_settings.py`, is not blamed.
        """
        if not self._disk_only or not _faults(report):
            return report
        on_disk = check_all(self._workers, self._envs, is_untracked=self._is_untracked).report
        faults_on_disk = _faults(on_disk)
        worse = {path for path, _ in _faults(report) - faults_on_disk}
        needs = [
            replace(finding, affects=files)
            for finding in on_disk.findings
            if finding.rule == _RULE and (files := [path for path in finding.affects if path in worse])
        ]
        explained = {path for need in needs if need.severity is Severity.ERROR for path in need.affects}

        def is_explained(finding: Finding) -> bool:
            files = finding.affects or [finding.path]
            return all(path in explained and (path, finding.rule) not in faults_on_disk for path in files)

        return replace(report, findings=[*needs, *(each for each in report.findings if not is_explained(each))])

    def _is_untracked(self, path: str) -> bool:
        return lies_in(path, self._disk_only)


def _faults(report: Report) -> set[tuple[str, str]]:
    """Each DAG file with the rules that it breaks, and the causes of what is not checked in it."""
    return {
        (path, kind)
        for path, outcome in file_outcomes(report).items()
        for kind in (
            *(each.rule for each in outcome.findings),
            *(gap.cause for gap in outcome.gaps if not gap.accepted),
        )
    }
