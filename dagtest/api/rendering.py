"""Rendering a DAG's templates for one run."""

from collections.abc import Sequence

from dagtest.api.checking import environment_names, file_gaps, new_snapshot
from dagtest.api.crew import Crew
from dagtest.api.judging import judge
from dagtest.api.loading import Loading
from dagtest.api.targets import split_targets, unknown_target
from dagtest.model.errors import UsageError
from dagtest.model.jobs import Inspect
from dagtest.model.report import Report
from dagtest.model.snapshot import DagFile
from dagtest.model.suggest import with_suggestion
from dagtest.rules.apply import selected_rules

_RULES = ("import-error", "load-crash", "template-undefined", "template-missing", "template-error")


def render(crew: Crew, target: str, tasks: Sequence[str], date: str | None, envs: Sequence[str]) -> Report:
    settings = crew.settings
    names = environment_names(settings, envs or [settings.environment().name])

    def load(paths: Sequence[str]) -> list[DagFile]:
        jobs = [Inspect(path, env, date=date or "") for path in paths for env in names]
        return [file.facts for file in Loading(crew, analyse=False).load(jobs)]

    paths, dag_ids = split_targets(settings, crew.discovery.candidates, [target])
    files = load(paths)
    if dag_ids:
        likely = [path for path in crew.discovery.candidates if target.encode() in crew.source(path) + path.encode()]
        files = _defining(load(likely), target, strict=False) or _defining(load(crew.discovery.candidates), target)
    dags = [dag for file in files for dag in file.dags]
    if not dags and not any(file.incomplete for file in files):
        raise UsageError(f"{target} defines no DAG")
    known = {task.task_id for dag in dags for task in dag.tasks}
    for task_id in set(tasks) - known if dags else ():
        raise UsageError(with_suggestion(f"{target} has no task {task_id!r}", task_id, known))
    for file in files if tasks else ():
        for dag in file.dags:
            dag.tasks = [task for task in dag.tasks if task.task_id in tasks]
        file.dags = [dag for dag in file.dags if dag.tasks]
    snapshot = new_snapshot(crew, files)
    rules = [rule for rule in selected_rules(settings) if rule.name in _RULES]
    return judge(snapshot, rules, names, list(file_gaps(snapshot)), baseline=False)


def _defining(files: list[DagFile], dag_id: str, strict: bool = True) -> list[DagFile]:
    """The files that define a DAG, with their other DAGs left out; else, if strict, those that do not load."""
    known = [dag.dag_id for file in files for dag in file.dags]
    for file in files:
        file.dags = [dag for dag in file.dags if dag.dag_id == dag_id]
    found = [file for file in files if file.dags] or [file for file in files if strict and file.failed]
    if strict and not found:
        raise unknown_target(dag_id, known)
    return found
