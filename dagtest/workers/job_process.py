"""The forks in which the repository's code runs: one for an environment's plugins and policies, and one for a file."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from dagtest.inspect.sources import Sources
from dagtest.inspect.syntax import Module
from dagtest.load.modules import is_compiled
from dagtest.model.jobs import Align, Inspect, Ran, RunJob
from dagtest.model.settings import Environment
from dagtest.workers.crashes import merged, result_of
from dagtest.workers.distrust import preloading_may_matter
from dagtest.workers.engine import Engine
from dagtest.workers.forks import Fork, collect_garbage
from dagtest.workers.inputs import ROOT
from dagtest.workers.limits import ImportsTakeNoTime
from dagtest.workers.parse_time import ParseTimeCode
from dagtest.workers.preloading import Preloaded
from dagtest.workers.protocol import Begin, Crash, Done, Extend, JobRequest, encode
from dagtest.workers.sharing import leaves_no_trace
from dagtest.workers.tracking import Record
from dagtest.workers.untracked import reads_unseen, time_inputs

_MODULES_PER_SET_UP = 5
"""To import this many costs about as much as a set-up with no plugins."""


class EnvironmentProcess:
    def __init__(self, engine: Engine, env: Environment, preloaded: Preloaded) -> None:
        def renew() -> None:
            if engine.parent.latest:
                engine.parent.renew(engine.parent.latest)

        self._engine = engine
        ImportsTakeNoTime(renew)
        engine.parent.renew(Extend(engine.settings.limits.load_seconds))
        engine.clear()
        set_up = Work(engine, preloaded)
        set_up.record.inputs |= preloaded.record.inputs
        with set_up.tracked():
            engine.session.prepare(env)
        set_up.note_untracked()
        self._set_up = set_up.done(None)
        self._jobs = Fork(engine.parent, partial(JobProcess, engine, preloaded, set_up.record))
        self._times_read: dict[str, int] = {}
        self._imported = list(self._set_up.imported)

    def __call__(self, request: Begin | JobRequest) -> Done | Crash:
        assert isinstance(request, JobRequest)
        if self._set_up.distrusted:
            return self._set_up
        if not self._jobs.running:
            self._read_helpers_ahead()
        reply = self._jobs.call(request, request.seconds)
        if isinstance(reply, Done):
            self._imported += reply.imported
            # To have them imported ahead costs a new set-up, which must be the lesser work.
            is_worth_it = len(self._imported) > _MODULES_PER_SET_UP + len(self._set_up.sources)
            reply.imported = self._imported if is_worth_it else []
            for path in reply.sources:
                self._times_read[path] = self._times_read.get(path, 0) + 1
            reply.sources = []
        return reply

    def _read_helpers_ahead(self) -> None:
        """Compile and parse, without running them, the files that several jobs have needed."""
        sources = Sources(self._engine.settings.path("."), [])
        for path in [path for path, times in self._times_read.items() if times == 2]:
            self._times_read[path] += 1
            self._engine.tracker.compile_ahead(path)
            sources.module(path)


class Work:
    """A stretch of the repository's code, and what it has read and imported."""

    def __init__(self, engine: Engine, preloaded: Preloaded) -> None:
        self._engine, self._preloaded = engine, preloaded
        self.record = Record()

    @contextmanager
    def tracked(self) -> Iterator[None]:
        with self._engine.fakes.connected(), self._engine.tracker.recording(self.record):
            yield

    def note_untracked(self) -> ParseTimeCode:
        tracker = self._engine.tracker
        statements = [statement for module in self._modules() for statement in module.on_import]
        code = ParseTimeCode(statements, tracker.is_own_module)
        compiled = self._engine.session.runtime.modules.matching(is_compiled)
        self.record.complete &= not reads_unseen(code, compiled)
        for name in time_inputs(code):
            tracker.note(self.record, name)
        return code

    def done(self, result: object) -> Done:
        imported = self._engine.tracker.libraries_imported(self.record)
        return Done(
            Raw(encode(result)),
            last=True,
            imported=self._preloaded.missing(imported),
            sources=self.record.sources,
            distrusted=self._preloaded.enabled and preloading_may_matter(self._preloaded, self.record, self._modules()),
        )

    def _modules(self) -> list[Module]:
        sources = Sources(self._engine.settings.path("."), [])
        return list(map(sources.module, self.record.sources))


