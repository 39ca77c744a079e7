"""All that the rules know of a repository."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from msgspec import Struct

from dagtest.model.dags import DagFacts, Task
from dagtest.model.findings import Location, NotChecked
from dagtest.model.layout import FolderConfig
from dagtest.model.runs import DagRun, Failure
from dagtest.model.settings import Settings


class ParseTimeLookup(Struct, frozen=True):
    """Something that a file asks the outside for while it is parsed."""

    kind: Literal["Variable", "Connection", "network"]
    name: str
    location: Location


class Named(Struct, frozen=True):
    name: str
    location: Location


class DagFile(Struct, kw_only=True, omit_defaults=True):
    """The result of loading one file in one environment."""

    path: str
    env: str
    dags: list[DagFacts] = []
    error: Failure | None = None
    crash: Failure | None = None
    """It hung, ended the interpreter or passed the memory limit."""
    not_checked: list[NotChecked] = []
    incomplete: bool = False
    """It did not load, or loaded on made-up values."""
    unseen_ids: list[str] = []
    """Globs for the ids of DAGs that it may define and that are not listed."""
    lookups: list[ParseTimeLookup] = []
    idle_factories: list[Named] = []
    """Its `@dag` functions that it never mentions again."""
    imported_names: list[str] = []
    """The names that it, and its helpers, take from other modules."""
    unregistered: list[Named] = []
    """DAGs that it builds where Airflow does not find them."""
    loose_tasks: list[Named] = []
    """Tasks that it builds and adds to no DAG."""
    duplicate_keys: list[Named] = []
    """Keys that stand twice in the YAML and JSON files that it reads; the name is the complaint."""
    fallbacks: list[str] = []
    """The texts that its code gives as defaults, as in `os.getenv("PROJECT", "YOUR_PROJECT")`."""
    reads: list[str] = []
    """The repository's files that loading and rendering read."""

    @property
    def failed(self) -> bool:
        return bool(self.error or self.crash)


@dataclass
class Snapshot:
    settings: Settings
    airflow_major: int
    now: datetime
    files: list[DagFile]
    """The files that Airflow would parse, in each environment that is checked."""
    skipped: list[DagFile] = field(default_factory=list)
    """Files that Airflow's safe mode passes over, loaded all the same."""
    configs: dict[str, FolderConfig] = field(default_factory=dict)
    """By folder."""
    runs: list[DagRun] = field(default_factory=list)
    whole: bool = True
    """False when only some of the repository's files were loaded."""
    untracked: set[str] = field(default_factory=set)
    unused_ignores: list[Named] = field(default_factory=list)

    @cached_property
    def dags(self) -> list[DagFacts]:
        return [dag for file in self.files for dag in file.dags]

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for dag in self.dags for task in dag.tasks]

    @cached_property
    def dag_ids(self) -> set[str]:
        return {dag.dag_id for dag in self.dags}

    def may_exist(self, dag_id: str) -> bool:
        """Whether a file that did not load may define this DAG."""
        return any(fnmatchcase(dag_id, pattern) for file in self.files for pattern in file.unseen_ids)

    def dag(self, dag_id: str, env: str) -> DagFacts | None:
        return self._by_id.get((dag_id, env))

    def is_external(self, dag_id: str) -> bool:
        return any(fnmatchcase(dag_id, pattern) for pattern in self.settings.external_dags)

    def all_runs(self) -> Iterator[DagRun]:
        """The dry runs, and those that they triggered."""
        return (each for run in self.runs for each in run.with_triggered())

    @cached_property
    def _by_id(self) -> dict[tuple[str, str], DagFacts]:
        return {(dag.dag_id, dag.env): dag for dag in self.dags}
