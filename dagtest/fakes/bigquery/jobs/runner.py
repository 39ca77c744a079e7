"""Jobs. Each runs to its end when it is inserted, so nobody waits for one."""

import re
import uuid
from dataclasses import dataclass, field

from dagtest.fakes.bigquery.errors import BigQueryError, in_api_terms
from dagtest.fakes.bigquery.fields import camel_cased, check_choices, check_labels
from dagtest.fakes.bigquery.jobs import transfers
from dagtest.fakes.bigquery.jobs.load import load
from dagtest.fakes.bigquery.jobs.query import QueryResult, run_query
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.fakes.bigquery.rewrites import USER
from dagtest.fakes.bigquery.storage.results import result_table
from dagtest.fakes.bigquery.storage.tables import WarehouseTable, table_reference
from dagtest.fakes.bigquery.storage.warehouse import DEFAULT_LOCATION, HIDDEN, Warehouse
from dagtest.fakes.google.conventions import Json, flag
from dagtest.sql.googlesql import SyntaxNode, TableName

_KINDS = ("query", "load", "extract", "copy")
_JOB_ID = re.compile(r"[\w-]{1,1024}", re.ASCII)
_COSTS = {"totalBytesProcessed": "0", "totalBytesBilled": "0", "totalSlotMs": "1", "billingTier": 1, "cacheHit": False}
_RUNNING_REPORTS = 2
"""A deferrable operator only hands a query to its trigger if it is running when inserted and when next asked after.

Clients ask after a query again at once, but sleep before they ask after any other job.
"""


@dataclass
class Job:
    project: str
    id: str
    location: str | None
    """None if neither the request nor a dataset said where it runs."""
    config: Json
    statistics: Json
    error: BigQueryError | None = None
    warnings: list[str] = field(default_factory=list)
    result: WarehouseTable | None = None
    running_reports: int = 0
    """How many more times it is said to be running."""

    @property
    def reference(self) -> Json:
        return {"projectId": self.project, "jobId": self.id, "location": self.shown_location}

    @property
    def shown_location(self) -> str:
        return self.location or DEFAULT_LOCATION

    def is_found_in(self, location: str | None) -> bool:
        """Only a job in a multi-region is found without its location."""
        return not self.location or self.location.upper() in ([location.upper()] if location else ["US", "EU"])

    @property
    def is_dry_run(self) -> bool:
        return flag(self.config, "dryRun")

    def resource(self) -> Json:
        """The job once it is done."""
        errors = [{"reason": "invalid", "message": message} for message in self.warnings]
        status: Json = {"state": "DONE"}
        if error := self.error:
            errors = [{"reason": error.reason, "message": message} for message in (error.message, *error.details)]
            status["errorResult"] = errors[0]
        return {
            "kind": "bigquery#job",
            "id": f"{self.project}:{self.shown_location}.{self.id}",
            "selfLink": f"https://bigquery.googleapis.com/bigquery/v2/projects/{self.project}/jobs/{self.id}",
            "jobReference": self.reference,
            "etag": self.id,
            "user_email": USER,
            "configuration": self.config,
            "statistics": self.statistics,
            "status": status | ({"errors": errors} if errors else {}),
        }

    def report(self) -> Json:
        """The job as a client that polls it finds it."""
        if not self.running_reports:
            return self.resource()
        self.running_reports -= 1
        return self.resource() | {"status": {"state": "RUNNING"}}