class JobProcess:
    """Does one job, or several checks of files that are known to leave no trace."""

    def __init__(self, engine: Engine, preloaded: Preloaded, set_up: Record) -> None:
        self._engine, self._preloaded, self._set_up = engine, preloaded, set_up
        collect_garbage()

    def __call__(self, request: Begin | JobRequest) -> Done:
        assert isinstance(request, JobRequest)
        self._engine.parent.renew(Extend(request.seconds))
        self._engine.clear()
        work = Work(self._engine, self._preloaded)
        if isinstance(request.job, RunJob):
            return self._run(request, request.job, work)
        assert isinstance(request.job, Inspect | Align)
        return self._check(request.job, work)

    def _check(self, job: Inspect | Align, work: Work) -> Done:
        from dagtest.workers.inspecting import align, inspect

        engine, record, set_up = self._engine, work.record, self._set_up
        with work.tracked():
            facts = inspect(engine, job, record) if isinstance(job, Inspect) else None
            result = align(engine, job) if isinstance(job, Align) else facts
        code = work.note_untracked()
        done = work.done(result)
        if record.complete and set_up.complete:
            done.inputs = set_up.inputs | record.inputs
            if os.fsencode(engine.settings.root) in bytes(done.result):
                done.inputs[ROOT] = engine.settings.root
        # Plugins and policies run for each file, and may keep what they see.
        is_plain = leaves_no_trace(code) and not set_up.sources and not (facts and facts.failed)
        done.last = not is_plain or bool(engine.tracker.libraries_imported(record)) or not self._can_fork()
        return done

    def _run(self, request: JobRequest, job: RunJob, work: Work) -> Done:
        from dagtest.workers.running import Runner

        runner = Runner(self._engine, job)
        with work.tracked():
            loaded = runner.load()
        if loaded is None:
            return work.done(Ran())
        if job.path is None and not set(work.record.sources).isdisjoint(set(self._engine.files) - {loaded.path}):
            # The search for the DAG may have loaded other files.
            return replace(work.done(Ran()), rest=replace(job, path=loaded.path))
        outcome, dags = runner.select(loaded)
        parts = [] if job.finished else [outcome]

        def run(dag: Any) -> Done:
            with work.tracked():
                ran = Ran(runs=[runner.run(dag)])
            self._engine.fakes.close()
            return work.done(ran)

        done, finished = work.done(None), list(job.finished)
        forks = len(dags) > 1 and self._can_fork()
        while dags and not done.distrusted:
            dag = dags.pop(0)
            if forks:
                fork = Fork(self._engine.parent, lambda dag=dag: lambda _: run(dag))  # type: ignore[misc]
                reply = fork.call(request, request.seconds)
                self._engine.clear()
            else:
                reply = run(dag)
            done = reply if isinstance(reply, Done) else done
            if isinstance(reply, Crash) and reply.doing is None:
                reply.doing = Extend(0, loaded.path, dag.dag_id)
            parts.append(result_of(job, reply))
            finished.append(dag.dag_id)
            # The other DAGs start from a new load, or from a process that has the libraries which this one needed.
            if not forks or done.imported:
                break
        rest = replace(job, path=loaded.path, finished=finished) if dags else None
        return replace(done, result=Raw(encode(merged(parts))), last=True, rest=rest)

    def _can_fork(self) -> bool:
        return not self._engine.fakes.started and threading.active_count() == 1
