"""Getting each file's facts: from the cache, or else from the workers."""

import fcntl
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import msgspec

from dagtest.api.analysis import SqlAnalysis
from dagtest.model.jobs import Inspect
from dagtest.model.snapshot import DagFile
from dagtest.model.sql import TableShape
from dagtest.workers.crashes import crashed_file
from dagtest.workers.inputs import UNKNOWN
from dagtest.workers.manager import Workers
from dagtest.workers.protocol import Crash, Done, Order

_FILES_PER_WORKER = 40
_MAY_HOLD_SQL = re.compile(rb"sql|query", re.IGNORECASE)
_decode = msgspec.msgpack.Decoder(DagFile).decode


class LoadedFile(msgspec.Struct):
    job: Inspect
    facts: DagFile
    inputs: dict[str, str]


class Loading:
    def __init__(self, workers: Workers, analyse: bool = True) -> None:
        self._workers = workers
        self._analysis = SqlAnalysis(workers) if analyse else None
        self._loaded: dict[Inspect, LoadedFile] = {}
        self._expected: Sequence[Inspect] = ()
        self.shapes: list[TableShape] = []

    def load(self, jobs: Sequence[Inspect], tables: Collection[str] = ()) -> list[LoadedFile]:
        """`shapes` then holds what the DAGs make of the tables with these URIs."""
        workers = self._workers
        if stale := self._from_cache(jobs):
            with _one_at_a_time(workers):
                self._from_workers(self._from_cache(stale), len(jobs))
                workers.drain()
        elif self._analysis and self._analysis.submitted:
            workers.drain()
        if self._analysis:
            self.shapes = self._analysis.share(tables)
        return [self._loaded[job] for job in jobs]

    def _key(self, job: Inspect) -> str:
        return self._workers.cache.key(job, self._workers.states[f"file:{job.path}"])

    def _from_cache(self, jobs: Sequence[Inspect]) -> list[Inspect]:
        """Returns the jobs that it cannot answer."""
        stale = []
        for job in jobs:
            if job.date is None and (done := self._workers.cache.get(self._key(job), self._workers.states)):
                self._accept(job, done)
            else:
                stale.append(job)
        return stale

    def _from_workers(self, jobs: Sequence[Inspect], total: int) -> None:
        workers, seconds = self._workers, self._workers.settings.limits.load_seconds
        orders = [Order(job, seconds, partial(self._finish, job, total), workers.providers(job.path)) for job in jobs]
        workers.progress(f"loading: {len(self._loaded)} of {total}")
        workers.engine.submit(orders, _FILES_PER_WORKER)
        self._expected = jobs
        if workers.engine.leaves_a_core:
            self._start_analyser()

    def _start_analyser(self) -> None:
        """Not while every core imports Airflow, which all else waits for."""
        jobs, self._expected = self._expected, ()
        if self._analysis:
            sources = map(self._workers.source, {job.path for job in jobs})
            with_sql = list(filter(_MAY_HOLD_SQL.search, sources))
            self._analysis.expect(len(with_sql), bigquery=any(b"bigquery" in source.lower() for source in with_sql))

    def _finish(self, job: Inspect, total: int, result: Done | Crash) -> None:
        self._start_analyser()
        if isinstance(result, Done):
            if job.date is None:
                self._workers.cache.put(self._key(job), result)
            self._accept(job, result)
        else:
            self._loaded[job] = LoadedFile(job, crashed_file(job.path, job.env, result), {UNKNOWN: ""})
        self._workers.progress(f"loading: {len(self._loaded)} of {total}")

    def _accept(self, job: Inspect, done: Done) -> None:
        facts = _decode(done.result)
        self._loaded[job] = LoadedFile(job, facts, {UNKNOWN: ""} if done.inputs is None else done.inputs)
        if self._analysis and not job.probe:
            self._analysis.add(facts, done.result)


@contextmanager
def _one_at_a_time(workers: Workers) -> Iterator[None]:
    """Let concurrent checks, such as pytest-xdist's, wait for the first one's results."""
    descriptor = os.open(workers.settings.root, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX if workers.uses_cache else fcntl.LOCK_UN)
        yield
    finally:
        os.close(descriptor)
