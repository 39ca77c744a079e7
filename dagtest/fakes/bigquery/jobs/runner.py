"""Jobs. Each runs to its end when it is inserted, so nobody waits for one."""

import re
import uuid
from dataclasses import dataclass

from dagtest.fakes.bigquery.errors import BigQueryError, in_api_terms
from dagtest.fakes.bigquery.fields import camel_cased, check_labels, flag
from dagtest.fakes.bigquery.jobs import transfers
from dagtest.fakes.bigquery.jobs.query import QueryResult, run_query
from dagtest.fakes.bigquery.queries.session import Session
from dagtest.fakes.bigquery.rewrites import USER
from dagtest.fakes.bigquery.storage.results import result_table
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.tables import Table, table_reference
from dagtest.fakes.bigquery.storage.warehouse import HIDDEN, Warehouse
from dagtest.sql.googlesql import TableName

_KINDS = ("query", "load", "extract", "copy")


@dataclass
class Job:
    resource: Json
    error: BigQueryError | None = None
    result: Table | None = None
    running_reports: int = 0
    """How many more times it is said to be running."""

    def report(self) -> Json:
        if self.running_reports:
            self.running_reports -= 1
            return self.resource | {"status": {"state": "RUNNING"}}
        status: Json = {"state": "DONE"}
        if error := self.error:
            errors = [{"reason": error.reason, "message": message} for message in (error.message, *error.details)]
            status |= {"errorResult": errors[0], "errors": errors}
        return self.resource | {"status": status}


class Jobs:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.all: dict[tuple[str, str], Job] = {}
        self.planned_failures: list[BigQueryError] = []
        self._sessions: dict[str, Session] = {}

    def find(self, project: str, job_id: str) -> Job:
        if job := self.all.get((project, job_id)):
            return job
        raise BigQueryError(f"Not found: Job {project}:{job_id}", "notFound")

    def insert(self, project: str, body: Json, upload: bytes | None = None) -> Job:
        config = camel_cased(body.get("configuration") or {})
        check_labels(config.get("labels"))
        kinds = [kind for kind in _KINDS if isinstance(config.get(kind), dict)]
        if len(kinds) != 1:
            raise BigQueryError(
                "Job configuration must contain exactly one job-specific configuration object (e.g., query, load, "
                f"extract, spreadsheetExtract), but there were {len(kinds)}: {', '.join(kinds)}"
            )
        job = self._new_job(project, body.get("jobReference") or {}, config | {"jobType": kinds[0].upper()})
        dry_run = flag(config, "dryRun")
        try:
            with in_api_terms(self.warehouse.stage):
                if self.planned_failures:
                    raise self.planned_failures.pop(0)
                self._run(job, kinds[0], dry_run, upload)
        except BigQueryError as error:
            if dry_run:
                raise
            job.error = error
        if not dry_run:
            self.all[project, job.resource["jobReference"]["jobId"]] = job
            # A deferrable operator only hands a job to its trigger if it finds it running. Clients ask after a query
            # again at once, but sleep before they ask after any other job.
            job.running_reports = 2 * (self.warehouse.stage.activity is not None and kinds == ["query"])
        return job

    def _new_job(self, project: str, reference: Json, config: Json) -> Job:
        job_id, location = reference.get("jobId") or f"job_{uuid.uuid4().hex}", reference.get("location") or "US"
        if not re.fullmatch(r"[\w-]{1,1024}", job_id, re.ASCII):
            raise BigQueryError(
                f'Invalid job ID "{job_id}". Job IDs must be alphanumeric (plus underscores and dashes) '
                "and must be at most 1024 characters long."
            )
        if (project, job_id) in self.all:
            raise BigQueryError(f"Already Exists: Job {project}:{location}.{job_id}", "duplicate")
        times = dict.fromkeys(("creationTime", "startTime", "endTime"), self.warehouse.milliseconds())
        return Job(
            {
                "kind": "bigquery#job",
                "id": f"{project}:{location}.{job_id}",
                "jobReference": {"projectId": project, "jobId": job_id, "location": location},
                "etag": job_id,
                "user_email": USER,
                "configuration": config,
                "statistics": times,
            }
        )

    def _run(self, job: Job, kind: str, dry_run: bool, upload: bytes | None) -> None:
        config, statistics = job.resource["configuration"][kind], job.resource["statistics"]
        session = Session(self.warehouse, job.resource["jobReference"]["projectId"])
        if kind == "query":
            self._query(job, self._session(session, config, statistics), dry_run)
        elif kind == "load" and not dry_run:
            statistics[kind] = transfers.load(session, config, upload)
        elif not dry_run:
            statistics[kind] = (transfers.extract if kind == "extract" else transfers.copy)(session, config)

    def _session(self, new: Session, config: Json, statistics: Json) -> Session:
        """A session keeps its temporary tables, variables and transaction from job to job."""
        settings = {setting.get("key"): setting.get("value") for setting in config.get("connectionProperties") or ()}
        if flag(config, "createSession"):
            settings["session_id"] = new.system["session_id"] = uuid.uuid4().hex
            self._sessions[settings["session_id"]] = new
        if "session_id" not in settings:
            return new
        if settings["session_id"] not in self._sessions:
            raise BigQueryError("Invalid input session id.")
        statistics["sessionInfo"] = {"sessionId": settings["session_id"]}
        return self._sessions[settings["session_id"]]

    def _query(self, job: Job, session: Session, dry_run: bool) -> None:
        job_id = job.resource["jobReference"]["jobId"]
        session.start_job()
        session.system |= dict.fromkeys(("current_job_id", "script.job_id"), job_id)
        try:
            outcome = run_query(session, job.resource["configuration"]["query"], _anonymous(session), dry_run)
        finally:
            if "session_id" not in session.system:
                session.close()
        self._record(job, outcome)
        for number, (statement, step) in enumerate(outcome.children):
            reference = job.resource["jobReference"] | {"jobId": f"script_{job_id}_{number}"}
            child = self._new_job(session.project, reference, {"jobType": "QUERY", "query": {"query": statement.text}})
            child.resource["statistics"]["parentJobId"] = job_id
            table = step.result and result_table(_anonymous(session), step.result, anonymous=True)
            self._record(child, QueryResult({"statementType": step.statement_type, **step.statistics}, table))
            self.all[session.project, reference["jobId"]] = child

    def _record(self, job: Job, outcome: QueryResult) -> None:
        job.result, statistics, config = outcome.table, job.resource["statistics"], job.resource["configuration"]
        statistics |= {
            "query": outcome.statistics,
            "totalBytesProcessed": outcome.statistics.get("totalBytesProcessed"),
        }
        if outcome.children:
            statistics["numChildJobs"] = str(len(outcome.children))
        if outcome.table:
            self.warehouse.store(outcome.table, "create")
        target = table_reference(outcome.table.name) if outcome.table else outcome.statistics.get("ddlTargetTable")
        if target and not config["query"].get("destinationTable") and not flag(config, "dryRun"):
            config["query"] = config["query"] | {"destinationTable": target}


def _anonymous(session: Session) -> TableName:
    return TableName(session.project, HIDDEN, f"anon{uuid.uuid4().hex}")
