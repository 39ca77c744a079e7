"""The facts that take a second step after loading: what the SQL does, and whether sensors meet their targets."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from dagtest.model.code import Gap
from dagtest.model.dags import DagFacts, Link, Task
from dagtest.model.jobs import Align, Analyse
from dagtest.model.obstacles import ErrorInfo
from dagtest.model.snapshot import DagFile, Snapshot
from dagtest.model.sql import SqlFacts, SqlStep, TableShape, uri_of
from dagtest.repo.schema_files import schema_files
from dagtest.workers.manager import Workers
from dagtest.workers.protocol import Crash, Done, Order

_SERVICES = ("bigquery", "mysql", "postgres", "redshift", "snowflake")
_FILES_PER_WORKER = 150
_MAX_ROUNDS = 8
"""How many DAGs in a row a column is followed through."""
_WARM_UP_SECONDS = 60
_decode_facts = msgspec.msgpack.Decoder(list[dict[str, SqlFacts]]).decode


_Given = dict[str, list[TableShape]]
"""For each task, by its DAG's id and its own, what other DAGs make of the tables that it uses."""


@dataclass
class _File:
    dags: list[DagFacts]
    encoded: msgspec.Raw
    given: _Given | None = None
    """What its latest analysis was told. A file with no SQL is analysed only if another reads what it loads."""

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for dag in self.dags for task in dag.tasks]


class SqlAnalysis:
    """Analyses each file as soon as it is loaded, in workers of its own."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._files: list[_File] = []
        self._shapes: dict[tuple[str, str], dict[str, TableShape]] = defaultdict(dict)
        """By environment and table, what each DAG leaves."""
        self.submitted = False

    def expect(self, files: int, bigquery: bool) -> None:
        """Start the analyser while Airflow is being imported."""
        if files:
            self._workers.sql.start_ahead(files // _FILES_PER_WORKER)
            self._workers.sql.submit([Order(Analyse([], warm_up_bigquery=bigquery), _WARM_UP_SECONDS, lambda _: None)])

    def add(self, facts: DagFile, encoded: msgspec.Raw) -> None:
        dags = [dag for dag in facts.dags if not dag.cycle and any(task.sql or task.changes for task in dag.tasks)]
        if not dags:
            return
        self._files.append(file := _File(dags, encoded))
        if any(task.sql or _loads_by_position(task) for task in file.tasks):
            self._analyse(file, {})

    def share(self, wanted: Collection[str] = ()) -> list[TableShape]:
        """Analyse again each file that reads a table which another DAG shapes. Gives the shapes of the wanted URIs."""
        for _ in range(_MAX_ROUNDS):
            self.submitted, changed = False, False
            uris = {*wanted, *(uri_of(key) for file in self._files for task in file.tasks for key in _looked_up(task))}
            for file in self._files:
                if file.given is None and any(one.access.uri in uris for task in file.tasks for one in task.changes):
                    self._analyse(file, {})
                    changed = True
            versions = {table: _versions(by_dag) for table, by_dag in self._shapes.items()}
            analysed = [file for file in self._files if file.given is not None]
            for file, given in [(file, self._shared_with(file, versions)) for file in analysed]:
                if given != file.given:
                    self._analyse(file, given)
                    changed = True
            if self.submitted:
                self._workers.drain()
            if not changed:
                break
        return [one for (_, key), by_dag in self._shapes.items() if uri_of(key) in wanted for one in _versions(by_dag)]

    def _shared_with(self, file: _File, versions: dict[tuple[str, str], list[TableShape]]) -> _Given:
        given: _Given = {}
        for task in file.tasks:
            for table in ((task.env, key) for key in _looked_up(task)):
                if any(dag_id != task.dag_id for dag_id in self._shapes.get(table, ())):
                    given.setdefault(f"{task.dag_id} {task.task_id}", []).extend(versions[table])
        return given

    def _analyse(self, file: _File, given: _Given) -> None:
        workers, file.given = self._workers, given
        key = workers.cache.key("sql", self._fixtures, file.encoded, given)
        if done := workers.cache.get(key, workers.states):
            self._attach(file, done)
            return
        texts = [text for task in file.tasks for text in task.sql]
        if any(text.dialect == "bigquery" for text in texts):
            workers.prepare_analyser()
        seconds = workers.settings.limits.load_seconds + len(texts)
        job = Analyse([[_step(task, given) for task in dag.tasks] for dag in file.dags])
        workers.sql.submit([Order(job, seconds, partial(self._finish, key, file))])
        self.submitted = True

    @cached_property
    def _fixtures(self) -> list[str]:
        """The states of the table fixtures, which a SQL worker reads once and keeps."""
        workers = self._workers
        inputs = [f"tree:{workers.settings.fixtures}/{service}" for service in _SERVICES]
        inputs += [f"file:{file.shown}" for file in schema_files(Path(workers.settings.root), workers.settings.schemas)]
        return [f"{name} {workers.states[name]}" for name in inputs]

    def _finish(self, key: str, file: _File, result: Done | Crash) -> None:
        if isinstance(result, Done):
            self._workers.cache.put(key, result)
            self._attach(file, result)
            return
        for task in (task for task in file.tasks if task.sql):
            task.gaps.append(Gap(task.location, f"the SQL was not analysed: {result.cause}"))

    def _attach(self, file: _File, done: Done) -> None:
        for dag, facts in zip(file.dags, _decode_facts(done.result), strict=True):
            for task in dag.tasks:
                task.sql_facts = facts.get(task.task_id)
                for shape in task.sql_facts.shapes if task.sql_facts else ():
                    self._shapes[dag.env, shape.key][dag.dag_id] = replace(shape, dag_id=dag.dag_id)


def _step(task: Task, given: _Given) -> SqlStep:
    shared = given.get(f"{task.dag_id} {task.task_id}", [])
    return SqlStep(task.task_id, task.upstream, task.sql, task.changes, task.runs_own_code, shared)


def _looked_up(task: Task) -> list[str]:
    return task.sql_facts.looked_up if task.sql_facts else []


def _loads_by_position(task: Task) -> bool:
    return any(change.loaded_from for change in task.changes)


def _versions(by_dag: dict[str, TableShape]) -> list[TableShape]:
    """One of each, since many DAGs may create a table alike."""
    shapes = (by_dag[dag_id] for dag_id in sorted(by_dag, reverse=True))
    return list({(shape.columns, shape.names_doubt, shape.types_doubt): shape for shape in shapes}.values())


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
    found = msgspec.msgpack.decode(done.result, type=list[bool] | ErrorInfo | None)
    if isinstance(found, ErrorInfo):
        link.error = found
    elif found is not None:
        link.missed = [pair for pair, exists in zip(link.awaited, found, strict=True) if not exists]
