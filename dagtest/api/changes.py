"""Reporting on a change: all findings in the files that it edits, and the new ones anywhere else."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from dagtest.api.checking import check_all, narrow, narrow_to_paths
from dagtest.model.errors import UsageError
from dagtest.model.findings import NotChecked
from dagtest.model.report import Report
from dagtest.repo import git
from dagtest.repo.baseline import entry_of, without
from dagtest.repo.root import settings_file
from dagtest.repo.settings import settings_at
from dagtest.workers.inputs import Touched
from dagtest.workers.manager import Workers


def check_change(
    workers: Workers, since: str | None, paths: Sequence[str], envs: Sequence[str], compare: bool
) -> Report:
    root = Path(workers.settings.root)
    change = git.change_since(root, since) if since else git.staged_change(root)
    checked = check_all(workers, envs, untracked=change.untracked)
    report = narrow_to_paths(checked, workers.settings, paths) if paths else checked.report
    # What git does not track is no part of the commit, unless a committed file needs it.
    findings = [each for each in report.findings if not set(each.affects or [each.path]) <= change.untracked]

    touched = Touched(workers.settings.root, change.paths, change.added_or_deleted)
    affected = {file.job.path for file in checked.files if touched(file.inputs) or file.job.path in change.paths}
    if any(_is_setting(path, workers) for path in change.paths):
        affected = set(report.files)
    affected -= change.untracked
    elsewhere = [each for each in findings if change.paths.isdisjoint((each.path, *each.affects))]
    before = _check_base(workers, change, envs) if change.base and (elsewhere or compare) else Report()
    new = set(map(id, without(elsewhere, map(entry_of, before.findings))))
    old = set(map(id, elsewhere)) - new
    findings = [each for each in findings if id(each) not in old]

    affected |= {path for each in findings for path in (each.path, *each.affects)}
    report = narrow(report, affected, findings)
    if compare:
        report.before = [dag for dag in before.dags if dag.path in affected | change.paths]
    reads = {path for file in checked.files if file.job.path in affected for path in file.facts.reads}
    reason = "it has unstaged edits, and was checked as it is on disk; stage them, or commit through pre-commit"
    report.not_checked += [NotChecked(reason, path) for path in sorted(change.unstaged & (affected | reads))]
    return report


def _is_setting(path: str, workers: Workers) -> bool:
    folder, _, name = path.rpartition("/")
    in_fixtures = path.startswith(f"{workers.settings.fixtures}/")
    return in_fixtures or name == ".airflowignore" or (not folder and name in ("dagtest.toml", "pyproject.toml"))


def _check_base(workers: Workers, change: git.Change, envs: Sequence[str]) -> Report:
    """Check the commit that the change starts from. The cache goes by content, so only what differs is loaded."""
    workers.dismiss()
    with tempfile.TemporaryDirectory(prefix="dagtest-") as scratch:
        root = git.export(Path(workers.settings.root), change.base or "", Path(scratch).resolve())
        try:
            settings = settings_at(root, settings_file(root), named=workers.settings.dag_folders == ["."])
            settings.select, settings.ignore = workers.settings.select, workers.settings.ignore
            base = Workers(settings, workers.uses_cache, workers.progress)
            try:
                return check_all(base, envs).report
            finally:
                base.close()
        except UsageError:
            return Report()  # It had no DAGs yet, or settings that do not work, so every finding is new.
