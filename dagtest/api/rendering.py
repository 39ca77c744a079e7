"""Rendering a DAG's templates for one run."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from dagtest.api.checking import environment_names, file_gaps, new_snapshot
from dagtest.api.judging import judge
from dagtest.api.loading import Loading
from dagtest.api.targets import may_define, split_targets
from dagtest.model.errors import UsageError
from dagtest.model.jobs import Inspect
from dagtest.model.report import Report
from dagtest.model.snapshot import DagFile
from dagtest.model.suggest import with_suggestion
from dagtest.rules.apply import selected_rules
from dagtest.workers.manager import Workers

_RULES = ("import-error", "load-crash", "template-undefined", "template-missing", "template-error")


def render(workers: Workers, target: str, tasks: Sequence[str], date: str | None, envs: Sequence[str]) -> Report:
    settings = workers.settings
    names = environment_names(settings, envs or [settings.environment().name])

    def load(paths: Sequence[str]) -> list[DagFile]:
        jobs = [Inspect(path, env, date=date or "") for path in paths for env in names]
        return [file.facts for file in Loading(workers, analyse=False).load(jobs)]

    paths, dag_ids = split_targets(settings, workers.discovery.candidates, [target])
    files = _files_of_dag(workers, target, load) if dag_ids else load(paths)
    if not any(file.dags or file.incomplete for file in files):
        raise UsageError(f"{target} defines no DAG")
    if tasks:
        _keep_tasks(files, tasks, target)
    snapshot = new_snapshot(workers, files)
    rules = [rule for rule in selected_rules(settings) if rule.name in _RULES]
    return judge(snapshot, rules, names, list(file_gaps(snapshot)), baseline=False)


def _files_of_dag(workers: Workers, dag_id: str, load: Callable[[Sequence[str]], list[DagFile]]) -> list[DagFile]:
    """The files that define a DAG, with their other DAGs left out; else those that do not load."""
    candidates = workers.discovery.candidates
    likely = [path for path in candidates if dag_id in path or dag_id.encode() in workers.source(path)]
    for paths in (likely, candidates):
        files = load(paths)
        narrowed = [replace(file, dags=[dag for dag in file.dags if dag.dag_id == dag_id]) for file in files]
        if defining := [file for file in narrowed if file.dags]:
            return defining
    return may_define(files, dag_id)


def _keep_tasks(files: list[DagFile], task_ids: Sequence[str], target: str) -> None:
    known = {task.task_id for file in files for dag in file.dags for task in dag.tasks}
    unknown = [task_id for task_id in task_ids if task_id not in known]
    if unknown and any(file.dags for file in files):
        raise UsageError(with_suggestion(f"{target} has no task {unknown[0]!r}", unknown[0], known))
    for file in files:
        for dag in file.dags:
            dag.tasks = [task for task in dag.tasks if task.task_id in task_ids]
        file.dags = [dag for dag in file.dags if dag.tasks]
