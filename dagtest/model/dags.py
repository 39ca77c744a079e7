"""DAGs and tasks as plain data."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from dagtest.model.findings import Location, Problem
from dagtest.model.sql import SqlFacts, SqlText, TableChange
from dagtest.model.tables import Access


class Link(Struct, kw_only=True, omit_defaults=True):
    """A task's reference to another DAG."""

    kind: Literal["trigger", "sensor", "marker"]
    dag_id: str
    location: Location
    task_ids: list[str] = []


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

    @property
    def accesses(self) -> list[Access]:
        return self.declared + (self.sql_facts.accesses if self.sql_facts else [])

    def problem(self, location: Location, message: str, help: str | None = None, cause: str | None = None) -> Problem:
        return Problem(location, message, help, self.dag_id, self.task_id, (self.env,), cause=cause)


class Dag(Struct, kw_only=True, omit_defaults=True):
    dag_id: str
    env: str
    path: str
    """The DAG file, which a factory's location may lie outside."""
    location: Location
    schedule: str | None = None
    assets: list[str] = []
    """The assets that trigger it."""
    date: datetime | None = None
    """The run that the templates were rendered for."""
    tasks: list[Task] = []
