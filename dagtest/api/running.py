"""Dry-running DAGs."""

import fnmatch
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from dagtest.api.checking import environment_names, new_snapshot, read_configs, unread_files
from dagtest.api.judging import judge
from dagtest.api.loading import Loading
from dagtest.api.shared_tables import with_shared_tables
from dagtest.api.targets import may_define, split_targets
from dagtest.model.errors import UsageError
from dagtest.model.findings import Location, NotChecked
from dagtest.model.jobs import Inspect, Ran, RunJob
from dagtest.model.report import Report
from dagtest.model.runs import RunRequest, nothing_ran
from dagtest.model.snapshot import DagFile, Snapshot
from dagtest.model.suggest import with_suggestion
from dagtest.rules.apply import selected_rules
from dagtest.rules.registry import Rule
from dagtest.workers.crashes import result_of
from dagtest.workers.manager import Workers
from dagtest.workers.protocol import Crash, Done, Order

_FILES_PER_WORKER = 8
_RULES = (
    "import-error",
    "load-crash",
    "dag-cycle",
    "no-dags",
    "writes-production",
    "environment-collision",
    "read-misses-write",
)


def run(
    workers: Workers, targets: Sequence[str], request: RunRequest, envs: Sequence[str], fuzz: int, seed: int
) -> Report:
    settings = workers.settings
    names = environment_names(settings, envs or [request.env])
    files, dag_ids = split_targets(settings, workers.discovery.candidates, targets)
    places = [(path, None) for path in files] + [(None, dag_id) for dag_id in dag_ids]
    jobs = [RunJob(replace(request, env=env), path, dag_id, fuzz, seed) for path, dag_id in places for env in names]
    results = _execute(workers, jobs)
    if again := with_shared_tables(workers, jobs, results):
        for index, ran in zip(again, _execute(workers, list(again.values())), strict=True):
            results[index] = ran

    snapshot = new_snapshot(workers, [file for ran in results for file in ran.files])
    snapshot.whole = not targets
    last_runs = {(each.path, each.dag, each.env): each for ran in results for each in ran.runs}.values()
    snapshot.runs = [each for last in last_runs for each in (*last.earlier, replace(last, earlier=[]))]
    for job, ran in zip(jobs, results, strict=True):
        if job.dag_id and not ran.files:
            every_file = [Inspect(path, job.request.env) for path in workers.discovery.candidates]
            snapshot.files += may_define(_inspect(workers, every_file), job.dag_id)
    snapshot.files += _inspect(workers, [Inspect(ran.files[0].path, ran.files[0].env) for ran in results if ran.cyclic])
    if not any(file.incomplete or file.dags for file in snapshot.files):
        _refuse_unknown_tasks(request, results, snapshot)
    snapshot.configs = read_configs(settings, snapshot.files)
    gaps = [replace(gap, file=file.path) for file in snapshot.files for gap in file.not_checked]
    gaps += [gap for ran in results for gap in ran.not_checked] + _not_run(snapshot) + _not_probed(snapshot)
    gaps += [] if targets else unread_files(workers)
    if request.show and not any(each.shown for each in snapshot.runs):
        gaps.append(NotChecked(f"no task read or wrote {', '.join(request.show)}, so there is nothing to show"))
    report = judge(snapshot, _rules(snapshot), names, gaps)
    report.dags, report.nothing_ran = [], _nothing_ran(snapshot, request)
    return report


def _execute(workers: Workers, jobs: Sequence[RunJob]) -> list[Ran]:
    results: dict[int, Ran] = {}

    def finish(index: int, result: Done | Crash) -> None:
        results[index] = result_of(jobs[index], result)
        workers.progress(f"running: {len(results)} of {len(jobs)}")

    orders = [
        Order(job, workers.settings.limits.load_seconds, partial(finish, index), workers.providers(job.path))
        for index, job in enumerate(jobs)
    ]
    paths = {job.path for job in jobs if job.path} or workers.discovery.candidates
    if any(b"bigquery" in workers.source(path).lower() for path in paths):
        workers.prepare_analyser()
    # A debugger needs the terminal for itself.
    workers.engine.submit(orders, None if any(job.request.pdb for job in jobs) else _FILES_PER_WORKER)
    workers.drain()
    return [results[index] for index in range(len(jobs))]


def _refuse_unknown_tasks(request: RunRequest, results: Sequence[Ran], snapshot: Snapshot) -> None:
    known = [task_id for ran in results for task_id in ran.task_ids]
    known += [
        name for each in snapshot.all_runs() for task in each.tasks for name in (task.task, f"{each.dag}.{task.task}")
    ]
    unknown = [pattern for pattern in request.stubs if ":" not in pattern and not fnmatch.filter(known, pattern)]
    if request.tasks and not snapshot.runs:
        unknown = [task_id for task_id in request.tasks if task_id not in known]
        if not unknown:
            raise UsageError(f"no one DAG has all of the tasks {', '.join(request.tasks)}")
    if unknown and known:
        raise UsageError(with_suggestion(f"no DAG here has the task {unknown[0]!r}", unknown[0], known))


def _inspect(workers: Workers, jobs: Sequence[Inspect]) -> list[DagFile]:
    return [file.facts for file in Loading(workers, analyse=False).load(jobs)]


def _rules(snapshot: Snapshot) -> list[Rule]:
    """The rules about runs, and those that say why a DAG did not get that far."""
    families = ("runs", "conventions") if any(file.failed for file in snapshot.files) else ("runs",)
    return [rule for rule in selected_rules(snapshot.settings) if rule.family in families or rule.name in _RULES]


def _nothing_ran(snapshot: Snapshot, request: RunRequest) -> bool:
    left_out = [task.task for each in snapshot.runs for task in each.tasks if task.state == "not_run"]
    is_named = any(f"{task_id}.".startswith(f"{name}.") for task_id in left_out for name in request.tasks)
    return is_named or nothing_ran(snapshot.runs)


def _not_run(snapshot: Snapshot) -> list[NotChecked]:
    return [
        NotChecked(
            task.reason or "it was not run",
            place.path,
            place.line,
            each.dag,
            task.task,
            cause=task.cause or "unsupported",
            remedy=task.remedy,
            error=task.error,
        )
        for each in snapshot.all_runs()
        for task in each.tasks
        if task.state == "not_run"
        for place in [task.location or Location(each.path)]
    ]


def _not_probed(snapshot: Snapshot) -> list[NotChecked]:
    return [
        NotChecked(f"not fully probed: {reason}", each.path, dag=each.dag, cause="missing")
        for each in snapshot.runs
        for reason in dict.fromkeys(reason for probe in each.probes for reason in probe.not_judged)
    ]
