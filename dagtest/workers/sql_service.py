"""The worker that analyses SQL. It runs none of the repository's code."""

from pathlib import Path

import msgspec

from dagtest.model.jobs import Analyse, Job
from dagtest.sql.analysis import Analyser
from dagtest.workers.protocol import Done, Renew, Setup


class SqlService:
    def __init__(self, setup: Setup, renew: Renew) -> None:
        settings = setup.settings
        self._analyser = Analyser(settings.path(settings.fixtures), Path(settings.root), settings.schemas)

    def handle(self, job: Job) -> Done:
        assert isinstance(job, Analyse)
        facts = [self._analyser.analyse(steps) for steps in job.dags]
        return Done(msgspec.Raw(msgspec.msgpack.encode(facts)), inputs={})
