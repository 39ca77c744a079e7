"""`run --since`: dry-run the DAGs that a change affects, with it and without it, and compare what they write."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from dagtest.api.changes import (
    affected_files,
    at_base,
    has_findings_elsewhere,
    tell_of_new_libraries,
    without_old_faults,
)
from dagtest.api.checking import check_all
from dagtest.api.commits import named_files
from dagtest.api.data_diffs import run_diffs
from dagtest.api.influence import files_that_may_use, lies_in
from dagtest.api.running import run
from dagtest.api.targets import split_targets, unknown_target
from dagtest.model.data_diffs import DataDiff
from dagtest.model.report import Report
from dagtest.model.runs import DagRun, RunRequest
from dagtest.repo import git
from dagtest.report.masking import MASKER
from dagtest.workers.manager import Workers

_Runs = dict[tuple[str, str], DagRun]


def run_change(
    workers: Workers, since: str, targets: Sequence[str], request: RunRequest, envs: Sequence[str]
) -> Report:
    settings, root = workers.settings, Path(workers.settings.root)
    change = git.change_since(root, since)
    has_new_libraries = tell_of_new_libraries(workers, change)
    files = _files_to_run(workers, change, targets, envs or [request.env], has_new_libraries)
    if not files:
        return Report(preset=settings.preset, data_diffs=[])
    MASKER.add_values([request.variables, request.conf])
    request = replace(request, keep_written=True)
    report = run(workers, files, request, envs, 0, 0)
    diffs: list[DataDiff] = []

    def run_and_compare(base: Workers) -> Report:
        # A DAG may have come from a file that the change deletes or renames.
        old_files = [
            path for path in base.discovery.candidates if path in files or (path in change.paths and not targets)
        ]
        before = _run_on_same_dates(base, old_files, request, envs, report)
        diffs.extend(_diffs(before, report, Report()))
        if doubtful := {diff.dag for diff in diffs if diff.outcome in ("changed", "removed")}:
            again = sorted({each.path for each in before.runs if each.dag in doubtful})
            plain = replace(request, twice=False, probe=False)
            diffs[:] = _diffs(before, report, _run_on_same_dates(base, again, plain, envs, report))
        return before

    ignored = git.ignored(root)
    inputs = [path for path in (settings.fixtures, *named_files(settings)) if settings.path(path).exists()]
    before = at_base(workers, change, [*ignored, *inputs], run_and_compare)
    if has_findings_elsewhere(report, change) and any(lies_in(path, inputs) for path in change.paths):
        # New test data may be what breaks a task, so only the base with its own data can tell an old fault.
        failing = sorted({path for finding in report.findings for path in finding.affects})
        before = at_base(
            workers, change, ignored, lambda base: _run_on_same_dates(base, failing, request, envs, report)
        )
    if not has_new_libraries:
        report = without_old_faults(report, before, change)
    return replace(report, runs=[replace(each, written=[]) for each in report.runs], data_diffs=diffs)


def _files_to_run(
    workers: Workers, change: git.Change, targets: Sequence[str], envs: Sequence[str], has_new_libraries: bool
) -> list[str]:
    checked, settings = check_all(workers, envs), workers.settings
    files, dag_ids = split_targets(settings, workers.discovery.candidates, targets)
    paths = {dag.dag_id: dag.path for dag in checked.report.dags}
    if unknown := [dag_id for dag_id in dag_ids if dag_id not in paths]:
        raise unknown_target(unknown[0], list(paths))
    files = list(dict.fromkeys([*files, *(paths[dag_id] for dag_id in dag_ids)]))
    if has_new_libraries:
        return files
    affected = affected_files(workers, checked, change) | files_that_may_use(settings, checked.files, change.paths)
    return [path for path in files if path in affected]


def _run_on_same_dates(
    base: Workers, files: Sequence[str], request: RunRequest, envs: Sequence[str], after: Report
) -> Report:
    """Each DAG gets the date that it had with the change: the latest run moves with the clock and the schedule."""
    files = [path for path in files if path in base.discovery.candidates]
    dates = {each.dag: each.date.isoformat() for each in after.runs if each.date and not request.date}
    by_date: dict[str | None, list[str]] = defaultdict(list)
    for path in files:
        own = {dates.get(each.dag) for each in after.runs if each.path == path}
        for date in own or [None]:
            by_date[date].append(path)
    merged = Report()
    for date, paths in by_date.items():
        part = run(base, paths, replace(request, date=date or request.date), envs, 0, 0)
        merged.runs += [each for each in part.runs if date is None or dates.get(each.dag, date) == date]
        merged.findings += part.findings
        merged.not_checked += part.not_checked
    return merged


def _diffs(before: Report, after: Report, control: Report) -> list[DataDiff]:
    old, new, again = map(_by_dag, (before, after, control))
    unloaded = {path for report in (before, after) for path in _files_without_runs(report)}
    return [
        diff
        for key in sorted(old.keys() | new.keys())
        if (key in old and key in new) or (old.get(key) or new[key]).path not in unloaded
        for diff in run_diffs(old.get(key), new.get(key), again.get(key))
    ]


def _by_dag(report: Report) -> _Runs:
    return {(each.dag, each.env): each for each in report.runs}


def _files_without_runs(report: Report) -> set[str | None]:
    """Those that did not load. Their DAGs are neither new nor removed."""
    faulty = {path for finding in report.findings for path in finding.affects} | {
        gap.file for gap in report.not_checked
    }
    return faulty - {each.path for each in report.runs}
