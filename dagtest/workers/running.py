"""Dry runs inside a worker."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from dagtest.cases.subject import Subject
from dagtest.fakes import Fakes
from dagtest.inspect.files import load_outcome
from dagtest.inspect.timing import plain_date
from dagtest.load.session import AirflowSession
from dagtest.model.findings import NotChecked
from dagtest.model.jobs import Ran, Run
from dagtest.model.plain import plain_value
from dagtest.model.runs import DagRun
from dagtest.model.settings import Settings
from dagtest.sandbox import Sandbox
from dagtest.workers.protocol import Extend, Renew

# The engine stops a task that passes its limit. This is for one that it cannot stop, such as a loop in C.
_GRACE_SECONDS = 30


@dataclass
class Runner:
    session: AirflowSession
    settings: Settings
    fakes: Fakes
    sandbox: Sandbox
    renew: Renew

    def run(self, job: Run) -> Ran:
        env = self.settings.environment(job.request.env)
        # Files are parsed with the same stand-ins as their tasks get.
        self.fakes.stage.may_assume = job.request.assume
        if job.path:
            loaded = self.session.load(job.path, env, fresh=True)
        elif found := self.session.find(job.dag_id or "", env):
            loaded = self.session.source_of(found)
        else:
            return Ran()
        ran = Ran([load_outcome(loaded)])
        for dag in loaded.dags:
            if job.dag_id not in (None, dag.dag_id):
                continue
            ran.task_ids += [name for task_id in dag.task_dict for name in (task_id, f"{dag.dag_id}.{task_id}")]
            if dag.dag_id in loaded.cyclic:
                ran.cyclic = True
            elif any(error.dag_id == dag.dag_id for error in loaded.errors):
                ran.not_checked.append(NotChecked("Airflow refuses this DAG", loaded.path, dag=dag.dag_id))
            elif all(_has(dag, task_id) for task_id in job.request.tasks):
                ran.runs.append(_plain(self._run(dag, job)))
        return ran

    def _run(self, dag: Any, job: Run) -> DagRun:
        def on_task(task_id: str) -> None:
            path = self.session.source_of(dag).path
            self.renew(Extend(self.settings.limits.task_seconds + _GRACE_SECONDS, path, dag.dag_id, task_id))

        execute = partial(self.session.run, dag, on_task=on_task)
        subject = Subject(self.session, self.fakes, dag, execute, self._reset)
        if job.fuzz:
            from dagtest.cases.fuzz import fuzz

            return fuzz(subject, job.request, job.fuzz, job.seed)
        return subject.run_with_generated_rows(job.request)

    def _reset(self) -> None:
        self.fakes.reset()
        self.sandbox.clear()


def _has(dag: Any, task_id: str) -> bool:
    return task_id in dag.task_dict or task_id in dag.task_group.get_task_group_dict()


def _plain(run: DagRun) -> DagRun:
    """Tasks return whatever Python can hold, and a report holds JSON."""
    run.date = plain_date(run.date)
    for task in run.tasks:
        task.return_value = plain_value(task.return_value)
        task.xcom = {key: plain_value(value) for key, value in task.xcom.items()}
    for table in run.samples + run.shown:
        table.rows = [list(map(plain_value, row)) for row in table.rows]
    run.triggered = list(map(_plain, run.triggered))
    return run
