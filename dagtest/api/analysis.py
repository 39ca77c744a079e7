"""The facts that take a second step after loading: what the SQL does, and whether sensors meet their targets."""

from functools import cached_property, partial
from pathlib import Path

import msgspec

from dagtest.model.code import Gap
from dagtest.model.dags import Dag, Link
from dagtest.model.jobs import Align, Analyse
from dagtest.model.snapshot import DagFile, Snapshot
from dagtest.model.sql import SqlFacts, SqlStep
from dagtest.repo.schema_files import schema_files
from dagtest.workers.manager import Workers
from dagtest.workers.protocol import Crash, Done, Order

_SERVICES = ("bigquery", "mysql", "postgres", "redshift")
_FILES_PER_WORKER = 150
_WARM_UP_SECONDS = 60
_decode_facts = msgspec.msgpack.Decoder(list[dict[str, SqlFacts]]).decode


class SqlAnalysis:
    """Analyses each file as soon as it is loaded, in workers of its own."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.submitted = False

    def expect(self, files: int, bigquery: bool) -> None:
        """Start the analyser while Airflow is being imported."""
        if files:
            self._workers.sql.start_ahead(files // _FILES_PER_WORKER)
            self._workers.sql.submit([Order(Analyse([], warm_up_bigquery=bigquery), _WARM_UP_SECONDS, lambda _: None)])

    def add(self, file: DagFile, encoded: msgspec.Raw) -> None:
        dags = [dag for dag in file.dags if not dag.cycle and any(task.sql for task in dag.tasks)]
        if not dags:
            return
        workers = self._workers
        key = workers.cache.key("sql", self._fixtures, encoded)
        if done := workers.cache.get(key, workers.states):
            _attach(dags, done)
            return
        texts = [text for dag in dags for task in dag.tasks for text in task.sql]
        if any(text.dialect == "bigquery" for text in texts):
            workers.prepare_analyser()
        seconds = workers.settings.limits.load_seconds + len(texts)
        workers.sql.submit([Order(Analyse(list(map(_steps, dags))), seconds, partial(self._finish, key, dags))])
        self.submitted = True

    @cached_property
    def _fixtures(self) -> list[str]:
        """The states of the table fixtures, which a SQL worker reads once and keeps."""
        workers = self._workers
        inputs = [f"tree:{workers.settings.fixtures}/{service}" for service in _SERVICES]
        inputs += [f"file:{file.shown}" for file in schema_files(Path(workers.settings.root), workers.settings.schemas)]
        workers.lasting |= {name: workers.states[name] for name in inputs}
        return [f"{name} {workers.states[name]}" for name in inputs]

    def _finish(self, key: str, dags: list[Dag], result: Done | Crash) -> None:
        if isinstance(result, Done):
            self._workers.cache.put(key, result)
            _attach(dags, result)
            return
        for task in (task for dag in dags for task in dag.tasks if task.sql):
            task.gaps.append(Gap(task.location, f"the SQL was not analysed: {result.cause}"))


def _steps(dag: Dag) -> list[SqlStep]:
    return [SqlStep(task.task_id, task.upstream, task.sql, task.changes, task.runs_own_code) for task in dag.tasks]


def _attach(dags: list[Dag], done: Done) -> None:
    for dag, facts in zip(dags, _decode_facts(done.result), strict=True):
        for task in dag.tasks:
            task.sql_facts = facts.get(task.task_id)


def align_sensors(workers: Workers, snapshot: Snapshot) -> None:
    """Fill in `Link.missed`, by asking the timetable of each sensor's target."""
    orders = []
    for task in snapshot.tasks:
        for link in task.links:
            target = snapshot.dag(link.dag_id, task.env) if link.awaited else None
            if not target or not target.timing.timetable:
                continue
            job = Align(target.timing.timetable, [date for _, date in link.awaited])
            key = workers.cache.key(job)
            if done := workers.cache.get(key, workers.states):
                _mark_missed(link, done)
            else:
                orders.append(Order(job, workers.settings.limits.load_seconds, partial(_aligned, workers, key, link)))
    if orders:
        workers.engine.submit(orders)
        workers.drain()


def _aligned(workers: Workers, key: str, link: Link, result: Done | Crash) -> None:
    if isinstance(result, Done):
        workers.cache.put(key, result)
        _mark_missed(link, result)


def _mark_missed(link: Link, done: Done) -> None:
    if (found := msgspec.msgpack.decode(done.result)) is not None:
        link.missed = [pair for pair, exists in zip(link.awaited, found, strict=True) if not exists]
