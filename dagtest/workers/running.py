"""Dry runs inside a worker."""

from functools import partial
from typing import Any

from dagtest.airflow.loaded import Loaded
from dagtest.inspect.files import load_outcome
from dagtest.inspect.timing import plain_date
from dagtest.model.findings import NotChecked
from dagtest.model.jobs import Ran, RunJob
from dagtest.model.plain import plain_value
from dagtest.model.runs import DagRun
from dagtest.run.request import dry_run
from dagtest.workers.engine import Engine
from dagtest.workers.protocol import Extend

# The engine stops a task that passes its limit. This is for one that it cannot stop, such as a loop in C.
_GRACE_SECONDS = 30


class Runner:
    def __init__(self, engine: Engine, job: RunJob) -> None:
        self._engine, self._session, self._job = engine, engine.session, job
        self._env = engine.environment_of(job)

    def load(self) -> Loaded | None:
        # Files are parsed with the same stand-ins as their tasks get.
        self._engine.fakes.stage.may_assume = self._job.request.assume
        if self._job.path:
            return self._session.load(self._job.path, self._env, fresh=True)
        found = self._session.find(self._job.dag_id or "", self._env)
        return found and self._session.source_of(found)

    def select(self, loaded: Loaded) -> tuple[Ran, list[Any]]:
        """Give what is known before anything runs, and the DAGs to run."""
        job, ran, dags = self._job, Ran([load_outcome(loaded)]), []
        for dag in loaded.dags:
            if job.dag_id not in (None, dag.dag_id):
                continue
            ran.task_ids += [name for task_id in dag.task_dict for name in (task_id, f"{dag.dag_id}.{task_id}")]
            if dag.dag_id in loaded.cyclic:
                ran.cyclic = True
            elif any(error.dag_id == dag.dag_id for error in loaded.errors):
                ran.not_checked.append(NotChecked("Airflow refuses this DAG", loaded.path, dag=dag.dag_id))
            elif dag.dag_id not in job.finished and all(_has(dag, task_id) for task_id in job.request.tasks):
                dags.append(dag)
        return ran, dags

    def run(self, dag: Any) -> DagRun:
        engine, job, path = self._engine, self._job, self._session.source_of(dag).path

        def on_task(task_id: str) -> None:
            seconds = engine.settings.limits.task_seconds + _GRACE_SECONDS
            engine.parent.renew(Extend(seconds, path, dag.dag_id, task_id))

        execute = partial(dry_run, self._session, dag, on_task=on_task)
        if job.fuzz:
            from dagtest.datagen.fuzz import FuzzTarget, fuzz

            target = FuzzTarget(dag, engine.fakes, execute, self._reset, partial(self._session.interval, dag))
            return _plain(fuzz(target, job.request, job.fuzz, job.seed))
        self._reset()
        stage = engine.fakes.stage
        stage.shapes, stage.unknown_tables = job.request.shapes, set()
        run = execute(job.request)
        run.unknown_tables = sorted(stage.unknown_tables)
        return _plain(run)

    def _reset(self) -> None:
        self._engine.fakes.reset()
        self._engine.clear()


def _has(dag: Any, task_id: str) -> bool:
    return task_id in dag.task_dict or task_id in dag.task_group.get_task_group_dict()


def _plain(run: DagRun) -> DagRun:
    """Tasks return whatever Python can hold, and a report holds JSON."""
    run.date = plain_date(run.date)
    for task in run.tasks:
        task.return_value = plain_value(task.return_value)
        task.xcom = {key: plain_value(value) for key, value in task.xcom.items()}
    for table in run.samples + run.shown + run.written:
        table.rows = [list(map(plain_value, row)) for row in table.rows]
    run.triggered, run.earlier = list(map(_plain, run.triggered)), list(map(_plain, run.earlier))
    return run
