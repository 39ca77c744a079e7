"""The worker that loads, inspects and runs the repository's DAGs, inside the sandbox."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from dagtest.fakes import Fakes
from dagtest.load.session import AirflowSession
from dagtest.model.jobs import Align, Inspect, Job, Run
from dagtest.model.snapshot import DagFile
from dagtest.repo.cachedir import user_cache_dir
from dagtest.sandbox import Sandbox
from dagtest.workers.inputs import ABSENT, FOLDER, ROOT, state_of
from dagtest.workers.patience import Patience
from dagtest.workers.protocol import ONE_THREAD, Done, Extend, Renew, Setup
from dagtest.workers.side_effects import may_change_process
from dagtest.workers.tracking import Record, Tracker


class EngineService:
    def __init__(self, setup: Setup, renew: Renew) -> None:
        self._settings = settings = setup.settings
        self._renew = Patience(renew)
        self._sandbox = sandbox = Sandbox(Path(setup.scratch, "sandbox"), Path(settings.root), [Path(setup.scratch)])
        sandbox.isolate()
        inherited = {name: state_of(f"env:{name}", "") for name in (*sandbox.environment(), "TZ", "USER", "LANG")}
        os.environ.clear()
        os.environ.update(sandbox.environment() | ONE_THREAD)
        os.chdir(sandbox.workdir)
        tempfile.tempdir = None
        self._fakes = Fakes(settings.path(settings.fixtures), settings.real_databases, settings.fixtures)
        self._fakes.stage.settings = settings
        sandbox.confine(self._fakes.ports)
        self._session = AirflowSession(settings, self._fakes, sandbox, setup.files)
        # The session would otherwise set this, and put it back, for each file.
        logging.root.setLevel(logging.INFO)
        self._tracker = Tracker(
            settings.root, [str(sandbox.workdir)], [setup.scratch, str(user_cache_dir())], inherited
        )
        self._set_up: Record | None = None

    @contextmanager
    def serving(self) -> Iterator[None]:
        with self._fakes.connected():
            yield

    def handle(self, job: Job) -> Done:
        self._renew(Extend(self._settings.limits.load_seconds, getattr(job, "path", None) or "."))
        self._sandbox.clear()
        self._fakes.reset()
        os.chdir(self._sandbox.workdir)
        if self._set_up is None:
            with self._tracker.recording() as self._set_up:
                self._session.prepare(self._settings.environment())
        with self._tracker.recording() as record:
            result = self._result(job, record)
        self._renew(None)
        return self._done(result, record, self._set_up)

    def _result(self, job: Job, record: Record) -> object:
        # These import Airflow, which must wait for the session.
        if isinstance(job, Align):
            from dagtest.inspect.timing import has_runs

            with self._session.active(self._settings.environment()):
                return has_runs(job.timetable, job.dates)
        if isinstance(job, Run):
            from dagtest.workers.running import Runner

            return Runner(self._session, self._settings, self._fakes, self._sandbox, self._renew).run(job)
        assert isinstance(job, Inspect)
        return self._inspect(job, record)

    def _inspect(self, job: Inspect, record: Record) -> DagFile:
        from dagtest.inspect.files import inspect_file
        from dagtest.inspect.scope import FileScope
        from dagtest.inspect.sources import Sources
        from dagtest.inspect.top_level import can_make_dags

        sources = Sources(Path(self._settings.root), record.opened)
        env = self._settings.environment(job.env)
        if job.probe and not can_make_dags(sources.module(job.path)):
            return DagFile(path=job.path, env=env.name)
        with self._session.active(env):
            loaded = self._session.load(job.path, env, fresh=True)
            tasks = sum(len(dag.task_dict) for dag in loaded.dags)
            if tasks > 100:
                self._renew(Extend(self._settings.limits.load_seconds + tasks / 10, job.path))
            scope = FileScope(self._session, self._settings, loaded, sources, job.date)
            facts = inspect_file(scope)
        if scope.reads_clock:
            self._tracker.depends_on_today(record)
        facts.reads = [path for path in record.opened if _is_file(f"file:{path}", record)]
        return facts

    def _done(self, result: object, record: Record, set_up: Record) -> Done:
        encoded = msgspec.msgpack.encode(result)
        # A module from outside the repository stays imported, so the next job reads neither it nor its data again.
        outside = [name for name in record.inputs if name.startswith("file:/") and _is_file(name, record)]
        set_up.inputs |= {name: record.inputs[name] for name in outside}
        inputs = set_up.inputs | record.inputs
        if os.fsencode(self._settings.root) in encoded:
            inputs[ROOT] = self._settings.root
        sources = (self._settings.path(path) for path in record.opened if path.endswith(".py"))
        retire = any(may_change_process(path.read_text(errors="replace")) for path in sources if path.is_file())
        complete = record.complete and set_up.complete
        return Done(msgspec.Raw(encoded), inputs if complete else None, retire, set_up.inputs)


def _is_file(name: str, record: Record) -> bool:
    return record.inputs.get(name) not in (ABSENT, FOLDER)
