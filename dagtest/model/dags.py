"""DAGs and tasks as plain data."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from dagtest.model.code import Branch, CallMismatch, Gap, Misuse, StrayJinja, TemplateFault, UnboundName, XComPull
from dagtest.model.findings import Location, NotChecked, Problem
from dagtest.model.obstacles import ErrorInfo
from dagtest.model.sql import SqlFacts, SqlText, TableChange
from dagtest.model.tables import Access


class Link(Struct, kw_only=True, omit_defaults=True):
    """A task's reference to another DAG."""

    kind: Literal["trigger", "sensor", "marker"]
    dag_id: str
    location: Location
    task_ids: list[str] = []
    is_for_group: bool = False
    """`task_ids` holds the id of a task group."""
    task_location: Location | None = None
    awaited: list[tuple[datetime, datetime]] = []
    """For a sensor: sample runs of its own DAG, each with a logical date that it then waits for."""
    missed: list[tuple[datetime, datetime]] | None = None
    """Those of `awaited` for which the other DAG has no run; None when that cannot be told."""
    error: ErrorInfo | None = None
    """What the other DAG's timetable raised."""
    offset_location: Location | None = None
    lenient: bool = False
    """The sensor is skipped, not failed, when nothing comes."""


class Task(Struct, kw_only=True, omit_defaults=True):
    task_id: str
    dag_id: str
    env: str
    operator: str
    location: Location
    upstream: list[str] = []
    trigger_rule: str = "all_success"
    mapped: bool = False
    rendered: dict[str, str] = {}
    """Each templated field that has a value, as text."""
    sql: list[SqlText] = []
    changes: list[TableChange] = []
    declared: list[Access] = []
    """What the operator's arguments say that it reads and writes."""
    sql_facts: SqlFacts | None = None
    links: list[Link] = []
    outlets: list[str] = []
    runs_own_code: bool = False
    waits: bool = False
    """It is a sensor."""
    may_skip: bool = False
    """It can skip itself, or the tasks after it."""
    may_need_conf: bool = False
    """A task before it may skip it in every run that nobody started with conf."""
    gaps: list[Gap] = []
    template_faults: list[TemplateFault] = []
    stray_jinja: list[StrayJinja] = []
    interval_window: Location | None = None
    """Where it uses both ends of the data interval."""
    pulls: list[XComPull] = []
    pushes: list[str] | None = None
    """Every XCom key that it can push; None when that cannot be told."""
    branch: Branch | None = None
    call_mismatch: CallMismatch | None = None
    unbound_names: list[UnboundName] = []
    misuses: list[Misuse] = []

    @property
    def accesses(self) -> list[Access]:
        return self.declared + (self.sql_facts.accesses if self.sql_facts else [])

    def problem(self, location: Location, message: str, help: str | None = None, cause: str | None = None) -> Problem:
        return Problem(location, message, help, self.dag_id, self.task_id, (self.env,), cause=cause)

    def not_checked(self, gap: Gap) -> NotChecked:
        place, ids = (gap.location.path, gap.location.line), (self.dag_id, self.task_id)
        return NotChecked(gap.reason, *place, *ids, cause=gap.cause, remedy=gap.remedy, error=gap.error)


class Timing(Struct, kw_only=True, omit_defaults=True):
    periodic: bool = False
    """The clock starts its runs."""
    start_date: datetime | None = None
    end_date: datetime | None = None
    start_moves: bool = False
    """Loaded on a later day, the file gives another start date."""
    fires: bool = True
    zero_width: bool = False
    timetable: str | None = None
    """A periodic timetable, as Airflow serialises it."""


class DagFacts(Struct, kw_only=True, omit_defaults=True):
    dag_id: str
    env: str
    path: str
    """The DAG file, which a factory's location may lie outside."""
    location: Location
    entry_line: int | None = None
    """The line of the DAG file that leads to its creation."""
    via_import: bool = False
    """It is made while the DAG file imports another module."""
    schedule: str | None = None
    assets: list[str] = []
    """The assets that trigger it."""
    date: datetime | None = None
    """The run that the templates were rendered for."""
    tasks: list[Task] = []
    groups: list[str] = []
    timing: Timing = field(default_factory=Timing)
    arguments: dict[str, Location] = {}
    """Where each argument, and each key of `default_args`, is written."""
    idle_defaults: list[str] = []
    """The keys of `default_args` that no task takes."""
    task_arguments: list[str] = []
    """Where there are idle defaults: the arguments that every operator takes."""
    cycle: list[str] = []
    cycle_location: Location | None = None

    @property
    def made_at(self) -> Location:
        return Location(self.path, self.entry_line or self.location.line)

    def argument(self, name: str) -> Location:
        return self.arguments.get(name, self.location)

    def problem(self, location: Location, message: str, help: str | None = None, cause: str | None = None) -> Problem:
        return Problem(location, message, help, self.dag_id, None, (self.env,), cause=cause)