class Jobs:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.all: dict[tuple[str, str], Job] = {}
        self.planned_failures: list[BigQueryError] = []
        self._sessions: dict[str, QuerySession] = {}

    def find(self, project: str, job_id: str, location: str | None) -> Job:
        if not (job := self.all.get((project, job_id))):
            raise BigQueryError(f"Not found: Job {project}:{job_id}", "notFound")
        if not job.is_found_in(location):
            # Only a note, since Airflow's own triggers leave the location out.
            self.warehouse.stage.note(f"BigQuery may not find a job in {job.location} unless it is asked for there")
        return job

    def fail_if_planned(self) -> None:
        if self.planned_failures:
            raise self.planned_failures.pop(0)

    def insert(self, project: str, body: Json, upload: bytes | None = None) -> Job:
        config, reference = camel_cased(body.get("configuration") or {}), body.get("jobReference") or {}
        check_labels(config.get("labels"))
        kind = _kind(config)
        job = self._new_job(project, reference, config | {"jobType": kind.upper()})
        try:
            with in_api_terms(self.warehouse.stage), self.warehouse.running_in(reference.get("location")) as place:
                self.fail_if_planned()
                self._run(job, kind, upload)
                job.location = place.location or job.location
        except BigQueryError as error:
            if job.is_dry_run:
                raise
            job.error = error
        if not job.is_dry_run:
            self.all[project, job.id] = job
            if kind == "query" and self.warehouse.stage.activity is not None:
                job.running_reports = _RUNNING_REPORTS
        return job

    def _new_job(self, project: str, reference: Json, config: Json) -> Job:
        job_id = reference.get("jobId") or f"job_{uuid.uuid4().hex}"
        if not _JOB_ID.fullmatch(job_id):
            raise BigQueryError(
                f'Invalid job ID "{job_id}". Job IDs must be alphanumeric (plus underscores and dashes) '
                "and must be at most 1024 characters long."
            )
        if earlier := self.all.get((project, job_id)):
            raise BigQueryError(f"Already Exists: Job {project}:{earlier.shown_location}.{job_id}", "duplicate")
        times = dict.fromkeys(("creationTime", "startTime", "endTime"), self.warehouse.milliseconds())
        return Job(project, job_id, reference.get("location"), config, times | {"totalSlotMs": _COSTS["totalSlotMs"]})

    def _run(self, job: Job, kind: str, upload: bytes | None) -> None:
        config, session = job.config[kind], QuerySession(self.warehouse, job.project)
        check_choices(config)
        if kind == "query":
            self._query(job, self._session(session, job))
        elif job.is_dry_run:
            return
        elif kind == "load":
            job.statistics[kind], job.warnings = load(session, config, upload)
        elif kind == "extract":
            job.statistics[kind] = transfers.extract(session, config)
        else:
            job.statistics[kind] = transfers.copy(session, config)

    def _session(self, new: QuerySession, job: Job) -> QuerySession:
        """A session keeps its temporary tables, variables and transaction from job to job."""
        config = job.config["query"]
        settings = {setting.get("key"): setting.get("value") for setting in config.get("connectionProperties") or ()}
        if flag(config, "createSession"):
            settings["session_id"] = new.system["session_id"] = uuid.uuid4().hex
            self._sessions[settings["session_id"]] = new
        if "session_id" not in settings:
            return new
        if settings["session_id"] not in self._sessions:
            raise BigQueryError("Invalid input session id.")
        job.statistics["sessionInfo"] = {"sessionId": settings["session_id"]}
        return self._sessions[settings["session_id"]]

    def _query(self, job: Job, session: QuerySession) -> None:
        session.start_job()
        session.system |= dict.fromkeys(("current_job_id", "script.job_id"), job.id) | {"location": job.shown_location}
        try:
            result = run_query(session, job.config["query"], _anonymous(session), job.is_dry_run)
        finally:
            if "session_id" not in session.system:
                session.close()
        self._record(job, result)
        for number, (statement, outcome) in enumerate(result.children):
            self._add_child(job, f"script_{job.id}_{number}", session, statement, outcome)

    def _add_child(
        self, parent: Job, job_id: str, session: QuerySession, statement: SyntaxNode, outcome: QueryOutcome
    ) -> None:
        config = {"jobType": "QUERY", "query": {"query": statement.text}}
        child = self._new_job(parent.project, {"jobId": job_id, "location": parent.location}, config)
        script = {"evaluationKind": "STATEMENT", "stackFrames": [{"text": statement.text}]}
        child.statistics |= {"parentJobId": parent.id, "scriptStatistics": script}
        table = outcome.result and result_table(_anonymous(session), outcome.result, anonymous=True)
        self._record(child, QueryResult({"statementType": outcome.statement_type, **outcome.statistics}, table))
        self.all[child.project, child.id] = child

    def _record(self, job: Job, result: QueryResult) -> None:
        job.result, statistics = result.table, _COSTS | result.statistics
        job.statistics |= {"query": statistics, "totalBytesProcessed": statistics["totalBytesProcessed"]}
        if result.children:
            job.statistics["numChildJobs"] = str(len(result.children))
        if job.is_dry_run:
            return
        target = result.target or statistics.get("ddlTargetTable")
        if result.table:
            self.warehouse.store(result.table, "create")
            target = table_reference(result.table.name)
        if target and not job.config["query"].get("destinationTable"):
            job.config["query"] = job.config["query"] | {"destinationTable": target}


def _kind(config: Json) -> str:
    kinds = [kind for kind in _KINDS if isinstance(config.get(kind), dict)]
    if len(kinds) != 1:
        raise BigQueryError(
            "Job configuration must contain exactly one job-specific configuration object (e.g., query, load, "
            f"extract, spreadsheetExtract), but there were {len(kinds)}: {', '.join(kinds)}"
        )
    return kinds[0]


def _anonymous(session: QuerySession) -> TableName:
    return TableName(session.project, HIDDEN, f"anon{uuid.uuid4().hex}")
