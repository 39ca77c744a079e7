"""Checking a repository."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime, timezone

from msgspec import Struct
from msgspec.structs import replace

from dagtest.api.analysis import align_sensors
from dagtest.api.judging import judge
from dagtest.api.loading import LoadedFile, Loading
from dagtest.api.targets import is_within
from dagtest.model.errors import UsageError
from dagtest.model.findings import Finding, NotChecked
from dagtest.model.jobs import Inspect
from dagtest.model.layout import FolderConfig, folder_parts
from dagtest.model.report import Report
from dagtest.model.settings import Settings
from dagtest.model.snapshot import DagFile, Snapshot
from dagtest.repo.config import read_config
from dagtest.rules.apply import selected_rules
from dagtest.workers.manager import Workers


class Checked(Struct):
    report: Report
    files: list[LoadedFile]
    root: str
    """The folder that was checked, which may be a temporary copy of a commit."""


def check_all(
    workers: Workers, envs: Sequence[str], baseline: bool = True, is_untracked: Callable[[str], bool] | None = None
) -> Checked:
    settings, discovery = workers.settings, workers.discovery
    rules = selected_rules(settings)
    names = environment_names(settings, envs)
    jobs = [Inspect(path, env) for path in discovery.candidates for env in names]
    jobs += [Inspect(path, names[0], probe=True) for path in discovery.skipped if workers.source(path).strip()]
    loaded = Loading(workers).load(jobs)
    snapshot = new_snapshot(workers, [file.facts for file in loaded if not file.job.probe])
    snapshot.skipped = [file.facts for file in loaded if file.job.probe]
    snapshot.configs = read_configs(settings, snapshot.files + snapshot.skipped)
    if is_untracked:
        paths = {path for file in snapshot.files for path in (file.path, *file.reads)}
        snapshot.untracked = set(filter(is_untracked, paths))
    align_sensors(workers, snapshot)
    whole = len(names) == len(settings.environments)
    gaps = [*file_gaps(snapshot), *unread_files(workers)]
    report = judge(snapshot, rules, names, gaps, baseline=baseline, audit_ignores=whole)
    return Checked(report, loaded, settings.root)


def environment_names(settings: Settings, envs: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(each.name for each in [*map(settings.environment, envs)] or settings.environments))


def new_snapshot(workers: Workers, files: list[DagFile]) -> Snapshot:
    return Snapshot(workers.settings, workers.major, datetime.now(timezone.utc), files)


def read_configs(settings: Settings, files: Sequence[DagFile]) -> dict[str, FolderConfig]:
    folders = sorted({posixpath.dirname(file.path) for file in files}) if settings.conventions.config_files else []
    return {folder: read_config(settings, folder) for folder in folders if folder_parts(settings, folder) is not None}


def narrow_to_paths(checked: Checked, settings: Settings, paths: Sequence[str]) -> Report:
    """A path stands for the DAG files in it, or else for those that read it, such as a helper or a SQL file."""
    report, files = checked.report, set()
    with_dags = {dag.path for dag in report.dags}
    for path in paths:
        inside = {file for file in report.files if is_within(file, path)}
        readers = {file.job.path for file in checked.files if any(is_within(read, path) for read in file.facts.reads)}
        found = inside if inside & with_dags else inside | (readers & set(report.files))
        if not found and not any(is_within(finding.path, path) for finding in report.findings):
            raise UsageError(
                f"{settings.path(path)} is no DAG file that Airflow would parse, and no such file reads it"
            )
        files |= found

    def concerns(finding: Finding) -> bool:
        return any(
            file in files or any(is_within(file, path) for path in paths) for file in (finding.path, *finding.affects)
        )

    return narrow(report, files, list(filter(concerns, report.findings)))


def narrow(report: Report, files: Collection[str], findings: list[Finding]) -> Report:
    dags = [dag for dag in report.dags if dag.path in files]
    dag_ids = {dag.dag_id for dag in dags}
    return replace(
        report,
        files=[file for file in report.files if file in files],
        dags=dags,
        findings=findings,
        not_checked=[gap for gap in report.not_checked if gap.file in files or gap.path in files or gap.dag in dag_ids],
    )


def file_gaps(snapshot: Snapshot) -> Iterator[NotChecked]:
    for file in snapshot.files:
        yield from (replace(gap, file=file.path) for gap in file.not_checked)
    for task in snapshot.tasks:
        for gap in (*task.gaps, *(task.sql_facts.gaps if task.sql_facts else ())):
            place, ids = (gap.location.path, gap.location.line), (task.dag_id, task.task_id)
            yield NotChecked(gap.reason, *place, *ids, cause=gap.cause, remedy=gap.remedy, error=gap.error)


def unread_files(workers: Workers) -> list[NotChecked]:
    return [
        NotChecked("dagtest does not read DAGs that are written in YAML", path)
        for path in workers.discovery.declarative
    ]
