"""Checks inside a worker."""

from dagtest.inspect.files import inspect_file
from dagtest.inspect.scope import FileScope
from dagtest.inspect.sources import Sources
from dagtest.inspect.timing import has_runs
from dagtest.inspect.top_level import can_make_dags
from dagtest.model.jobs import Align, Inspect
from dagtest.model.snapshot import DagFile
from dagtest.workers.engine import Engine
from dagtest.workers.inputs import TODAY
from dagtest.workers.protocol import Extend
from dagtest.workers.tracking import Record


def align(engine: Engine, job: Align) -> object:
    with engine.session.active(engine.environment_of(job)):
        return has_runs(job.timetable, job.dates)


def inspect(engine: Engine, job: Inspect, record: Record) -> DagFile:
    settings, session, env = engine.settings, engine.session, engine.environment_of(job)
    sources = Sources(settings.path("."), record.opened)
    if job.probe and not can_make_dags(sources.module(job.path)):
        return DagFile(path=job.path, env=env.name)
    with session.active(env):
        loaded = session.load(job.path, env, fresh=True)
        tasks = sum(len(dag.task_dict) for dag in loaded.dags)
        if tasks > 100:
            engine.parent.renew(Extend(settings.limits.load_seconds + tasks / 10))
        scope = FileScope(session, settings, loaded, sources, job.date)
        facts = inspect_file(scope)
    if scope.reads_clock:
        engine.tracker.note(record, TODAY)
    facts.reads = record.reads
    return facts
