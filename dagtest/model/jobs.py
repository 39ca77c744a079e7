"""The work that is sent to worker processes."""

from datetime import datetime

from msgspec import Struct

from dagtest.model.findings import NotChecked
from dagtest.model.runs import DagRun, RunRequest
from dagtest.model.snapshot import DagFile
from dagtest.model.sql import SqlStep


class Inspect(Struct, tag=True, frozen=True):
    """Load a file and render its templates. Gives a DagFile."""

    path: str
    env: str
    probe: bool = False
    """Airflow would skip the file, so only its DAGs matter, and only if it looks able to make one."""
    date: str | None = None
    """The run to render: a date, or "" for the latest. None is the first run, which is the same on any day."""


class Align(Struct, tag=True):
    """Ask a timetable about logical dates. Gives, for each, whether it has such a run; None if it cannot tell."""

    timetable: str
    dates: list[datetime]


class Analyse(Struct, tag=True):
    """Analyse the SQL of a file's DAGs. Gives, for each DAG, the SqlFacts by task id."""

    dags: list[list[SqlStep]]
    warm_up_bigquery: bool = False


class RunJob(Struct, tag=True):
    """Dry-run the DAGs of a file, or one DAG wherever it is. Gives a Ran."""

    request: RunRequest
    path: str | None = None
    dag_id: str | None = None
    fuzz: int = 0
    seed: int = 0
    finished: list[str] = []
    """The file's DAGs that another process has already run."""


class Preload(Struct, tag=True):
    """Import libraries, and all that checks and runs need, for jobs to come. Gives nothing."""


class Ran(Struct):
    files: list[DagFile] = []
    runs: list[DagRun] = []
    not_checked: list[NotChecked] = []
    task_ids: list[str] = []
    """Of all the DAGs that were looked at, as `dag_id.task_id` and alone."""
    cyclic: bool = False


Job = Inspect | Align | Analyse | RunJob | Preload
