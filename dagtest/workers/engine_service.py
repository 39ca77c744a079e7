"""The worker that loads, inspects and runs the repository's DAGs. It is a chain of forks, each of which adds a layer:

Airflow (here) -> libraries -> an environment's plugins and policies -> a file -> one of its DAGs
"""

import math
from functools import partial

from msgspec import Raw
from msgspec.structs import replace

from dagtest.model.jobs import RunJob
from dagtest.workers.crashes import merged, result_of
from dagtest.workers.engine import Engine
from dagtest.workers.forks import Fork, Parent
from dagtest.workers.library_process import LibraryProcess
from dagtest.workers.protocol import Begin, Crash, Done, JobRequest, Setup, encode
from dagtest.workers.unsafe_libraries import UnsafeLibraries


class EngineService:
    def __init__(self, setup: Setup, parent: Parent) -> None:
        self._engine = Engine(setup, parent)
        self._imports: dict[str, None] = {}
        self._unsafe = UnsafeLibraries(setup.settings.root)
        self._shared = self._new_fork(preloads=True)
        self._own: dict[str, Fork] = {}
        """For each environment whose variables make libraries differ from the shared ones."""
        self._bare = self._new_fork(preloads=False)

    def __call__(self, request: Begin | JobRequest) -> Done | Crash:
        if isinstance(request, Begin):
            self._engine.begin(request)
            for fork in (self._shared, self._bare, *self._own.values()):
                if fork.running:
                    self._note_unsafe(fork, fork.call(request, math.inf))
            return Done()
        self._imports.update(dict.fromkeys(request.imports))
        reply = self._answer(request)
        if not (isinstance(request.job, RunJob) and isinstance(reply, Done) and reply.rest):
            return reply
        parts = [result_of(request.job, reply)]
        while isinstance(reply, Done) and (job := reply.rest):
            reply = self._answer(replace(request, job=job))
            parts.append(result_of(job, reply))
        return Done(Raw(encode(merged(parts))))

    def _answer(self, request: JobRequest) -> Done | Crash:
        reply = self._with_libraries(request)
        return self._bare.call(request, math.inf) if isinstance(reply, Done) and reply.distrusted else reply

    def _with_libraries(self, request: JobRequest) -> Done | Crash:
        env = self._engine.environment_of(request.job).name
        while True:
            fork = self._own.get(env, self._shared)
            reply = fork.call(replace(request, imports=list(self._imports)), math.inf)
            if isinstance(reply, Done) and reply.other_variables:
                self._own[env] = self._new_fork(preloads=True)
            elif not self._note_unsafe(fork, reply):
                return reply

    def _note_unsafe(self, fork: Fork, reply: Done | Crash) -> bool:
        """Tell whether the fork ended while it imported a library."""
        if isinstance(reply, Crash) and not fork.running and reply.doing and reply.doing.path:
            self._unsafe.add(reply.doing.path)
            if not reply.by_system:
                self._unsafe.save()
            return True
        return False

    def _new_fork(self, preloads: bool) -> Fork:
        return Fork(self._engine.parent, partial(LibraryProcess, self._engine, preloads, self._unsafe))
