"""Airflow, the fakes and the sandbox of one worker, which all of its forks inherit."""

import logging
import os
import sys
import tempfile
from pathlib import Path

from dagtest.fakes import Fakes
from dagtest.load.session import AirflowSession
from dagtest.model.jobs import Inspect, Job, RunJob
from dagtest.model.settings import Environment
from dagtest.repo.cachedir import user_cache_dir
from dagtest.sandbox import Sandbox
from dagtest.workers.forks import Parent
from dagtest.workers.protocol import ONE_THREAD, Begin, Setup
from dagtest.workers.surroundings import PER_COMMAND
from dagtest.workers.tracking import Tracker


class Engine:
    """Building one confines the process for good, and imports Airflow."""

    def __init__(self, setup: Setup, parent: Parent) -> None:
        self.settings = settings = setup.settings
        self.parent = parent
        self.sandbox = sandbox = Sandbox(Path(setup.scratch, "sandbox"), Path(settings.root), [Path(setup.scratch)])
        sandbox.isolate()
        self._outer_environ = dict.fromkeys(os.environ) | {
            name: os.environ[name] for name in sandbox.environment() if name in os.environ
        }
        """The command's variables, with None for those that the sandbox hides."""
        self._own_programs = sandbox.environment()["PATH"].removesuffix(os.environ.get("PATH", os.defpath))
        os.environ.clear()
        os.environ.update(sandbox.environment() | ONE_THREAD)
        os.chdir(sandbox.workdir)
        tempfile.tempdir = None
        self.fakes = Fakes(settings.path(settings.fixtures), settings.real_databases, settings.fixtures)
        self.fakes.stage.settings = settings
        sandbox.confine(self.fakes.ports)
        self.files: list[str] = []
        self.session = AirflowSession(settings, self.fakes, sandbox, self.files)
        # The session would otherwise set this, and put it back, for each file.
        logging.root.setLevel(logging.INFO)
        ignored = [setup.scratch, str(user_cache_dir())]
        self.tracker = Tracker(settings.root, [str(sandbox.workdir)], ignored, self._outer_environ)
        self.first_modules = frozenset(sys.modules)
        """What any file finds imported."""

    def begin(self, begin: Begin) -> None:
        self.files[:] = begin.files
        for name in PER_COMMAND:
            os.environ.pop(name, None)
            self._outer_environ.pop(name, None)
        self._outer_environ.update(begin.environ)
        os.environ.update(begin.environ, PATH=self._own_programs + begin.environ.get("PATH", os.defpath))

    def clear(self) -> None:
        """Remove the files that earlier jobs wrote."""
        self.sandbox.clear()
        os.chdir(self.sandbox.workdir)

    def environment_of(self, job: Job) -> Environment:
        if isinstance(job, RunJob):
            return self.settings.environment(job.request.env)
        return self.settings.environment(job.env if isinstance(job, Inspect) else None)
