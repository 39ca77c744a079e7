"""The fork that holds imported libraries. None of the repository's code runs in it."""

from functools import partial

from dagtest.model.jobs import Inspect, Job, Preload, RunJob
from dagtest.model.settings import Environment
from dagtest.repo.installation import airflow_version
from dagtest.workers.engine import Engine
from dagtest.workers.forks import Fork
from dagtest.workers.inputs import States
from dagtest.workers.job_process import EnvironmentProcess
from dagtest.workers.preloading import Preloaded
from dagtest.workers.protocol import Begin, Crash, Done, JobRequest
from dagtest.workers.unsafe_libraries import UnsafeLibraries

_FOR_CHECKS = ["dagtest.workers.inspecting", "dagtest.airflow.first_use"]
_FOR_RUNS = [
    "dagtest.workers.running",
    "dagtest.airflow.first_use",
    f"dagtest.airflow.v{airflow_version()[0]}.executor",
]
_OWN_MODULES: dict[type[Job], list[str]] = {Inspect: _FOR_CHECKS, RunJob: _FOR_RUNS, Preload: _FOR_CHECKS + _FOR_RUNS}


class LibraryProcess:
    def __init__(self, engine: Engine, preloads: bool, unsafe: UnsafeLibraries) -> None:
        """One that does not preload leaves every job to import its own libraries."""
        self._engine = engine
        self._preloaded = Preloaded(engine, preloads, unsafe)
        self._environments: dict[str, Fork] = {}
        self._wanted: list[str] = []
        """What the latest job imported. The next is likely to need the same."""

    def __call__(self, request: Begin | JobRequest) -> Done | Crash:
        engine = self._engine
        if isinstance(request, Begin):
            engine.begin(request)
            self._close_environments()
            if not States(engine.settings.root).hold(self._preloaded.record.inputs):
                return Done(last=True)
            self._preload([], engine.settings.environment())
            return Done()
        env = engine.environment_of(request.job)
        if self._preloaded.suits(env):
            self._preload([*_OWN_MODULES.get(type(request.job), []), *request.imports], env)
        if not self._preloaded.suits(env):
            return Done(other_variables=True)
        if isinstance(request.job, Preload):
            return Done()
        if env.name not in self._environments:
            start = partial(EnvironmentProcess, engine, env, self._preloaded)
            self._environments[env.name] = Fork(engine.parent, start)
        reply = self._environments[env.name].call(JobRequest(request.job, request.seconds), request.seconds)
        if isinstance(reply, Done):
            self._wanted, reply.imported = reply.imported, []
        return reply

    def _preload(self, names: list[str], env: Environment) -> None:
        if missing := self._preloaded.missing([*names, *self._wanted]):
            self._close_environments()
            self._preloaded.add(missing, env)

    def _close_environments(self) -> None:
        for fork in self._environments.values():
            fork.close()
