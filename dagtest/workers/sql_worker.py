"""The process that holds the SQL analyser. A fork of it reads the repository's schemas and does the jobs."""

from dagtest.model.jobs import Analyse
from dagtest.model.sql import SqlStep, SqlText
from dagtest.sql import googlesql
from dagtest.sql.analysis import Analyser
from dagtest.workers.forks import Fork, Parent, collect_garbage
from dagtest.workers.protocol import Begin, Crash, Done, Handler, JobRequest, Setup
from dagtest.workers.sql_service import SqlService


class SqlWorker:
    def __init__(self, setup: Setup, parent: Parent) -> None:
        def start() -> Handler:
            collect_garbage()
            service = SqlService(setup, parent.renew)
            return lambda request: service.handle(request.job) if isinstance(request, JobRequest) else Done()

        self._fork = Fork(parent, start)

    def __call__(self, request: Begin | JobRequest) -> Done | Crash:
        if isinstance(request, Begin):
            self._fork.close()
        elif isinstance(request.job, Analyse) and not request.job.dags:
            warm_up_analyser(request.job.warm_up_bigquery)
        else:
            return self._fork.call(request, request.seconds)
        return Done()


def warm_up_analyser(bigquery: bool) -> None:
    dialect = "bigquery" if bigquery and googlesql.available() and googlesql.prepared() else "postgres"
    Analyser(None).analyse([SqlStep("", texts=[SqlText(text="SELECT 1", dialect=dialect)])])
