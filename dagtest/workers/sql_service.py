"""The worker that analyses SQL. It runs none of the repository's code."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import msgspec

from dagtest.model.jobs import Analyse, Job
from dagtest.model.sql import SqlStep, SqlText
from dagtest.sql import googlesql
from dagtest.sql.analysis import Analyser
from dagtest.workers.protocol import Done, Renew, Setup


class SqlService:
    def __init__(self, setup: Setup, renew: Renew) -> None:
        settings = setup.settings
        self._analyser = Analyser(settings.path(settings.fixtures), Path(settings.root), settings.schemas)

    def serving(self) -> AbstractContextManager[object]:
        return nullcontext()

    def handle(self, job: Job) -> Done:
        assert isinstance(job, Analyse)
        if not job.dags:
            self._warm_up(job.warm_up_bigquery)
        facts = [self._analyser.analyse(steps) for steps in job.dags]
        return Done(msgspec.Raw(msgspec.msgpack.encode(facts)), inputs={})

    def _warm_up(self, bigquery: bool) -> None:
        dialects = ["bigquery"] if bigquery and googlesql.available() and googlesql.prepared() else ["postgres"]
        self._analyser.analyse([SqlStep("", texts=[SqlText(text="SELECT 1", dialect=name) for name in dialects])])
